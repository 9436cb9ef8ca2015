package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.gazette.dev/core/allocator"
	"go.gazette.dev/core/keyspace"
	"golang.org/x/sync/errgroup"
)

const (
	// watchApplyDelay is Gazette's tuned setting. Its default of 30 ms would add to every round.
	watchApplyDelay = time.Millisecond
	// Leases outlast the run, so nothing has to renew them.
	leaseSeconds = 3600
	opsPerTxn    = 128
	txnsInFlight = 4
)

// live is one allocator on a real etcd. The other members are only keys on leases.
type live struct {
	cluster
	etcd   *clientv3.Client
	ks     *keyspace.KeySpace
	state  *allocator.State
	leases []clientv3.LeaseID
	idle   chan idleRound
}

// An idleRound found nothing left to write.
type idleRound struct {
	at      time.Time
	members int
}

// measureLive runs the steps one after another, each from its first write to the first idle round.
func measureLive(ctx context.Context, c cluster, endpoint string) (measured steps, err error) {
	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{endpoint}})
	if err != nil {
		return measured, err
	}
	defer etcd.Close()
	l := &live{cluster: c, etcd: etcd, ks: newKeySpace(), idle: make(chan idleRound, 16)}
	l.ks.WatchApplyDelay, l.state = watchApplyDelay, c.observe(l.ks)
	for range c.members {
		if err := l.join(ctx); err != nil {
			return measured, err
		}
	}
	if err := l.ks.Load(ctx, etcd, 0); err != nil {
		return measured, fmt.Errorf("load: %w", err)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() { fail(fmt.Errorf("watch: %w", l.ks.Watch(ctx, etcd))) }()

	var declaring time.Duration
	items := c.allItems(l.ks)
	measured.Cold, err = l.measure(ctx, c.members, func(ctx context.Context) error {
		began := time.Now()
		if err := l.declare(ctx, items); err != nil {
			return err
		}
		declaring = time.Since(began)
		// It starts only now, so that it does not solve again for each batch of items.
		go func() { fail(fmt.Errorf("allocate: %w", l.allocate(ctx))) }()
		return nil
	})
	if measured.Cold.Declaring = declaring; err != nil {
		return measured, err
	}
	if measured.Join, err = l.measure(ctx, c.members+1, l.join); err != nil {
		return measured, err
	}
	measured.Leave, err = l.measure(ctx, c.members, func(ctx context.Context) error {
		_, err := etcd.Revoke(ctx, l.leases[c.leaver])
		return err
	})
	return measured, err
}

func (l *live) allocate(ctx context.Context) error {
	return allocator.Allocate(allocator.AllocateArgs{Context: ctx, Etcd: l.etcd, State: l.state, TestHook: func(_ int, idle bool) {
		if idle {
			l.idle <- idleRound{time.Now(), len(l.state.Members)}
		}
	}})
}

func (l *live) join(ctx context.Context) error {
	lease, err := l.etcd.Grant(ctx, leaseSeconds)
	if err != nil {
		return fmt.Errorf("get a lease: %w", err)
	}
	member := l.member(l.ks, len(l.leases))
	l.leases = append(l.leases, lease.ID)
	_, err = l.etcd.Put(ctx, member.key, member.value, clientv3.WithLease(lease.ID))
	return err
}

// declare stores the items, and waits until the key space shows them all.
func (l *live) declare(ctx context.Context, items []entry) error {
	// Each update of the key space walks all of it. The lock lets the batches gather into a few.
	l.ks.Mu.RLock()
	defer l.ks.Mu.RUnlock()
	var writers errgroup.Group
	writers.SetLimit(txnsInFlight)
	for run := range slices.Chunk(items, opsPerTxn) {
		writers.Go(func() error {
			puts := make([]clientv3.Op, len(run))
			for i, item := range run {
				puts[i] = clientv3.OpPut(item.key, item.value)
			}
			_, err := l.etcd.Txn(ctx).Then(puts...).Commit()
			return err
		})
	}
	if err := writers.Wait(); err != nil {
		return fmt.Errorf("store the items: %w", err)
	}
	latest, err := l.etcd.Get(ctx, l.ks.Root)
	if err != nil {
		return err
	}
	return l.ks.WaitForRevision(ctx, latest.Header.Revision)
}

// measure times a change until the allocator is idle with a number of members.
func (l *live) measure(ctx context.Context, members int, change func(context.Context) error) (step, error) {
	began := startClock()
	if err := change(ctx); err != nil {
		return step{}, err
	}
	for {
		select {
		case round := <-l.idle:
			if round.members == members {
				seats, err := l.readBack(ctx)
				return step{Took: round.at.Sub(began), Seats: seats}, err
			}
		case <-ctx.Done():
			return step{}, context.Cause(ctx)
		}
	}
}

// readBack asks etcd, and not the allocator's copy of it.
func (l *live) readBack(ctx context.Context) ([][3]int, error) {
	stored, err := l.etcd.Get(ctx, l.ks.Root+allocator.AssignmentsPrefix, clientv3.WithPrefix())
	if err != nil {
		return nil, fmt.Errorf("read the assignments: %w", err)
	}
	decode := allocator.NewAllocatorKeyValueDecoder(l.ks.Root, decoder{})
	assignments := make([]allocator.Assignment, len(stored.Kvs))
	for i, kv := range stored.Kvs {
		decoded, err := decode(kv)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", kv.Key, err)
		}
		assignments[i] = decoded.(allocator.Assignment)
	}
	return seatsOf(assignments)
}
