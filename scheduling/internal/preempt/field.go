// Package preempt picks the tasks to stop so that others can start. It picks only together with a placement that
// package place has made, under every rule, in the room that they would leave, and has that room held.
package preempt

import (
	"slices"

	"github.com/coordinator/coordinator/fairshare"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A Victim is tasks that can only be stopped together: one, or all of a gang's.
type Victim struct {
	Tasks []place.Holding
	// Tier puts it after all of a lower one, however many of those are needed.
	Tier int

	position int
	lifted   bool
	losses   []fairshare.Loss
}

// Position is the victim's in the list that its Field was made of.
func (v *Victim) Position() int { return v.position }

// Share is the record of its job.
func (v *Victim) Share() *fairshare.Job { return v.Tasks[0].Group.Job().Share() }

// Losses is what it takes of each pool.
func (v *Victim) Losses() []fairshare.Loss {
	if v.losses != nil {
		return v.losses
	} else if seat := v.Tasks[0].Seat; len(v.Tasks) == 1 {
		v.losses = []fairshare.Loss{{Pool: seat.Pool(), Size: seat.Size()}}
		return v.losses
	}
	byPool := map[string]model.Resources{}
	for _, t := range v.Tasks {
		if byPool[t.Seat.Pool()] == nil {
			byPool[t.Seat.Pool()] = model.Resources{}
		}
		byPool[t.Seat.Pool()].Add(t.Seat.Size().Resources(), 1)
	}
	for pool, taken := range byPool {
		v.losses = append(v.losses, fairshare.Loss{Pool: pool, Size: taken.Size()})
	}
	return v.losses
}

// A part is those of a victim's tasks that are on one worker.
type part struct {
	victim *Victim
	tasks  []place.Holding
	// These are for the group of the market that has a copy.
	worth, bulk float64
}

// A Field is the tasks that might be stopped. Those that it has picked stay lifted until it is closed.
type Field struct {
	// Work counts what it has done, in tasks looked at.
	Work int

	victims []*Victim
	parts   map[place.Worker][]part
	reaches map[fairshare.Reach][]*Victim
	byQueue bool // reaches has that of every queue
	epoch   int  // rises whenever offers may have been spoiled
}

// NewField takes victims by tier, and then the youngest first.
func NewField(victims []*Victim) *Field {
	f := &Field{victims: victims, parts: map[place.Worker][]part{}, reaches: map[fairshare.Reach][]*Victim{}}
	for i, v := range victims {
		v.position, f.Work = i, f.Work+len(v.Tasks)
		for k, t := range v.Tasks {
			parts := f.parts[t.Seat.Worker]
			if last := len(parts) - 1; last >= 0 && parts[last].victim == v {
				parts[last].tasks = append(parts[last].tasks, t)
			} else {
				f.parts[t.Seat.Worker] = append(parts, part{victim: v, tasks: slices.Clip(v.Tasks[k : k+1])})
			}
		}
	}
	return f
}

// Victims are those that it was made of.
func (f *Field) Victims() []*Victim { return f.victims }

func (f *Field) restore(v *Victim) {
	if v.lifted {
		v.lifted = false
		f.restoreTasks(v.Tasks)
	}
}

// Spare restores some that it has picked, whose seats have been given up.
func (f *Field) Spare(victims []*Victim) {
	for _, v := range victims {
		f.restore(v)
	}
}

// Close restores all.
func (f *Field) Close() { f.Spare(f.victims) }

func (f *Field) lift(v *Victim) {
	v.lifted = true
	f.liftTasks(v.Tasks)
}

func (f *Field) liftTasks(tasks []place.Holding) {
	for _, t := range tasks {
		t.Group.Lift(t.Seat)
	}
	f.Work += len(tasks)
}

func (f *Field) restoreTasks(tasks []place.Holding) {
	for _, t := range tasks {
		t.Group.Restore(t.Seat)
	}
}
