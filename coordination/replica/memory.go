package replica

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/coordinator/coordinator/internal/retry"
)

const (
	checkHeapEvery = 3 * time.Second
	// A process that allocates less than this between two checks is at rest.
	restingBytes = 4 << 20
	// Less garbage than this, or than an eighth of what is live, is not worth a collection.
	worthBytes = 32 << 20
)

// releaseMemory gives the garbage of a spell of work back to the system once that has ended. Go would keep as much again as is live.
func releaseMemory(ctx context.Context) {
	heap := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	var atCheck, atRelease uint64
	for retry.Sleep(ctx, checkHeapEvery) {
		metrics.Read(heap)
		allocated, live := heap[0].Value.Uint64(), heap[1].Value.Uint64()
		if allocated-atCheck < restingBytes && allocated-atRelease > max(worthBytes, live/8) {
			debug.FreeOSMemory()
			atRelease = allocated
		}
		atCheck = allocated
	}
}
