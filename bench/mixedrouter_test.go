package bench_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/router"
)

// timeRouter follows the largest set, which has ten partitions of three replicas for each worker.
func (s *mixedStage) timeRouter(b *testing.B) {
	set := s.specs.Sets[0].Name
	open := func() *router.Router {
		routes, err := router.Open(b.Context(), router.Config{Client: s.Client, Set: set})
		require.NoError(b, err)
		return routes
	}
	report(b, "router-etcd-read", medianOf(5, func(int) time.Duration {
		return timedClean(func() { s.read(s.keys.Pages(records.RoutePage, set), 0) })
	}))
	report(b, "router-open", medianOf(5, func(int) time.Duration {
		var routes *router.Router
		defer func() { routes.Close() }()
		return timedClean(func() { routes = open() })
	}))

	before, routes := liveHeap(), open()
	defer routes.Close()
	reportMemory(b, "router", liveHeap()-before)
	lookups, found := make([]string, 1_000_000), 0
	for i := range lookups {
		lookups[i] = "customer-" + strconv.Itoa(i)
	}
	report(b, "router-million-lookups", timed(func() {
		for _, key := range lookups {
			partition, _ := routes.Partition(key)
			if _, ok := routes.Primary(partition); ok {
				found++
			}
		}
	}))
	require.Equal(b, len(lookups), found)

	report(b, "router-failover", medianOf(5, func(i int) time.Duration {
		partition := strconv.Itoa(i)
		was, _ := routes.Primary(partition)
		time.Sleep(joinGap)
		took := timed(func() {
			s.lose(was.Worker)
			_, err := routes.WaitPrimary(b.Context(), partition, was.Token)
			require.NoError(b, err)
		})
		s.replace(was.Worker)
		s.awaitSettled()
		return took
	}))
}
