package scheduling_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestOnExpiryMovesOrStopsWhatStillRuns(t *testing.T) {
	for expiry, state := range map[model.Expiry]model.JobState{"": model.JobRunning, model.StopOnExpiry: model.JobFailed} {
		c := fullCluster(t, 4)
		spec := c.window("r", time.Minute, time.Hour, stage(2, 1, time.Minute))
		spec.OnExpiry, spec.Prefer = expiry, model.Early
		k := c.reserve(spec)[0]
		c.submit(drawing("r", job("j", group("g", 2, 1))))
		c.passUntil(k.End.Add(-time.Second))
		require.Equal(t, 2, c.job("j").Running)
		c.now = k.End.Add(time.Second) // with no leader
		c.failOver()
		c.pass(time.Second)
		require.Equal(t, state, c.job("j").State)
		require.Zero(t, c.job("j").Draw.Tasks)
		if state == model.JobFailed {
			require.Contains(t, c.job("j").Reason, "ended at "+k.End.Format(time.RFC3339))
		}
	}
}

func TestPipelineRunsOnceForEachOccurrence(t *testing.T) {
	for _, slack := range []time.Duration{0, time.Minute} {
		t.Run(fmt.Sprint("slack ", slack), func(t *testing.T) {
			c := fullCluster(t, 4, 4)
			c.runFor(map[byte]time.Duration{'p': 18 * time.Second})
			c.slowToStop()
			spec := c.window("r", time.Minute, 100*time.Second+slack, stage(2, 4, 20*time.Second), stage(6, 1, 20*time.Second))
			spec.Order, spec.Every, spec.Until = model.Sequence, model.Duration(3*time.Minute), spec.Arrival.Add(9*time.Minute)
			c.reserve(spec)
			pipeline := drawing("r", job("pipeline", staged(0, group("a", 2, 4)), staged(1, group("b", 6, 1), "a")))
			pipeline.PerOccurrence, pipeline.Retention = true, model.Duration(time.Minute)
			c.submit(pipeline)
			c.pass(time.Second)
			require.Equal(t, model.JobWaiting, c.job("pipeline").State)
			require.Contains(t, c.job("pipeline").Reason, "that arrives at "+spec.Arrival.Format(time.RFC3339))

			for k := range 3 {
				shift := time.Duration(k) * 3 * time.Minute
				c.passUntil(spec.Arrival.Add(shift - time.Second))
				require.Len(t, c.succeeded, 8*k)
				c.failOver()
				c.passUntil(spec.Deadline.Add(shift))
				require.Equal(t, model.JobSucceeded, c.job("pipeline").State, "occurrence %d: %+v", k, c.job("pipeline"))
				require.Len(t, c.succeeded, 8*(k+1))
				require.Equal(t, k == 2, c.job("pipeline").Draw.NextRun.IsZero())
			}
			c.pass(2 * time.Minute)
			require.NotContains(t, c.jobs, c.jobID("pipeline"))
		})
	}
}

func TestRecurringJobIsNotKeptFromStartingEarlyButWaitsForItsArrival(t *testing.T) {
	c := clusterOf(t, 4)
	c.putQueues(reservable(4))
	spec := c.window("r", time.Hour, 3*time.Hour, stage(4, 1, time.Hour))
	spec.Every = model.Duration(24 * time.Hour)
	c.reserve(spec)
	nightly := drawing("r", job("j", group("g", 4, 1)))
	nightly.PerOccurrence = true
	c.submit(nightly)
	for day := range 2 {
		arrival := spec.Arrival.AddDate(0, 0, day)
		c.passUntil(arrival.Add(time.Minute))
		c.requireStartedAt(arrival, 4)
		c.succeed("j")
	}
	c.cancel("j")
	c.pass(23*time.Hour + 59*time.Minute)
	require.Equal(t, 8, c.started)
}

func perOccurrence(job model.Job) model.Job {
	job.PerOccurrence = true
	return job
}

func TestUpdateLeavesARunningBookingItsRoom(t *testing.T) {
	c := clusterOf(t, 4)
	c.putQueues(reservable(4), model.Queue{Name: "root.other", Weight: 100})
	spec := c.window("r", time.Hour, 3*time.Hour, stage(4, 1, 2*time.Hour))
	spec.Every = model.Duration(24 * time.Hour)
	c.reserve(spec)
	c.submit(perOccurrence(drawing("r", job("j", group("g", 4, 1)))))
	c.passUntil(spec.Arrival.Add(time.Minute))
	c.submit(of("bo", in("root.other", job("other", group("g", 4, 1)))))
	c.pass(time.Hour)
	spec.Until = spec.Arrival.AddDate(0, 0, 10)
	c.reserve(spec)
	c.pass(10 * time.Minute)
	require.Equal(t, map[string]int{"j": 4}, c.tasksByJob(), c.verdict(spec).Reason)
}

