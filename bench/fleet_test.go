package bench_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

const zoneLabel = "zone"

func (s shape) labelsOf(w int) map[string]string {
	if s.zones == 1 {
		return nil
	}
	return map[string]string{zoneLabel: s.zoneName(w)}
}

// spec is the one set of a live cluster.
func (s shape) spec() model.PartitionSet {
	set := model.PartitionSet{Name: setName(0), Partitions: model.Partitions{Count: s.partitions}, Replicas: s.replicas}
	if s.zones > 1 {
		set.Spread = zoneLabel
	}
	return set
}

// A fleet is real workers in this process, each with a client of its own and default settings.
type fleet struct {
	store
	shape
	// addressed workers advertise an address, so the leader writes routes too.
	addressed bool
	clients   map[int]*clientv3.Client
	stops     map[int]func()
}

// startFleet returns once the workers have joined. There is no set yet.
func startFleet(tb testing.TB, s shape, addressed bool) *fleet {
	f := &fleet{store: startStore(tb), shape: s, addressed: addressed, clients: map[int]*clientv3.Client{}, stops: map[int]func(){}}
	for _, w := range s.founders() {
		f.connect(w)
		f.start(w)
	}
	f.awaitWorkers(s.workers)
	return f
}

// close deletes the set first, so that the workers have nothing to hand over.
func (f *fleet) close() {
	if err := f.Admin.DeleteSet(f.tb.Context(), f.spec().Name); err != nil {
		f.tb.Error(err)
	}
	var leaving sync.WaitGroup
	for _, stop := range f.stops {
		leaving.Go(stop)
	}
	leaving.Wait()
}

func (f *fleet) connect(w int) {
	f.clients[w] = f.Connect(f.Endpoints...)
	_, err := f.clients[w].Get(f.tb.Context(), keys.Prefix()) // a client dials on first use
	require.NoError(f.tb, err)
}

func (f *fleet) start(w int) {
	config := worker.Config{Client: f.clients[w], Name: workerName(w), Labels: f.labelsOf(w)}
	if f.addressed {
		config.Address = fmt.Sprintf("%s.example:8080", config.Name)
	}
	f.stops[w] = startWorker(f.tb, config, followRoles)
}

func followRoles(ctx context.Context, a *worker.Assignment) error {
	changes := a.RoleChanges()
	for a.Ready(); ; {
		select {
		case change := <-changes:
			change.Ack()
		case <-ctx.Done():
			return nil
		}
	}
}

// settle times a change until the cluster has settled with its set and a number of workers.
func (f *fleet) settle(workers int, change func()) lap {
	l := timeUntil(f.store, keys.Of(records.ClusterStatus), change, func(status records.ClusterRecord) bool {
		return status.Settled && status.PartitionSets == 1 && status.Workers == workers
	})
	f.requireAcknowledged(l.to)
	return l
}

func (f *fleet) cold() lap { return f.settle(f.workers, func() { f.apply(f.spec()) }) }

// join adds one worker to as many as the cluster began with.
func (f *fleet) join(w int) lap {
	f.connect(w)
	pause() // the leader holds back a worker that joins within a second of the last
	if stop, before := f.stops[w]; before {
		stop() // a revoked worker takes a while to give up, which must not fall in a timed lap
	}
	return f.settle(f.workers+1, func() { f.start(w) })
}

// revoke ends a worker's lease. Its client is closed first, so that it cannot join again.
func (f *fleet) revoke(w int) lap {
	registration, err := f.Client.Get(f.tb.Context(), keys.Named(records.Registration, workerName(w)))
	require.NoError(f.tb, err)
	require.NoError(f.tb, f.clients[w].Close())
	return f.settle(f.workers, func() {
		_, err := f.Client.Revoke(f.tb.Context(), clientv3.LeaseID(registration.Kvs[0].Lease))
		require.NoError(f.tb, err)
	})
}

// exit has a worker hand its replicas over and leave.
func (f *fleet) exit(w int) lap { return f.settle(f.workers, f.stops[w]) }
