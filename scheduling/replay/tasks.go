package replay

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// taskWorkers are the workers' side of all pages of tasks.
type taskWorkers struct {
	pages      map[model.PageID]*page
	unreported []*page
	batches    []*batch // that run, the soonest to end last
	holdings   []model.TaskHolding
}

type page struct {
	report     model.TaskReport // without its holdings
	tasks      []*task
	unreported bool
}

type task struct {
	model.TaskHolding
	page  *page
	batch *batch
}

// A batch is the tasks of a job that started together.
type batch struct {
	Span
	job     *job
	token   model.Token
	tasks   []*task
	running int
}

// follow starts the tasks that are new on a page, and stops those that are withdrawn.
func (c *cluster) follow(written model.TaskPage) {
	p := c.pages[written.PageID]
	if p == nil {
		p = &page{}
		c.pages[written.PageID] = p
	}
	// Grants keep their order on a page and new ones come last, so each is looked for after the one before.
	rest, kept := p.tasks, make([]*task, 0, len(written.Grants))
	for i := range written.Grants {
		g := &written.Grants[i]
		at := slices.IndexFunc(rest, func(t *task) bool { return t.Token == g.Token && t.Index == g.Index && t.GroupID == g.GroupID })
		switch {
		case at < 0 && g.Withdrawn == 0:
			kept = append(kept, c.start(g, p))
		case at < 0:
		case g.Withdrawn != 0 && rest[at].State == model.Ready:
			if c.withdraw(rest[at], g) {
				kept = append(kept, rest[at])
			}
		default:
			kept = append(kept, rest[at])
		}
		rest = rest[at+1:]
	}
	p.tasks, p.report = kept, model.TaskReport{PageID: written.PageID, Incarnation: written.Incarnation, Seen: written.Token}
	if len(written.Grants) > 0 {
		c.touch(p)
	}
}

func (c *cluster) start(g *model.TaskGrant, p *page) *task {
	j := c.jobs[g.JobID]
	if j.newest == nil || j.newest.token != g.Token {
		j.newest = &batch{Span: Span{c.now, c.now + j.Lasts()}, job: j, token: g.Token}
		at, _ := slices.BinarySearchFunc(c.batches, j.newest, func(x, y *batch) int { return cmp.Compare(y.To, x.To) })
		c.batches = slices.Insert(c.batches, at, j.newest)
	}
	if j.running++; j.running == 1 {
		if c.running++; j.waitingSince < c.now {
			j.Waits = append(j.Waits, Span{j.waitingSince, c.now})
		}
	}
	t := &task{TaskHolding: model.TaskHolding{GroupID: g.GroupID, Index: g.Index, Token: g.Token, State: model.Ready}, page: p, batch: j.newest}
	j.newest.tasks, j.newest.running = append(j.newest.tasks, t), j.newest.running+1
	return t
}

func (c *cluster) stop(t *task, state model.State) {
	b, j := t.batch, t.batch.job
	t.State = state
	c.touch(t.page)
	if b.running--; b.running == 0 {
		c.batches = slices.DeleteFunc(c.batches, func(other *batch) bool { return other == b })
	}
	if j.running--; j.running == 0 {
		c.running, j.waitingSince = c.running-1, c.now
	}
	span, lost := Span{b.From, c.now}, state == model.Lost
	if last := len(j.Stints) - 1; last >= 0 && j.Stints[last].Span == span && j.Stints[last].Lost == lost {
		j.Stints[last].Tasks++
	} else if j.Stints = append(j.Stints, Stint{Span: span, Tasks: 1, Lost: lost}); len(j.Stints) > maxPreemptionsOfJob {
		c.fault = fmt.Errorf("the planner does not settle: the job on line %d was preempted %d times", j.Line, maxPreemptionsOfJob)
	}
}

func (w *taskWorkers) nextEnd() time.Duration {
	if len(w.batches) == 0 {
		return never
	}
	return w.batches[len(w.batches)-1].To
}

// endTasks reports those whose time is up. One that is cut short by its time limit succeeds too, so that it is not run again.
func (c *cluster) endTasks() {
	c.releaseStopped()
	for c.nextEnd() <= c.now {
		for _, t := range c.batches[len(c.batches)-1].tasks {
			if t.State == model.Ready {
				c.stop(t, model.Succeeded)
			}
		}
	}
	c.reportTasks()
}

func (w *taskWorkers) touch(p *page) {
	if !p.unreported {
		p.unreported, w.unreported = true, append(w.unreported, p)
	}
}

// reportTasks answers the pages that have changed, and reports whether any has.
func (c *cluster) reportTasks() bool {
	pages := c.unreported
	for _, p := range pages {
		c.holdings = c.holdings[:0]
		for _, t := range p.tasks {
			c.holdings = append(c.holdings, t.TaskHolding)
		}
		report := p.report
		report.Holdings, p.unreported = c.holdings, false
		c.planner.ObserveTasks(report)
	}
	c.unreported = pages[:0]
	return len(pages) > 0
}
