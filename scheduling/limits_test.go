package scheduling_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestJ4JobThatCanNeverFitBlocksNobody(t *testing.T) {
	ruled := group("g", 3, 1)
	ruled.MaxPer = map[model.Scope]int{model.WorkerScope: 1}
	for _, never := range []model.Job{job("never", group("g", 1, 11)), gang("never", group("g", 21, 1)), gang("never", ruled)} {
		c := clusterOf(t, 10, 10)
		c.putQueues(model.Queue{Name: "root.a", MaxRunningJobs: new(1), Order: model.FIFO})
		c.submit(in("root.a", never))
		c.submitSmall("j", 2, func(int) string { return "root.a" })
		c.settle()
		require.Equal(t, map[string]int{"j0": 1}, c.tasksByJob())
		require.Equal(t, model.Infeasible, c.job("never").Cause)
		require.Regexp(t, `\d`, c.job("never").Reason)
		require.Equal(t, "queue root.a runs 1 job, and its maxRunningJobs is 1", c.job("j1").Reason)

		c.finish("j0", "", model.Succeeded)
		c.pass(5 * time.Minute)
		require.Equal(t, map[string]int{"j1": 1}, c.tasksByJob())
		require.Nil(t, c.job("never").Claim)
		require.Zero(t, c.preempted)
	}
}

func TestJ8RaisedLimitStartsTheOldestAtOnce(t *testing.T) {
	c := clusterOf(t, 100)
	limited := func(most int) model.Queue { return model.Queue{Name: "root.a", MaxRunningJobs: &most} }
	c.putQueues(limited(1), model.Queue{Name: "root.a.x"}, model.Queue{Name: "root.a.y", Weight: 9})
	c.submitSmall("j", 11, func(i int) string { return []string{"root.a.x", "root.a.y"}[i/6] })
	c.settle()
	require.Equal(t, &model.LinePlace{Place: 7, Of: 10, For: "a place under the maxRunningJobs of queue root.a"}, c.standing("j7").Line)

	c.putQueues(limited(5))
	c.round()
	five := map[string]int{"j0": 1, "j1": 1, "j2": 1, "j3": 1, "j4": 1}
	require.Equal(t, five, c.tasksByJob())

	c.putQueues(limited(0))
	c.failOver()
	c.pass(5 * time.Minute)
	require.Equal(t, five, c.tasksByJob())
	require.Equal(t, [2]int{5, 6}, [2]int{c.queue("root.a").RunningJobs, c.queue("root.a").WaitingJobs})
}

func TestJobKeepsItsPlaceBetweenGroupsAndRetries(t *testing.T) {
	c := clusterOf(t, 10)
	c.putQueues(model.Queue{Name: model.RootQueue, MaxRunningJobs: new(1)})
	second := group("second", 1, 1)
	second.After = []string{"first"}
	c.submit(job("staged", group("first", 1, 1), second))
	c.submit(job("next", group("g", 1, 1)))
	c.settle()
	c.putQueues(model.Queue{Name: model.RootQueue, MaxRunningJobs: new(0)})
	c.succeed("staged")
	require.Equal(t, "second", c.runningTasks("")[0].Group)

	c.putQueues(model.Queue{Name: model.RootQueue, MaxRunningJobs: new(1)})
	c.finish("staged", "", model.Failed)
	c.rounds(3)
	c.failOver()
	c.settle(func() { require.Empty(t, c.runningTasks("next")) })
	require.Equal(t, map[string]int{"staged": 1}, c.tasksByJob())
}

// limitsTwin starts jobs the slow way: it goes through all that wait, oldest first, and counts those that run for each.
type limitsTwin struct {
	*cluster
	limits  map[string]int // by queue, or by user
	order   []string
	started map[string]bool
}

var twinQueues = []string{"root", "root.a", "root.a.x", "root.a.y", "root.a.y.deep", "root.b", "root.b.z", "root.default"}

func (w *limitsTwin) under(name string) []string {
	spec := w.jobs[w.jobID(name)].spec
	return append(slices.Collect(model.Lineage(spec.QueueName())), spec.User)
}

