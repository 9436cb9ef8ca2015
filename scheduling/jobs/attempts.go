package jobs

import (
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/check"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A task is one attempt, from its grant until it has ended.
type task struct {
	model.TaskGrant
	group *group
	page  *page
	seat  place.Seat
	timer *timer // while it is adrift
	draw  *draw  // nil unless a booking covers it

	reported model.State // empty until its worker has spoken of it
	report   int         // the last that did
	stuck    bool
	evacuee  bool
	orphaned bool // its worker has gone
	// fate is set once it is known to have ended: to Succeeded, Failed or Lost.
	fate    model.State
	failure string
}

func (t *task) judgedOn(h *host) check.Task {
	return check.Task{Group: t.Group, Worker: h.spec.Name, Slot: t.Slot, Resources: t.Resources, Devices: t.Devices}
}

func (b *Book) change(t *task, change func()) { b.update(t.group, t.Index, func(*entry) { change() }) }

func (e *entry) attempts() int {
	if e.setback == nil {
		return 0
	}
	return e.setback.Attempt
}

func (b *Book) install(t *task, pg *page) {
	t.page = pg
	pg.Add(t, t.bytes())
	b.update(t.group, t.Index, func(e *entry) { e.task = t })
	t.group.job.held++
	t.countBooked(+1)
}

func (t *task) countBooked(sign int) {
	if j := t.group.job; t.Booked {
		j.booked += sign
		j.placed.Share().Book(sign)
	}
}

func (b *Book) withdraw(t *task, why model.StopReason) {
	if t.Withdrawn == 0 {
		b.change(t, func() { t.Withdrawn, t.Why = b.token, why })
		b.dirtyPages.Add(t.page)
		b.leaving[t] = true
		t.uncover()
	}
}

// doom has the next cycle end an attempt, when the time is known.
func (b *Book) doom(t *task, fate model.State, failure string) {
	if t.fate == "" {
		t.fate, t.failure = fate, failure
		b.ending = append(b.ending, t)
	}
}

// end frees an attempt's room, and records what came of it.
func (b *Book) end(t *task) {
	g, h := t.group, t.page.Owner
	b.timers.cancel(&t.timer)
	delete(b.leaving, t)
	t.uncover()
	b.events.newWork = b.events.newWork || t.Why != model.StopPreempted
	t.page.Vacate(t.bytes())
	b.dirtyPages.Add(t.page)
	succeeded := t.fate == model.Succeeded && !g.job.isLongRunning()
	if succeeded || !b.breach(t) {
		b.unseat(t)
	}

	t.countBooked(-1)
	block := g.block(t.Index)
	b.touchBlock(block)
	g.job.held, g.tally.attempts, block.attempts = g.job.held-1, g.tally.attempts+1, block.attempts+1
	if t.Why == model.StopPreempted && !g.job.isBusy() {
		g.job.placed.Share().Keep(false) // it may have been stopped for its place
	}
	b.update(g, t.Index, func(e *entry) {
		if e.task = nil; succeeded {
			e.succeeded, e.setback = true, nil
			block.draw(h.spec)
			g.acquit(h)
			return
		}
		if t.Token != planToken { // else it has never run
			e.setback = b.setback(t, e.setback)
			b.rest(g, t.Index)
			b.tellRetry(t, e)
		}
	})
}

func (b *Book) unseat(t *task) {
	t.group.placed.Release(t.seat)
	b.checker.Release(t.JobID, t.judgedOn(t.page.Owner))
	b.account(t.page.Owner, t, -1)
	if t.group.job.isLongRunning() || t.Why == model.StopDeleted {
		b.cluster.Revive()
	}
	if t.group.placed.IsTogether() {
		b.doubtEarmarks()
	}
	b.retryBookings()
	b.stir()
}
