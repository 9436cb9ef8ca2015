package simulation_test

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/model"
)

// A bug is planted between the real leader and its world, or in the model of a worker or of etcd.
type bug struct {
	// unfenced workers never give up on a lease, and a forgetful etcd drops writes that it has acknowledged.
	unfenced, forgetful bool
	// An impatient leader does not wait for its mirror, and a restless one writes whenever it wakes.
	impatient, restless bool
	// Each leader's clock is so much behind the last one's.
	behind time.Duration
	// unread are the kinds that a leader is not shown.
	unread []records.Kind
	// see alters what a leader reads, and send what it writes.
	see  func(records.Key, []byte) []byte
	send func(*transaction)
}

// A doctored world has a bug in it, unless that is the zero one.
type doctored struct{ *coordinator }

func (d doctored) Reach(ctx context.Context, written int64) ([]mirror.Record, int64, error) {
	if d.bug.impatient && d.watch.seen > 0 {
		written = 0
	}
	changes, revision, err := d.coordinator.Reach(ctx, written)
	if d.bug.unread != nil {
		changes = slices.DeleteFunc(changes, func(r mirror.Record) bool { return slices.Contains(d.bug.unread, keys.Parse(r.Key).Kind) })
	}
	for i, r := range changes {
		if d.bug.see != nil && r.Exists() {
			changes[i].Value = d.bug.see(keys.Parse(r.Key), r.Value)
		}
	}
	return changes, revision, err
}

func (d doctored) Await(ctx context.Context, wake time.Time) {
	if d.coordinator.Await(ctx, wake); d.bug.restless && !d.watch.lags() {
		_, _ = d.Raise(ctx) // its next commit fails in the same way
	}
}

func holdings(alter func([]model.Holding) []model.Holding) func(records.Key, []byte) []byte {
	return func(key records.Key, value []byte) []byte {
		report, err := records.DecodeReport(key, value)
		if key.Kind != records.ReportPage || err != nil {
			return value
		}
		report.Holdings = alter(report.Holdings)
		return records.EncodeReport(report)
	}
}

func replacing(kind records.Kind, pattern, with string) func(records.Key, []byte) []byte {
	compiled := regexp.MustCompile(pattern)
	return func(key records.Key, value []byte) []byte {
		if key.Kind != kind {
			return value
		}
		return compiled.ReplaceAll(value, []byte(with))
	}
}

// rewriting alters the values that a leader puts. It must not be shown them, or it would put them right.
func rewriting(kind records.Kind, pattern, with string) bug {
	alter := replacing(kind, pattern, with)
	return bug{unread: []records.Kind{kind}, send: func(t *transaction) {
		t.ops = slices.Clone(t.ops)
		for i, op := range t.ops {
			if key := string(op.KeyBytes()); op.IsPut() {
				t.ops[i] = clientv3.OpPut(key, string(alter(keys.Parse(key), op.ValueBytes())))
			}
		}
	}}
}

func forgetting(kinds ...records.Kind) bug { return bug{unread: kinds} }

const anyReason = `"reason":"(\\.|[^"\\])*"`

var planted = []struct {
	name   string
	breaks promise.Promise
	bug    bug
}{
	{"no self-fencing", promise.OnePrimary, bug{unfenced: true}},
	{"a release not awaited", promise.OnePrimary, bug{see: holdings(func(all []model.Holding) []model.Holding {
		return slices.DeleteFunc(all, func(h model.Holding) bool { return h.State == model.Stopping })
	})}},
	{"an eviction not waited out", promise.OnePrimary, forgetting(records.Eviction)},
	{"a token reused", promise.TokensRise, bug{behind: time.Hour, unread: []records.Kind{records.LastToken}}},
	{"no guard on a write", promise.OnlyLeaderWrites, bug{send: func(t *transaction) { t.guards = nil }}},
	{"no epoch in the guard", promise.OnlyLeaderWrites, bug{send: func(t *transaction) { t.guards = t.guards[:1] }}},
	{"a plan from an old view", promise.OnlyLeaderWrites, bug{impatient: true}},
	{"grants not read back", promise.FailoverMovesNothing, forgetting(records.GrantPage)},
	{"starting taken for ready", promise.AddBeforeRemoving, bug{see: replacing(records.ReportPage, `"starting"`, `"ready"`)}},
	{"capacity misread", promise.NeverOverCapacity, bug{see: replacing(records.Registration, `"memory":"`, `"memory":"1`)}},
	{"what is stopping not counted", promise.NeverOverCapacity, bug{see: replacing(records.TaskReport, `"stopping"`, `"lost"`)}},
	{"a selector ignored", promise.NeverOverCapacity, bug{see: replacing(records.SetSpec, `"selector"`, `"other"`)}},
	{"apart ignored", promise.NeverOverCapacity, bug{see: replacing(records.JobSpec, `"apart"`, `"other"`)}},
	{"bookings not read back", promise.ReservationKept, forgetting(records.ReservationStatus)},
	{"room booked twice", promise.ReservationKept, bug{see: replacing(records.Registration, `"memory":"`, `"memory":"1`)}},
	{"booked room not given", promise.ReservationKept, bug{see: replacing(records.JobSpec, `"reservation":"own"`, `"queue":"root.none"`)}},
	{"a loss not reported", promise.ReservationKept, rewriting(records.ReservationStatus, anyReason, `"reason":""`)},
	{"progress not read back", promise.NothingLost, forgetting(records.Progress)},
	{"a failure taken for success", promise.NothingLost, bug{see: replacing(records.TaskReport, `"failed"`, `"succeeded"`)}},
	{"an acknowledged write dropped", promise.NothingLost, bug{forgetful: true}},
	{"a heartbeat", promise.QuietWhenSettled, bug{restless: true}},
	{"results left behind", promise.QuietWhenSettled, forgetting(records.AcceptedQueue)},
	{"no reason for a set", promise.EveryWaitHasReason, rewriting(records.SetStatus, anyReason, `"reason":""`)},
	{"no reason for a job", promise.EveryWaitHasReason, rewriting(records.JobStatus, anyReason, `"reason":""`)},
}

func TestCheckersCatchPlantedBugs(t *testing.T) {
	t.Parallel()
	unshown := slices.Clone(promise.All)
	for _, p := range planted {
		unshown = slices.DeleteFunc(unshown, func(other promise.Promise) bool { return other == p.breaks })
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(1000) {
				if _, err := simulate(t, seed, p.bug); errors.Is(err, p.breaks) {
					_, err = simulate(t, seed, bug{})
					require.NoError(t, err, "seed %d fails without the bug too", seed)
					t.Log("caught by seed", seed)
					return
				}
			}
			t.Fatal("it was not caught")
		})
	}
	require.Empty(t, unshown, "a promise has no planted bug")
}
