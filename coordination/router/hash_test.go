package router_test

import (
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/router"
)

// These were computed by the Python in docs/routing.md. A change here strands users' data.
var (
	vectorCounts = [4]int{8, 64, 1000, 1_000_000}
	vectors      = map[string][4]int{
		"":            {1, 17, 266, 401597},
		"a":           {2, 31, 163, 365207},
		"foobar":      {5, 33, 635, 911622},
		"customer-17": {0, 34, 34, 571641},
		"customer-18": {0, 58, 324, 878642},
		"größe":       {0, 0, 632, 620373},
	}
)

func TestIndexIsPinned(t *testing.T) {
	manual, err := os.ReadFile("../../docs/routing.md")
	require.NoError(t, err)
	for key, want := range vectors {
		for i, n := range vectorCounts {
			require.Equal(t, want[i], router.Index(key, n), "%q of %d", key, n)
		}
		row := fmt.Sprintf("| `%q` | %d | %d | %d | %d |", key, want[0], want[1], want[2], want[3])
		require.Contains(t, string(manual), row)
	}
	require.Equal(t, 0, router.Index("a", 1))
	require.Equal(t, -1, router.Index("a", 0))
}

func TestIndexIsEvenAndMovesKeysOnlyToANewPartition(t *testing.T) {
	const keys = 100_000
	for _, n := range []int{2, 7, 64} {
		shares := make([]int, n+1)
		for i := range keys {
			key := "user-" + strconv.Itoa(i)
			before, after := router.Index(key, n), router.Index(key, n+1)
			if after != before {
				require.Equal(t, n, after, key)
			}
			shares[after]++
		}
		for _, share := range shares {
			require.InEpsilon(t, keys/(n+1), share, 0.1, "%d partitions", n+1)
		}
	}
}
