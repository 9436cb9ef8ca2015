package parallel_test

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/internal/parallel"
)

func TestMapTakesEachItemOnceAndKeepsTheOrder(t *testing.T) {
	for _, n := range []int{0, 1, 63, 64, 65, 128, 1000} {
		items, want := make([]int, n), make([]int, n)
		for i := range items {
			items[i], want[i] = i, 2*i+1
		}
		var calls atomic.Int64
		require.Equal(t, want, parallel.Map(items, func(i int) int { calls.Add(1); return 2*i + 1 }))
		require.EqualValues(t, n, calls.Load())
	}
}
