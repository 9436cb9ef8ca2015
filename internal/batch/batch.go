// Package batch writes to etcd in transactions that fit its default limits, behind a fence.
package batch

import (
	"fmt"
	"iter"
)

// etcd takes 128 operations and 1.5 MiB in a transaction. These leave room for guards and nesting.
const (
	maxOps = 120
	// MaxBytes is the most that one write may hold.
	MaxBytes = 1400 << 10
	// A batch of several writes stops at this size, so that it commits well within an attempt's deadline.
	fullBytes = 512 << 10
)

// Check refuses a value that is too large for one write.
func Check(value []byte) error {
	if len(value) > MaxBytes {
		return fmt.Errorf("it takes %d bytes to store; the limit is %d", len(value), MaxBytes)
	}
	return nil
}

// Split cuts writes into runs that each fit in one transaction.
func Split[T any](writes []T, size func(T) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for len(writes) > 0 {
			n, bytes := 1, size(writes[0])
			for ; n < min(len(writes), maxOps); n++ {
				if bytes += size(writes[n]); bytes > fullBytes {
					break
				}
			}
			if !yield(writes[:n:n]) {
				return
			}
			writes = writes[n:]
		}
	}
}