func (w *limitsTwin) start() {
	for _, name := range w.order {
		isFull := func(holder string) bool {
			most, limited := w.limits[holder]
			if !limited && len(holder) == len("u0") {
				most, limited = w.limits[model.AnyUser]
			}
			for other := range w.started {
				if slices.Contains(w.under(other), holder) {
					most--
				}
			}
			return limited && most <= 0
		}
		if w.jobs[w.jobID(name)].spec.Groups[0].Resources["memory"] <= 1000 && !slices.ContainsFunc(w.under(name), isFull) {
			w.started[name] = true
		}
	}
}

func (w *limitsTwin) setLimit() {
	n := w.random.IntN
	holder := slices.Concat(twinQueues, []string{"u0", "u1", "u2", model.AnyUser})[n(len(twinQueues)+4)]
	var most *int
	if delete(w.limits, holder); n(5) > 0 {
		most = new(n(5))
		w.limits[holder] = *most
	}
	if slices.Contains(twinQueues, holder) {
		w.putQueues(model.Queue{Name: holder, MaxRunningJobs: most, Weight: float64(1 + n(3)), Order: []model.Order{model.DRF, model.FIFO}[n(2)]})
	} else {
		w.putUser(model.User{Name: holder, MaxRunningJobs: most})
	}
}

func (w *limitsTwin) disturb(step int) {
	n := w.random.IntN
	name := ""
	if len(w.order) > 0 {
		name = w.order[n(len(w.order))]
	}
	switch event := n(20); {
	case event < 5 || name == "":
		for i := range 1 + n(3) {
			spec := in(twinQueues[n(len(twinQueues))], job(fmt.Sprint("j", step, "-", i), group("g", 1+n(2), []model.Amount{0, 1, 2, 3, 1001}[n(5)])))
			spec.User, spec.Gang, spec.Priority = fmt.Sprint("u", n(4)), n(3) == 0, n(2)
			w.submit(spec)
			w.order = append(w.order, spec.Name)
		}
	case event < 9:
		w.setLimit()
	case event < 11:
		w.editJob(name, func(s *model.Submission) { s.Queue = twinQueues[n(len(twinQueues))] })
	case event == 11:
		w.failOver()
	default:
		if running := slices.Sorted(maps.Keys(w.started)); len(running) > 0 && event > 12 {
			name = running[n(len(running))]
		}
		if w.started[name] && n(3) > 0 {
			w.finish(name, "", model.Succeeded)
		} else {
			w.deleteJob(name)
		}
		delete(w.started, name)
		w.order = slices.DeleteFunc(w.order, func(other string) bool { return other == name })
	}
}

func TestLimitsAgreeWithTheirTwinOnRandomHistories(t *testing.T) {
	for seed := range seeds(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := &limitsTwin{cluster: newCluster(t, seed), limits: map[string]int{}, started: map[string]bool{}}
			w.joinWith("w", 1000)
			for _, name := range twinQueues {
				w.putQueues(model.Queue{Name: name})
			}
			for range 5 {
				w.setLimit()
			}
			for step := range 80 {
				w.disturb(step)
				w.rounds(3)
				w.start()
				require.ElementsMatch(t, slices.Collect(maps.Keys(w.started)), slices.Collect(maps.Keys(w.tasksByJob())), "step %d, %v", step, w.limits)
			}
			for _, name := range w.order {
				status := w.job(name)
				require.Equal(t, w.started[name], cmp.Or(status.Cause, "none") == "none", "%s: %+v", name, status)
			}
		})
	}
}

// Property tests run so many times their seeds: go test ./scheduling -args -times 100
var times = flag.Uint64("times", 1, "multiplies the number of seeds")

func seeds(n uint64) uint64 { return n * *times }

func TestJobThatAMaxHoldsLeavesItsPlaceToTheNext(t *testing.T) {
	c := clusterOf(t, 100)
	c.putQueues(model.Queue{Name: "root", MaxRunningJobs: new(2)}, model.Queue{Name: "root.a", Bounds: model.Bounds{Max: memory(1)}})
	c.submitSmall("j", 4, func(i int) string { return []string{"root.a", ""}[i%2] })
	c.pass(time.Second)
	c.finish("j1", "", model.Succeeded)
	c.pass(time.Second)
	require.Equal(t, map[string]int{"j0": 1, "j3": 1}, c.tasksByJob())
}
