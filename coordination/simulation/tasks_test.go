package simulation_test

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/model"
)

type attempt struct {
	model.TaskGrant
	state model.State // empty once it has stopped because it was withdrawn
	grip  grip
	// until, unless zero, is when it must stop for want of the lease that it was granted under.
	until time.Time
}

func (w *worker) deadline(a *attempt) time.Time {
	if !a.until.IsZero() {
		return a.until
	}
	return w.renewed.Add(holdFor + time.Duration(a.Grace))
}

func (w *worker) end(a *attempt, state model.State, at time.Time) {
	if a.grip != 0 {
		w.history.Holds[a.grip-1].Succeeded, a.state = state == model.Succeeded, state
		w.release(&a.grip, at)
	}
}

func (w *worker) attemptAt(g model.TaskGrant) *attempt {
	if i := slices.IndexFunc(w.attempts, func(a *attempt) bool { return a.Token == g.Token && a.ID() == g.ID() }); i >= 0 {
		return w.attempts[i]
	}
	return nil
}

func (w *worker) followTasks() {
	var granted []*attempt
	for _, page := range inOrder(w.taskPages) {
		for _, g := range page.Grants {
			a := w.attemptAt(g)
			if a == nil {
				a = w.begin(g)
			}
			if a != nil {
				w.followTask(a, g)
				granted = append(granted, a)
			}
		}
	}
	// One of an earlier incarnation is kept until the leader has had time to hand it over.
	w.attempts = slices.DeleteFunc(w.attempts, func(a *attempt) bool {
		gone := !slices.Contains(granted, a) && (a.until.IsZero() || a.Adrift != 0 || w.now.After(a.until.Add(time.Minute)))
		if gone {
			w.end(a, model.Lost, w.now)
		}
		return gone
	})
}

// begin returns nil if there is nothing to report of a grant.
func (w *worker) begin(g model.TaskGrant) *attempt {
	a := &attempt{TaskGrant: g, state: model.Lost}
	switch {
	case g.Adrift != 0 && slices.Contains(w.earlier, g.From):
	case g.Adrift != 0 || g.Withdrawn != 0 || !w.holds():
		return nil
	default:
		a.state, a.grip = model.Ready, w.grasp(promise.Hold{Task: g.ID(), Token: g.Token})
	}
	w.attempts, w.changed = append(w.attempts, a), true
	return a
}

func (w *worker) followTask(a *attempt, g model.TaskGrant) {
	if a.TaskGrant = g; g.Adrift == 0 && w.holds() {
		a.until = time.Time{}
	}
	switch {
	case a.grip == 0 || !w.happens(3):
	case a.state == model.Stopping:
		w.end(a, "", w.now)
	case g.Withdrawn != 0:
		w.set(&a.state, model.Stopping)
	case w.mishap(5):
		w.end(a, []model.State{model.Succeeded, model.Succeeded, model.Succeeded, model.Failed}[w.random.IntN(4)], w.now)
	case w.finishing && g.Name != longRunning && g.Name != booked:
		w.end(a, model.Succeeded, w.now)
	}
}

func (w *worker) reportTasks(reports map[string]string) {
	for _, page := range w.taskPages {
		report := model.TaskReport{PageID: page.PageID, Incarnation: w.incarnation, Seen: page.Token}
		for _, g := range page.Grants {
			a := w.attemptAt(g)
			if a == nil || a.state == "" && g.Adrift == 0 {
				continue
			}
			h := model.TaskHolding{GroupID: g.GroupID, Index: g.Index, Token: g.Token, State: cmp.Or(a.state, model.Lost)}
			if a.state == model.Failed {
				h.Error = "broken"
			}
			report.Holdings = append(report.Holdings, h)
		}
		reports[keys.Page(records.TaskReport, page.PageID)] = string(records.EncodeTaskReport(report))
	}
}
