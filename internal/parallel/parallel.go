// Package parallel spreads work on a long list over the processors.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// stride is enough items to be worth a goroutine, if each is a record to decode.
const stride = 64

// Map gives what a function makes of each item, in the items' order. The function must be safe to call from several goroutines.
func Map[T, R any](items []T, of func(T) R) []R {
	var (
		results = make([]R, len(items))
		taken   atomic.Int64
		helpers sync.WaitGroup
	)
	work := func() {
		for end := 0; end < len(items); {
			end = int(taken.Add(stride))
			for i := end - stride; i < min(end, len(items)); i++ {
				results[i] = of(items[i])
			}
		}
	}
	for range min(runtime.GOMAXPROCS(0)-1, len(items)/stride) {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return results
}
