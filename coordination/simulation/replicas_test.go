package simulation_test

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/model"
)

type replica struct {
	model.Holding
	page   int
	params model.Params
	grip   grip
}

func (w *worker) loseReplicas(at time.Time) {
	for _, r := range w.replicas {
		w.release(&r.grip, at)
		w.set(&r.State, model.Lost)
	}
}

func (w *worker) set(state *model.State, to model.State) {
	w.changed, *state = w.changed || *state != to, to
}

func (w *worker) followReplicas() {
	granted := map[model.PartitionID]model.Grant{}
	for _, page := range inOrder(w.pages) {
		for _, g := range page.Grants {
			granted[g.ID()] = g
			if g.Withdrawn == 0 && w.holds() && !slices.ContainsFunc(w.replicas, func(r *replica) bool { return r.ID() == g.ID() }) {
				w.replicas = append(w.replicas, &replica{page: page.Number})
				w.run(w.replicas[len(w.replicas)-1], g, model.Starting)
			}
		}
	}
	w.replicas = slices.DeleteFunc(w.replicas, func(r *replica) bool {
		g, stands := granted[r.ID()]
		if stands && (!w.happens(3) || !w.followReplica(r, g)) {
			return false
		}
		w.release(&r.grip, w.now)
		w.changed = true
		return true
	})
}

func (w *worker) followReplica(r *replica, g model.Grant) (stopped bool) {
	running := r.grip != 0
	switch outdated := r.Token != g.Token; {
	case g.Withdrawn != 0 && (!running || r.State == model.Stopping):
		return true
	case g.Withdrawn != 0:
		w.set(&r.State, model.Stopping)
	case !w.holds():
	case outdated && (!running || r.State == model.Stopping):
		w.run(r, g, model.Starting)
	case outdated && w.followsRoles && r.Replica == g.Replica && r.params == g.Params:
		w.run(r, g, r.State)
	case outdated:
		w.set(&r.State, model.Stopping)
	case r.State == model.Failed:
		w.run(r, g, model.Starting)
	case running && w.mishap(60):
		w.release(&r.grip, w.now)
		r.State, r.Error, r.Failures = model.Failed, "broken", []int{1, model.PersistentFailures}[w.random.IntN(2)]
	case r.State == model.Starting:
		w.set(&r.State, model.Ready)
	case r.State == model.Ready && r.Error != "":
		r.Error, r.Failures, w.changed = "", 0, true
	}
	return false
}

func (w *worker) run(r *replica, g model.Grant, state model.State) {
	w.release(&r.grip, w.now)
	r.Terms, r.Partition, r.FollowsRoles, r.State, r.params, w.changed = g.Terms, g.Partition, w.followsRoles, state, g.Params, true
	r.grip = w.grasp(promise.Hold{Partition: g.ID(), Role: g.Role, Token: g.Token})
}

func (w *worker) reportReplicas(reports map[string]string) {
	for number, page := range w.pages {
		report := model.Report{PageID: page.PageID, Incarnation: w.incarnation, Seen: page.Token}
		for _, r := range w.replicas {
			if r.page == number {
				report.Holdings = append(report.Holdings, r.Holding)
			}
		}
		reports[keys.Page(records.ReportPage, page.PageID)] = string(records.EncodeReport(report))
	}
}