func TestNewLeaderDoesNotRunAnOccurrenceAgain(t *testing.T) {
	for name, disturb := range map[string]func(*cluster){"undisturbed": func(*cluster) {}, "failover": (*cluster).failOver} {
		for _, expiry := range []model.Expiry{model.MoveOnExpiry, model.StopOnExpiry} {
			t.Run(name+" "+string(expiry), func(t *testing.T) {
				c := clusterOf(t, 4)
				c.putQueues(reservable(4))
				spec := c.window("r", time.Minute, 61*time.Minute, stage(4, 1, 10*time.Minute))
				spec.Every, spec.OnExpiry = model.Duration(time.Hour), expiry
				c.reserve(spec)
				c.submit(perOccurrence(drawing("r", job("j", group("g", 4, 1)))))
				c.passUntil(spec.Arrival.Add(time.Minute))
				c.succeed("j")
				c.passUntil(spec.Deadline.Add(-8 * time.Second))
				disturb(c)
				c.passUntil(spec.Deadline.Add(-time.Second))
				require.Empty(t, c.runningTasks("j"), "%+v", c.job("j").Draw)
				c.passUntil(spec.Deadline.Add(time.Minute))
				c.requireStartedAt(spec.Deadline, 4)
			})
		}
	}
}

func TestUpdateThatShiftsTheArrivalDoesNotRunTheSameNightAgain(t *testing.T) {
	c := clusterOf(t, 4)
	c.putQueues(reservable(4))
	spec := c.window("r", time.Hour, 9*time.Hour, stage(4, 1, time.Hour))
	spec.Every = model.Duration(24 * time.Hour)
	c.reserve(spec)
	c.submit(perOccurrence(drawing("r", job("j", group("g", 4, 1)))))
	c.passUntil(spec.Arrival.Add(time.Hour))
	c.succeed("j")
	spec.Arrival = spec.Arrival.Add(time.Minute)
	c.reserve(spec)
	c.pass(time.Minute)
	require.Equal(t, 4, c.started)
}

func TestRecurringJobOutlivesABriefAbsenceOfItsReservation(t *testing.T) {
	c := clusterOf(t, 4)
	c.putQueues(reservable(4))
	spec := c.window("r", time.Hour, 3*time.Hour, stage(4, 1, time.Hour))
	spec.Every = model.Duration(7 * 24 * time.Hour)
	c.reserve(spec)
	c.submit(perOccurrence(drawing("r", job("j", group("g", 4, 1)))))
	c.passUntil(spec.Arrival.Add(time.Hour))
	c.succeed("j")
	c.pass(48 * time.Hour)
	c.unreserve(spec.ID())
	c.pass(time.Second)
	c.reserve(spec)
	require.Contains(t, c.jobs, c.jobID("j"))
}

func TestRunIsNotCountedForALaterOccurrenceThanItBeganFor(t *testing.T) {
	for name, change := range map[string]func(*cluster, *model.Reservation){
		"deleted and applied again": func(c *cluster, spec *model.Reservation) { c.unreserve(spec.ID()); c.pass(time.Second) },
		"made longer":               func(_ *cluster, spec *model.Reservation) { spec.Stages = []model.Stage{stage(4, 1, 100*time.Minute)} },
	} {
		t.Run(name, func(t *testing.T) {
			c := clusterOf(t, 4)
			c.putQueues(reservable(4))
			spec := c.window("r", time.Hour, 3*time.Hour, stage(4, 1, 90*time.Minute))
			spec.Every = model.Duration(24 * time.Hour)
			c.reserve(spec)
			c.submit(perOccurrence(drawing("r", job("j", group("g", 4, 1)))))
			c.passUntil(spec.Arrival.Add(time.Hour))
			change(c, &spec)
			c.reserve(spec)
			c.pass(time.Minute)
			c.succeed("j")
			require.Equal(t, spec.Arrival.AddDate(0, 0, 1), c.job("j").Draw.NextRun)
		})
	}
}

func TestJobIsNotExpiredWhileAnUpdateAwaitsItsVerdict(t *testing.T) {
	c := clusterOf(t, 8)
	c.putQueues(reservable(4))
	sized := set("s", 1, 1)
	sized.Resources = memory(1)
	c.apply(sized)
	apply := func() {
		spec := c.window("r", time.Minute, 2*time.Minute, stage(4, 1, time.Minute))
		spec.OnExpiry = model.StopOnExpiry
		c.request(spec)
	}
	apply()
	c.pass(10 * time.Minute)
	for _, name := range []string{"x", "y"} { // the second waits at the join gate, and so do verdicts
		c.joinWith(name, 8)
		c.round()
	}
	apply()
	c.submit(drawing("r", job("j", group("g", 4, 1))))
	c.pass(5 * time.Second)
	require.NotEqual(t, model.JobFailed, c.job("j").State, c.job("j").Reason)
}
