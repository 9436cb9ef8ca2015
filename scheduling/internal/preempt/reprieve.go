package preempt

import (
	"slices"

	"github.com/coordinator/coordinator/scheduling/place"
)

// Reprieve follows the last hearing. It takes out of the awards every victim that later ones have made needless.
func (f *Field) Reprieve(awards []*Award) {
	var trials, remote []*place.Trial
	var victims []*Victim
	opened, on := map[*place.Job]bool{}, map[place.Worker][]*place.Trial{}
	enrol := func(t *place.Trial) {
		for _, w := range t.Workers() {
			if !slices.Contains(on[w], t) {
				on[w] = append(on[w], t)
			}
		}
	}
	for _, a := range awards {
		if victims = append(victims, a.Victims...); !opened[a.Job] && len(awards) > 1 {
			t := a.Job.Reopen()
			if opened[a.Job], trials = true, append(trials, t); !t.IsLocal() {
				remote = append(remote, t)
			}
			enrol(t)
		}
	}
	f.reprieve(victims, func(v *Victim) bool {
		affected := slices.Clone(remote)
		for _, task := range v.Tasks {
			affected = append(affected, on[task.Seat.Worker]...)
		}
		f.Work += len(affected)
		return len(trials) > 0 && !slices.ContainsFunc(affected, func(t *place.Trial) bool {
			made := t.MakeWay(v.Tasks)
			if made {
				enrol(t)
			}
			return !made
		})
	})
	for _, t := range trials {
		t.Promise()
	}
	for _, a := range awards {
		a.Victims = slices.DeleteFunc(a.Victims, func(v *Victim) bool { return !v.lifted })
	}
}

// reprieve puts back each victim that way can be made for, those that are least to be stopped first. It returns the others.
func (f *Field) reprieve(victims []*Victim, makeWay func(*Victim) bool) []*Victim {
	slices.SortFunc(victims, func(a, b *Victim) int { return b.position - a.position })
	return slices.DeleteFunc(victims, func(v *Victim) bool {
		if f.restore(v); !makeWay(v) {
			f.lift(v)
		}
		return !v.lifted
	})
}
