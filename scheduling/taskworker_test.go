package scheduling_test

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// An attempt is a task that a model worker has begun.
type attempt struct {
	model.TaskGrant
	on    *modelWorker
	state model.State
	began time.Time
	// until, unless zero, is when it stops for want of the lease that it was granted under.
	until time.Time
}

type ranTask struct {
	model.TaskID
	run model.Incarnation
}

// A taskHistory judges every start of a task against promises 1, 2, 6 and 8.
type taskHistory struct {
	attempts  []*attempt // that have not been forgotten by their worker
	lastToken map[model.TaskID]model.Token
	succeeded map[ranTask]bool
	started   int
	jobWrites int
	// deaf, if set, says whether a task that has been withdrawn runs on.
	deaf func(*attempt) bool
	// outcome, if set, says whether a running task ends, and how.
	outcome func(*attempt) model.State
}

func (c *cluster) isRunning(a *attempt) bool {
	if !a.until.IsZero() && !c.now.Before(a.until) && a.state == model.Ready {
		a.state = model.Lost
	}
	return a.state == model.Ready
}

func (c *cluster) runningTasks(job string) (running []*attempt) {
	for _, a := range c.attempts {
		if c.isRunning(a) && cmp.Or(job, a.Name) == a.Name {
			running = append(running, a)
		}
	}
	return running
}

// finish ends the running tasks of a job, or of one of its groups.
func (c *cluster) finish(job, group string, state model.State) {
	for _, a := range c.runningTasks(job) {
		if cmp.Or(group, a.Group) == a.Group {
			c.conclude(a, state)
		}
	}
}

func (c *cluster) conclude(a *attempt, state model.State) {
	if a.state = state; state == model.Succeeded {
		c.succeeded[ranTask{a.ID(), a.Run}] = true
	}
}

// cutOff ends a worker's lease, but not its process, whose tasks run on for their grace.
func (c *cluster) cutOff(name string) *modelWorker {
	w := c.workers[name]
	delete(c.workers, name)
	c.planner.RemoveWorker(name)
	for _, a := range c.attempts {
		if a.on == w && a.until.IsZero() {
			a.until = c.now.Add(time.Duration(a.Grace))
		}
	}
	return w
}

// rejoin registers a process that was cut off.
func (c *cluster) rejoin(old *modelWorker) {
	w := c.joinAs(old.spec)
	for _, a := range c.attempts {
		if a.on == old {
			a.on = w
		}
	}
}

func (c *cluster) workOnTasks(w *modelWorker, happens func() bool) {
	if happens() {
		w.taskPages = nil
		for _, id := range sortedKeys(c.taskPages) {
			if page := c.taskPages[id]; id.Worker == w.spec.Name && page.Incarnation == w.incarnation {
				w.taskPages = append(w.taskPages, page)
			}
		}
	}
	var reports []model.TaskReport
	granted := map[*attempt]bool{}
	for _, page := range w.taskPages {
		report := model.TaskReport{PageID: page.PageID, Incarnation: w.incarnation, Seen: page.Token}
		for _, g := range page.Grants {
			if a := c.follow(w, g, happens); a != nil {
				granted[a] = true
				report.Holdings = append(report.Holdings, model.TaskHolding{
					GroupID: g.GroupID, Index: g.Index, Token: g.Token, State: a.state, Error: map[model.State]string{model.Failed: "broken"}[a.state],
				})
			}
		}
		reports = append(reports, report)
	}
	c.attempts = slices.DeleteFunc(c.attempts, func(a *attempt) bool {
		require.False(c.t, a.on == w && !granted[a] && a.until.IsZero() && c.isRunning(a), "the grant of %v vanished while it ran", a.ID())
		return a.on == w && !granted[a] && !c.isRunning(a)
	})
	for _, report := range reports {
		if happens() {
			c.taskReports[report.PageID] = report
			c.planner.ObserveTasks(report)
		}
	}
}

// follow returns nil if there is nothing to report of a grant.
func (c *cluster) follow(w *modelWorker, g model.TaskGrant, happens func() bool) *attempt {
	at := slices.IndexFunc(c.attempts, func(a *attempt) bool { return a.on == w && a.Token == g.Token && a.ID() == g.ID() })
	if at < 0 {
		if g.Withdrawn != 0 || g.Adrift != 0 {
			return nil
		}
		return c.startTask(w, g)
	}
	a := c.attempts[at]
	switch {
	case !c.isRunning(a):
	case g.Withdrawn != 0 && c.deaf != nil && c.deaf(a):
	case g.Withdrawn != 0 && happens():
		c.attempts = slices.Delete(c.attempts, at, at+1)
		return nil
	case g.Adrift == 0 && !a.until.IsZero():
		a.until = time.Time{}
	case c.outcome != nil:
		c.conclude(a, cmp.Or(c.outcome(a), a.state))
	}
	return a
}

func (c *cluster) startTask(w *modelWorker, g model.TaskGrant) *attempt {
	require.Greater(c.t, g.Token, c.lastToken[g.ID()], "tokens of %v rise", g.ID())
	require.False(c.t, c.isRecorded(g), "%v was recorded as finished", g.ID())
	for _, other := range c.runningTasks("") {
		require.NotEqual(c.t, g.ID(), other.ID(), "it runs twice at once")
		if other.on.spec.Name != w.spec.Name {
			continue
		}
		require.True(c.t, other.Slot != g.Slot || other.JobID == g.JobID, "a slot serves two jobs")
		for _, id := range g.Devices["gpu"] {
			require.NotContains(c.t, other.Devices["gpu"], id)
		}
	}
	a := &attempt{TaskGrant: g, on: w, state: model.Ready, began: c.now}
	c.attempts, c.lastToken[g.ID()], c.started = append(c.attempts, a), g.Token, c.started+1
	if g.Resources["memory"] > 0 && w.spec.Capacity != nil {
		c.requireRoom(w, model.Grant{})
	}
	return a
}

func (c *cluster) memoryOfTasks(w *modelWorker) (memory model.Amount) {
	for _, a := range c.runningTasks("") {
		if a.on.spec.Name == w.spec.Name {
			memory += a.Resources["memory"]
		}
	}
	return memory
}

func (c *cluster) isRecorded(g model.TaskGrant) bool {
	status, progress := c.jobStatuses[g.JobID], c.progress[model.BlockID{GroupID: g.GroupID, Number: g.Index / model.BlockSize}]
	return status.Run == g.Run && status.State.Ended() ||
		progress.Run == g.Run && slices.ContainsFunc(progress.Succeeded, func(s [2]int) bool { return s[0] <= g.Index && g.Index <= s[1] })
}

// tasksByWorker counts a job's running tasks.
func (c *cluster) tasksByWorker(job string) map[string]int {
	counts := map[string]int{}
	for _, a := range c.runningTasks(job) {
		counts[a.on.spec.Name]++
	}
	return counts
}

func (c *cluster) workersOfJob(job string) []string {
	return slices.Sorted(maps.Keys(c.tasksByWorker(job)))
}
