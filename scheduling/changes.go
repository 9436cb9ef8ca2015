package scheduling

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// Changes sum up how a plan differs from what runs now. A move or a stop that has begun is not among them.
type Changes struct {
	// Without names the workers that were taken to be lost.
	Without []string `json:"without"`
	ReplicaChanges
	Tasks model.Change `json:"tasks"`
	// Preempted counts the tasks, among those that would stop or move, whose room another job would take.
	Preempted int `json:"preempted"`
	// AtRisk has, as user/name, the reservations that are booked now, and would be booked at other times or dropped.
	AtRisk []string `json:"atRisk"`
}

// ReplicaChanges are those to one set, or to all.
type ReplicaChanges struct {
	Replicas  model.Change `json:"replicas"`
	Primaries model.Change `json:"primaries"`
	// Wiped counts the partitions that would lose all their replicas at once, and so any state that only those have.
	Wiped int `json:"wiped"`
}

func (c *ReplicaChanges) add(other ReplicaChanges) {
	c.Replicas.Add(other.Replicas)
	c.Primaries.Add(other.Primaries)
	c.Wiped += other.Wiped
}

// A baseline is what ran before a plan began, where the planner does not keep that.
type baseline struct {
	tasks    map[model.TaskID]string // their workers
	verdicts []model.Verdict
	// copies are of the partitions that have lost a worker.
	copies map[*partition][]handoff.Copy
}

func (p *Planner) baselineOf(running []model.Assignment) *baseline {
	b := &baseline{tasks: map[model.TaskID]string{}, verdicts: p.reservations.Verdicts(), copies: map[*partition][]handoff.Copy{}}
	for _, a := range running {
		if a.Task != nil && a.State != model.Stopping {
			b.tasks[a.TaskID()] = a.Worker
		}
	}
	return b
}

func (b *baseline) keepCopies(lost *worker) {
	for part := range lost.partitions() {
		if b.copies[part] == nil {
			b.copies[part] = slices.Clone(part.copies)
		}
	}
}

func (b *baseline) copiesOf(part *partition) []handoff.Copy {
	if copies, kept := b.copies[part]; kept {
		return copies
	}
	return part.copies
}

// compare counts what it takes to bring a partition from some copies to its target.
func (p *Planner) compare(copies []handoff.Copy, target *handoff.Target) (changes ReplicaChanges) {
	r := &changes.Replicas
	starts, sources, stops, survivors, casualties := 0, 0, 0, 0, 0
	for _, w := range target.Seats {
		if w == balance.Nobody {
			r.Unplaced++
		} else if c := handoff.On(copies, w); c == nil {
			starts++
		} else if c.Active() && c.Params != target.Params {
			r.Restart++
		}
	}
	kept := r.Unplaced // by draining workers, for want of another
	for i := range copies {
		c, w := &copies[i], p.byID[copies[i].Worker]
		survivors, casualties = survivors+int(one(c.Active() && !w.gone)), casualties+int(one(c.Active() && w.gone))
		if c.Set != target.Set || slices.Contains(target.Seats, c.Worker) {
			continue
		}
		switch sources++; {
		case !c.Active() || handoff.On(copies, c.MovingTo) != nil:
		case kept > 0 && w.Draining && !w.Leaving && !w.gone:
			kept--
		default:
			stops++
		}
	}
	r.Move = min(starts, sources)
	r.Start, r.Stop = starts-r.Move, max(0, stops-r.Move)
	changes.Wiped = int(one(casualties > 0 && survivors == 0 && len(target.Seats) > 0))
	changes.Primaries = comparePrimaries(handoff.Primary(copies), target, kept < r.Unplaced)
	return changes
}

func comparePrimaries(primary *handoff.Copy, target *handoff.Target, kept bool) (change model.Change) {
	switch {
	case target.Primary == balance.Nobody:
		change.Stop, change.Unplaced = int(one(primary != nil && !kept)), int(one(len(target.Seats) > 0))
	case primary == nil:
		change.Start = 1
	case primary.Worker != target.Primary:
		change.Move = 1
	}
	return change
}

// compareTasks enters in a plan how its tasks differ from those that ran. It uses the baseline's up.
func (b *baseline) compareTasks(plan *Plan, tasks []model.Assignment) {
	byJob := map[model.JobID]*model.Change{}
	for i := range plan.Jobs {
		j := &plan.Jobs[i]
		j.Tasks.Unplaced, byJob[model.JobID{User: j.User, Name: j.Name}] = j.Waiting, &j.Tasks
	}
	for _, a := range tasks {
		id := a.TaskID()
		if worker, ran := b.tasks[id]; !ran {
			byJob[id.JobID].Start++
		} else if delete(b.tasks, id); worker != a.Worker {
			byJob[id.JobID].Move++
		}
	}
	for id := range b.tasks {
		if change := byJob[id.JobID]; change != nil {
			change.Stop++
		} else {
			plan.Changes.Tasks.Stop++ // its job would have ended
		}
	}
	for _, j := range plan.Jobs {
		plan.Changes.Tasks.Add(j.Tasks)
		plan.Changes.Preempted += j.Preempted
	}
}

// atRisk names the reservations, other than some that were changed on purpose, that would not keep a booking which has yet to end.
func (b *baseline) atRisk(verdicts []model.Verdict, changed []model.Reservation, now time.Time) []string {
	type slot struct {
		of         model.ReservationID
		stage      int
		start, end int64
	}
	booked, exempt := map[slot]int{}, map[model.ReservationID]bool{}
	for _, r := range changed {
		exempt[r.ID()] = true
	}
	for _, v := range verdicts {
		for _, k := range v.Bookings {
			booked[slot{v.ID(), k.Stage, k.Start.UnixNano(), k.End.UnixNano()}] += k.Count
		}
	}
	names := []string{}
	for _, v := range b.verdicts {
		lost := func(k model.Booking) bool {
			s := slot{v.ID(), k.Stage, k.Start.UnixNano(), k.End.UnixNano()}
			booked[s] -= k.Count
			return booked[s] < 0 && k.End.After(now)
		}
		if !exempt[v.ID()] && slices.ContainsFunc(v.Bookings, lost) {
			names = append(names, v.ID().String())
		}
	}
	return names
}
