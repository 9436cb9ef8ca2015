package jobs

import (
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

type group struct {
	job    *job
	name   string
	spec   *model.Group // nil if the job has dropped it
	size   int          // the spec's count
	placed *place.Group
	work   *model.Work // for the next grants; nil until there is one

	// entries reach as far as the highest index that has been granted, so a long backlog takes no memory.
	entries   []entry
	again     []int // the idle among them, in the order in which they are to be granted
	blocks    []*block
	tally     tally
	draws     model.Draws
	suspects  []suspect
	acquittal *timer
	provenOn  *host // where a task last succeeded
	// kept are the ended attempts of a gang whose room is held for their successors.
	kept []*task
	// evacuees are long-running tasks that may be on a draining worker.
	evacuees []*task
	// lastFailure is the latest setback that was one.
	lastFailure *model.Setback

	// awaits is a group that has to succeed before this one is due, if ordered is set.
	awaits  *group
	ordered bool

	// stages are those of the job's reservation that it draws on, and marked counts its earmarks.
	stages []int
	marked int

	wanted int
	since  time.Time // when wanted rose from zero
	stale  bool      // the tally is of another spec
	// newDemand means that placement has to hear again, even if as many are wanted.
	newDemand bool
}

// An entry is one task, over all its attempts. One that has none under way, and waits for nothing but a place, is idle.
type entry struct {
	task      *task
	setback   *model.Setback
	rest      *timer // its back-off
	succeeded bool
}

// A tally counts the entries that are not idle. Those beyond the group's size count only as surplus.
type tally struct {
	starting, running, stopping, resting, succeeded, failed int
	surplus, adrift, stuck                                  int
	attempts                                                int // that have ended
}

func (g *group) count(index, sign int) {
	e, t := &g.entries[index], &g.tally
	if e.task != nil {
		t.adrift, t.stuck = t.adrift+sign*one(e.task.Adrift > 0), t.stuck+sign*one(e.task.stuck)
	}
	switch {
	case index >= g.size:
		t.surplus += sign * one(e.task != nil)
	case e.succeeded:
		t.succeeded += sign
	case e.task == nil && g.isSpent(e):
		t.failed += sign
	case e.task == nil:
		t.resting += sign * one(e.rest != nil)
	case e.task.Withdrawn != 0:
		t.stopping += sign
	case g.isUp(e.task):
		t.running += sign
	default:
		t.starting += sign
	}
}

// isUp does not ask that a task which is meant to end says that it is ready.
func (g *group) isUp(t *task) bool {
	return t.reported == model.Ready || t.Adrift > 0 || t.reported != "" && !g.job.isLongRunning()
}

func (j *job) isLongRunning() bool { return j.spec != nil && j.spec.LongRunning }

// isSpent reports whether a task has used up its retries.
func (g *group) isSpent(e *entry) bool {
	spec := g.job.spec
	return e.setback != nil && spec != nil && !spec.LongRunning && e.setback.Failures > spec.RetryLimit()
}

func (g *group) isIdle(index int) bool {
	e := &g.entries[index]
	return index < g.size && e.task == nil && e.rest == nil && !e.succeeded && !g.isSpent(e)
}

func (g *group) idle() int {
	t := &g.tally
	return g.size - t.starting - t.running - t.stopping - t.resting - t.succeeded - t.failed
}

func (g *group) hasSucceeded() bool { return g.tally.succeeded == g.size }

// update keeps a group's sums right through a change to one entry, and has the next cycle look at its job.
func (b *Book) update(g *group, index int, change func(*entry)) {
	g.entry(index)
	wasIdle := g.isIdle(index)
	g.count(index, -1)
	change(&g.entries[index])
	g.count(index, +1)
	if !wasIdle && g.isIdle(index) {
		g.again = append(g.again, index)
	}
	b.touch(g.job)
}

func (g *group) entry(index int) *entry {
	if more := index + 1 - len(g.entries); more > 0 {
		g.entries = append(g.entries, make([]entry, more)...)
	}
	return &g.entries[index]
}

// recount works a group's sums out afresh, and stops the tasks that its spec no longer asks for.
func (b *Book) recount(g *group) {
	g.stale, g.newDemand, g.again, g.suspects, g.tally = false, true, nil, nil, tally{attempts: g.tally.attempts}
	b.trimPeers(g)
	for i := range g.entries {
		e := &g.entries[i]
		if e.succeeded && g.job.isLongRunning() {
			e.succeeded = false
			b.touchBlock(g.block(i))
		}
		if e.task == nil && e.rest == nil && e.setback != nil {
			b.rest(g, i)
		}
		if g.count(i, +1); g.isIdle(i) {
			g.again = append(g.again, i)
		} else if e.task != nil && i >= g.size {
			b.withdraw(e.task, model.StopDeleted)
		}
	}
}

// nextIndex takes an idle task's. One that has failed on a worker goes back there only if there is no other.
func (g *group) nextIndex(h *host) int {
	if len(g.again) == 0 {
		return len(g.entries)
	}
	if s := g.entries[g.again[0]].setback; s != nil && s.Failures > 0 && s.Worker == h.spec.Name && len(g.entries) < g.size && !g.job.spec.Gang {
		return len(g.entries)
	}
	index := g.again[0]
	g.again = g.again[1:]
	return index
}

func (g *group) workFor() *model.Work {
	if g.work == nil {
		j := g.job
		g.work = &model.Work{
			GroupID: model.GroupID{JobID: j.id, Group: g.name}, Run: j.status.Run, GroupSize: g.spec.Tasks(),
			Resources: g.spec.Resources, Params: g.spec.Params, TimeLimit: g.spec.TimeLimit, Grace: j.spec.Grace, Gang: j.spec.Gang,
		}
	}
	return g.work
}
