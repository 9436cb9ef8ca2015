package dashboard

import (
	"cmp"
	"slices"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/internal/census"
	"github.com/coordinator/coordinator/model"
)

// A concern is something that will not mend by itself, or that an operator has left unfinished.
type concern struct {
	Tone tone
	// Kind is also the path of the object's page. It is empty for the cluster as a whole.
	Kind, Name string
	Text       string
}

// concerns lists the worst first.
func (v *view) concerns(status *admin.Status) []concern {
	all := v.clusterConcerns(status)
	for _, s := range v.Sets.All() {
		all = appendSet(all, s)
	}
	for _, t := range status.Troubles {
		all = append(all, concern{tones[string(t.State)], "reservation", t.Reservation, t.Reason})
	}
	for _, w := range v.Workers.All() {
		if w.Awaited {
			all = append(all, concern{warning, "worker", w.Name, "has gone; its replicas are kept for it until their sets' grace runs out"})
		} else if w.Draining && w.Replicas+w.Tasks > 0 {
			all = append(all, concern{busy, "worker", w.Name, "is draining, and still has " + holdsOf(w)})
		}
	}
	for _, j := range v.Jobs.All() {
		switch s := &j.Status; {
		case s.State == model.JobFailed:
			all = append(all, concern{warning, "job", j.ID().String(), "failed: " + s.Reason})
		case s.State == model.JobWaiting && (s.Cause == model.Infeasible || s.Cause == model.Unknown):
			all = append(all, concern{warning, "job", j.ID().String(), s.Reason})
		}
	}
	rank := map[tone]int{bad: 0, warning: 1, busy: 2}
	slices.SortStableFunc(all, func(x, y concern) int { return rank[x.Tone] - rank[y.Tone] })
	return all
}

func (v *view) clusterConcerns(status *admin.Status) (all []concern) {
	add := func(applies bool, tone tone, name, text string) {
		if applies {
			all = append(all, concern{Tone: tone, Name: name, Text: text})
		}
	}
	add(status.Leader == "", bad, "No leader", "workers keep what they have, but nothing is assigned or fails over")
	if storage := v.storage(); storage != nil {
		for _, w := range storage.Warnings {
			add(w.Kind == admin.Full || w.Kind == admin.Corrupt, bad, "etcd", w.Text)
			add(w.Kind != admin.Full && w.Kind != admin.Corrupt, warning, "etcd", w.Text)
		}
	}
	add(status.Restoring != "", warning, "Restoring", status.Restoring)
	add(status.Recovering, warning, "Recovering", "many workers vanished at once; their replicas are being made again a few at a time")
	add(status.Paused, warning, "Paused", "no voluntary move starts until 'coordctl resume'")
	for _, w := range status.Waiting {
		add(w.Set == "" && w.Job == "", warning, "Waiting", w.Reason)
	}
	for _, p := range status.Problems {
		add(true, warning, p.Key, p.Error)
	}
	return all
}

func (v *view) storage() *admin.Storage {
	if v.config.Storage == nil {
		return nil
	}
	return v.config.Storage()
}

func appendSet(all []concern, s *census.Set) []concern {
	status := cmp.Or(s.Status, &model.SetStatus{})
	switch down := s.ByHealth[census.Down]; {
	case down > 0 && status.Reason != "" && status.Unplaced+status.Parked > 0:
		return append(all, concern{bad, "set", s.Name, count(down, "partition") + " without a primary: " + status.Reason})
	case status.Failing+status.Stuck > 0:
		return append(all, concern{bad, "set", s.Name, status.Reason})
	case status.Reason != "" && (status.Unplaced > 0 || status.Settled):
		return append(all, concern{warning, "set", s.Name, status.Reason})
	default:
		return all
	}
}
