package simulation_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/internal/epoch"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A coordinator runs real epochs behind a real fence, as a coroutine that gives way before each call to etcd.
// It is their epoch.World.
type coordinator struct {
	*cluster
	key   string
	fence *batch.Fence
	skew  time.Duration
	// back, unless zero, is when it came up after an outage.
	back time.Time

	resume func() (struct{}, bool)
	kill   func()
	yield  func() (alive bool)
	dead   bool

	watch         watch
	view, pending map[string]mirror.Record
	idle          bool
	wake          time.Time
	search        func() place.Answer
	answer        *place.Answer
}

func (c *cluster) elect() {
	c.terms++
	name := fmt.Sprint("c", c.terms)
	l := &coordinator{cluster: c, key: keys.Named(records.Candidate, name), watch: watch{store: &c.etcd}, view: map[string]mirror.Record{}}
	identity := records.Encode(&records.CoordinatorRecord{Name: name})
	c.etcd.write(mirror.Record{Key: l.key, Value: identity})
	l.skew = time.Duration(c.random.IntN(400)-200)*time.Millisecond - time.Duration(c.terms)*c.bug.behind
	if c.mishap(4) {
		l.back = l.Now()
	}
	l.fence = &batch.Fence{
		KV: link{coordinator: l}, Guard: clientv3.Compare(clientv3.CreateRevision(l.key), "=", c.etcd.revision()),
		Put: clientv3.OpPut(keys.Of(records.Epoch), string(identity)),
	}
	l.resume, l.kill = iter.Pull(l.lead)
	c.leader, c.coordinators = l, append(c.coordinators, l)
}

func (l *coordinator) lead(yield func(struct{}) bool) {
	ctx, die := context.WithCancel(l.t.Context())
	defer die()
	l.yield = func() bool {
		if l.dead = l.dead || !yield(struct{}{}); l.dead {
			die()
		}
		return !l.dead
	}
	defer func() {
		if r := recover(); r != nil {
			l.fail(fmt.Errorf("panic: %v\n%s", r, debug.Stack()))
			l.dead = true
		}
	}()
	for logger := (alarms{hclog.NewNullLogger(), l.cluster}); !l.dead; {
		l.pending, l.search, l.answer = maps.Clone(l.view), nil, nil
		switch err := epoch.Run(ctx, epoch.AfterOutage(doctored{l}, l.back, keys, logger), standBy(l.etcd.commits), keys, logger); {
		case l.dead, errors.Is(err, batch.ErrFenced), errors.Is(err, epoch.ErrFleetLost):
		case errors.Is(err, batch.ErrNotOwner):
			l.dead = true
		default:
			l.fail(err)
			l.dead = true
		}
	}
}

// step runs it up to its next call to etcd, if it has anything to do.
func (l *coordinator) step() (acted bool) {
	if l.search != nil && l.happens(2) {
		l.answer, l.search = new(l.search()), nil
	}
	due := !l.wake.IsZero() && !l.Now().Before(l.wake)
	if l.dead || l.idle && !l.watch.lags() && l.answer == nil && !due {
		return false
	}
	l.resume()
	return true
}

func (l *coordinator) Raise(ctx context.Context) (int64, error) {
	err := l.fence.Raise(ctx)
	return l.fence.Revision, err
}

// Commit cuts each stage into batches at random, as if it were far larger.
func (l *coordinator) Commit(ctx context.Context, stages [][]clientv3.Op, each ...clientv3.Op) (revision int64, err error) {
	// Events share the last stage with one status, and the fence never splits a stage that is so small.
	// They take no part in the draws, so that what is told does not change the history of a seed.
	var ops, events []clientv3.Op
	for _, stage := range stages {
		stage = slices.DeleteFunc(stage, func(op clientv3.Op) bool {
			told := op.IsPut() && keys.Parse(string(op.KeyBytes())).Kind == records.EventPage
			if told {
				events = append(events, op)
			}
			return told
		})
		slices.SortFunc(stage, func(x, y clientv3.Op) int { return slices.Compare(keyOf(x), keyOf(y)) })
		l.random.Shuffle(len(stage), func(i, j int) { stage[i], stage[j] = stage[j], stage[i] })
		ops = append(ops, stage...)
	}
	for len(ops)+len(events) > 0 && err == nil {
		n := len(ops)
		if n > 0 && l.mishap(2) {
			n = 1 + l.random.IntN(n)
		}
		if n == len(ops) {
			ops, n, events = append(ops, events...), n+len(events), nil
		}
		revision, err = l.fence.Commit(ctx, [][]clientv3.Op{ops[:n]}, each...)
		ops = ops[n:]
	}
	return revision, err
}

func keyOf(op clientv3.Op) []byte {
	if _, nested, _ := op.Txn(); op.IsTxn() {
		return nested[0].KeyBytes()
	}
	return op.KeyBytes()
}

func (l *coordinator) Reach(_ context.Context, written int64) ([]mirror.Record, int64, error) {
	l.watch.advance(l.somewhereFrom(max(written, l.watch.seen+1)), func(r mirror.Record) {
		mirror.Apply(l.view, r)
		l.pending[r.Key] = r
	})
	changes := byKey(slices.Collect(maps.Values(l.pending)))
	clear(l.pending)
	return changes, l.watch.seen, nil
}

func (l *coordinator) Get(key string) mirror.Record { return l.view[key] }

func (l *coordinator) Now() time.Time { return l.now.Add(l.skew) }

func (l *coordinator) Await(_ context.Context, wake time.Time) {
	l.idle, l.wake = true, wake
	l.yield()
	l.idle = false
}

func (l *coordinator) Search(ctx context.Context, search *place.Search) {
	l.search = func() place.Answer { return search.Run(ctx) }
}

func (l *coordinator) Answer() (answer place.Answer, ready bool) {
	if ready = l.answer != nil; ready {
		answer, l.answer = *l.answer, nil
	}
	return answer, ready
}

// Witness now and then reads the shares as a scrape would, which must break no promise.
func (l *coordinator) Witness(report epoch.Report) {
	if l.monitored && len(report.Events) > 0 {
		report.Planner.TopQueues(1)
	}
}

// alarms fails the run if the leader logs an error, as when its own check refuses a placement.
type alarms struct {
	hclog.Logger
	cluster *cluster
}

func (a alarms) Error(message string, fields ...any) {
	a.cluster.fail(fmt.Errorf("%s: %v", message, fields))
}
