package jobs

import "github.com/coordinator/coordinator/model"

// Observe takes in a worker's report. One from another incarnation is ignored.
func (b *Book) Observe(report model.TaskReport) {
	h := b.hosts[report.Worker]
	if !b.HasWorker(report.Worker, report.Incarnation) || report.Number >= len(h.grants.Pages) {
		return
	}
	b.reports++
	pg := h.grants.Pages[report.Number]
	var g *group
	for i := range report.Holdings {
		holding := &report.Holdings[i]
		if i == 0 || holding.GroupID != report.Holdings[i-1].GroupID {
			g = b.findGroup(holding.GroupID)
		}
		if g == nil || holding.Index >= len(g.entries) {
			continue
		}
		if t := g.entries[holding.Index].task; t != nil && t.page == pg && t.Token == holding.Token && t.fate == "" {
			b.observe(t, holding)
		}
	}
	for _, t := range pg.Items {
		// A worker that does not have a task which is adrift may not be the process that does.
		if t.Withdrawn != 0 && report.Seen >= t.Withdrawn && t.report != b.reports && t.Adrift == 0 {
			b.doom(t, model.Lost, "")
		}
	}
}

func (b *Book) findGroup(id model.GroupID) *group {
	if j := b.jobs[id.JobID]; j != nil {
		return j.byName[id.Group]
	}
	return nil
}

func (b *Book) observe(t *task, holding *model.TaskHolding) {
	t.report = b.reports
	switch holding.State {
	case model.Succeeded, model.Failed, model.Lost:
		b.doom(t, holding.State, holding.Error)
		return
	default:
	}
	switch {
	case t.Adrift > 0 && (t.Withdrawn != 0 || t.isEvicted()):
		return // one that is to stop, or was evicted, is not given back: it may never stop
	case t.Adrift > 0:
		b.timers.cancel(&t.timer)
		b.dirtyPages.Add(t.page)
	case t.reported == holding.State && t.stuck == holding.Stuck:
		return
	}
	if holding.Stuck {
		b.retryBookings() // they need other victims
	}
	b.change(t, func() { t.reported, t.stuck, t.Adrift, t.From = holding.State, holding.Stuck, 0, 0 })
}
