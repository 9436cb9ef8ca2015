package chaos_test

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/internal/retry"
)

// lull is longer than the leader lets a status wait.
const lull = 1500 * time.Millisecond

// settle requires every worker to be back, every job that can end to do so, and the cluster to settle.
// The reservations that start soon are cancelled first, since they would keep timers running.
func (c *crowd) settle() {
	c.t.Helper()
	for turn := range reservationRing {
		c.users[0].cancelBooking(bookingID(turn))
	}
	ctx, cancel := context.WithTimeout(c.t.Context(), harness.Patience)
	defer cancel()
	for before := int64(0); ; {
		status, err := c.Admin.Status(ctx)
		require.NoError(c.t, err)
		jobs, err := c.Admin.Jobs().Where(func(j admin.Job) bool { return !j.LongRunning }).Get(ctx)
		require.NoError(c.t, err)
		whole := status.Workers == holders*workersPerHolder+commandWorkers && len(status.Standbys) == members
		if revision := c.Recorded(); !whole || !status.Settled || len(jobs) > 0 || len(status.Problems) > 0 {
			before = 0
			require.True(c.t, retry.Sleep(ctx, 200*time.Millisecond), "the cluster has not settled: %+v, with the jobs %+v", status, jobs)
		} else if revision != before {
			before = revision
			require.True(c.t, retry.Sleep(ctx, lull), "the cluster says that it is settled, and goes on writing")
		} else {
			for _, w := range status.Waiting {
				require.NotContains(c.t, []string{"s1", "s4"}, w.Set, "a set that needs no resources waits: %v", w)
			}
			return
		}
	}
}

// rest records a quiet stretch, and then one in which only the leader is replaced.
// A lease that runs out in one is the doing of a busy machine, so that is tried again.
func (c *crowd) rest(quiet time.Duration) {
	c.t.Helper()
	for range 3 {
		c.settle()
		from := c.instant()
		time.Sleep(quiet)
		between := c.instant()
		c.replaceLeader()
		time.Sleep(quiet)
		to := c.instant()
		if !c.touches(from, to, lostLease) && !c.touches(from, between, isCandidacy) {
			c.rests = append(c.rests, promise.Rest{From: from, To: between}, promise.Rest{From: between, To: to, Failover: true})
			return
		}
		c.done.add("rests tried again")
	}
	require.Fail(c.t, "leases keep running out, though nothing is wrong")
}

func (r *rig) instant() promise.Instant {
	_, revision := r.Read()
	return promise.Instant{Time: time.Now(), Revision: revision}
}

// replaceLeader returns once the next has begun its epoch.
func (r *rig) replaceLeader() {
	from := r.instant()
	require.NoError(r.t, r.Admin.Depose(r.t.Context(), r.leader().name))
	harness.Eventually(r.t, "another coordinator leads", func() bool {
		return r.touches(from, promise.Instant{Revision: r.Recorded()}, func(change mirror.Record) bool { return change.Key == keys.Of(records.Epoch) })
	})
}

func (r *rig) touches(from, to promise.Instant, matches func(mirror.Record) bool) bool {
	return slices.ContainsFunc(r.Commits(from.Revision, to.Revision), func(c promise.Commit) bool { return slices.ContainsFunc(c.Changes, matches) })
}

func lostLease(change mirror.Record) bool {
	return keys.Parse(change.Key).Kind == records.Registration && !change.Exists() || bytes.Contains(change.Value, []byte(`"state":"lost"`))
}

func isCandidacy(change mirror.Record) bool { return keys.Parse(change.Key).Kind == records.Candidate }
