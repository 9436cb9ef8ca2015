package router

import (
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

const pageSize = 250

var layout = records.Under("")

// fullPage is a page whose partitions, from the first on, have three replicas each on a hundred workers.
func fullPage(number, first int, revision int64) mirror.Record {
	worker := func(i int) model.Endpoint {
		return model.Endpoint{Worker: fmt.Sprint("w", i%100), Address: fmt.Sprintf("127.0.0.%d:7000", i%100)}
	}
	page := model.RoutePage{RoutePageID: model.RoutePageID{Set: "s", Number: number}}
	for i := first; i < first+pageSize; i++ {
		page.Routes = append(page.Routes, model.Route{
			Partition: strconv.Itoa(i), Primary: worker(i), Token: 1_800_000_000_000_000, Standbys: []model.Endpoint{worker(i + 1), worker(i + 2)},
		})
	}
	return mirror.Record{Key: layout.Routes(page.RoutePageID), Value: records.EncodeRoutes(page), Created: 1, Modified: revision}
}

// filled returns a router that has no etcd behind it.
func filled(partitions int) *Router {
	r := &Router{keys: layout, log: hclog.NewNullLogger(), routes: newTable()}
	set := records.SetRecord{PartitionSet: model.PartitionSet{Name: "s", Partitions: model.Partitions{Count: partitions}}}
	r.applySet([]mirror.Record{{Key: layout.Named(records.AcceptedSet, "s"), Value: records.Encode(&set), Created: 1}})
	for number := range partitions / pageSize {
		r.applyPages([]mirror.Record{fullPage(number, number*pageSize, 1)})
	}
	return r
}

func TestLookupsAllocateNothing(t *testing.T) {
	r := filled(1000)
	for _, key := range []string{"customer-18", string(make([]byte, 1000))} {
		var found, foundMissing bool
		require.Zero(t, testing.AllocsPerRun(100, func() {
			partition, _ := r.Partition(key)
			_, found = r.Primary(partition)
			found = found && len(r.Replicas(partition)) == 3
			_, foundMissing = r.Primary(key)
		}))
		require.True(t, found)
		require.False(t, foundMissing)
	}
}

func TestAPageCostsTheSameInALargeSet(t *testing.T) {
	allocated := func(partitions int) uint64 {
		r, change := filled(partitions), []mirror.Record{fullPage(0, 0, 2)}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range 20 {
			r.applyPages(change)
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	require.Less(t, allocated(200*pageSize), 2*allocated(pageSize))
}

func TestReadersNeverMissAPartitionThatChangesPage(t *testing.T) {
	r := filled(pageSize)
	var (
		readers sync.WaitGroup
		done    atomic.Bool
		missed  atomic.Int64
	)
	readers.Go(func() {
		for i := 0; !done.Load(); i++ {
			if _, ok := r.Primary(strconv.Itoa(i % pageSize)); !ok {
				missed.Add(1)
			}
		}
	})
	for number := range 100 {
		deleted := mirror.Record{Key: layout.Routes(model.RoutePageID{Set: "s", Number: number})}
		r.applyPages([]mirror.Record{deleted, fullPage(number+1, 0, 2)})
	}
	done.Store(true)
	readers.Wait()
	require.Zero(t, missed.Load())
	require.Len(t, r.routes.pages, 1)
}

func BenchmarkRouter(b *testing.B) {
	keys := make([]string, 1<<20)
	for i := range keys {
		keys[i] = "customer-" + strconv.Itoa(i)
	}
	for _, partitions := range []int{1000, 1_000_000} {
		before := liveBytes()
		r := filled(partitions)
		size := liveBytes() - before
		b.Run(fmt.Sprint("KeyToPrimary/", partitions), func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				partition, _ := r.Partition(keys[i%len(keys)])
				r.Primary(partition)
			}
		})
		b.Run(fmt.Sprint("ApplyPage/", partitions), func(b *testing.B) {
			change := []mirror.Record{fullPage(0, 0, 2)}
			for b.Loop() {
				r.applyPages(change)
			}
			// The mirror keeps each page's JSON as well.
			b.ReportMetric(size/float64(partitions)+float64(len(change[0].Value))/pageSize, "held-B/partition")
		})
	}
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first leaves what pools hold
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
