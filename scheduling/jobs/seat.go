package jobs

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/check"
	"github.com/coordinator/coordinator/scheduling/place"
)

const (
	// A task that runs for ever keeps so many others in memory.
	allocatedTogether = 32
	// refusalPause is how long a job is set aside after the checker has refused its placement.
	refusalPause = time.Minute
)

// seat has one job's placements checked, and grants them. It returns their tasks in order, or none.
func (b *Book) seat(j *job, placements []place.Placement, booked bool) []*task {
	tasks := b.propose(j, placements)
	due := func(group string) check.Due {
		return check.Due{Waiting: j.byName[group].wanted, Done: j.byName[group].draws}
	}
	replicas := b.fleet.Replicas
	if b.planning {
		replicas = func(worker string) model.Resources { return b.hosts[worker].aside } // they have moved by then
	}
	if err := b.checker.Admit(j.id, b.judged, due, replicas); err != nil {
		b.refuse(j, tasks, err)
		return nil
	}
	for _, t := range tasks {
		t.Booked = booked
		b.grant(t)
		if c := b.claimOn(t.seat.Pool()); c != nil && t.Lent == 0 && b.outlasts(t, c.job.status.Claim.Until) {
			c.stale = true
		}
	}
	for _, p := range placements {
		g := j.byName[p.Group.Name()]
		if g.wanted, j.wanted = g.wanted-len(p.Seats), j.wanted-len(p.Seats); g.wanted == 0 {
			g.since = time.Time{}
		}
	}
	j.rank()
	if !booked {
		j.placed.Share().Keep(true)
	}
	if j.placed.Promised() == 0 {
		b.timers.cancel(&j.lapse)
	}
	if j.staleWhy, j.releasedFor = true, ""; j.status.Repairing {
		j.setRepairing(false)
		b.demand(j) // it may have more to grow by
	}
	return tasks
}

// propose makes a task for each seat, gives it its devices, and lists it for the checker.
func (b *Book) propose(j *job, placements []place.Placement) (tasks []*task) {
	b.judged = b.judged[:0]
	for _, p := range placements {
		g := j.byName[p.Group.Name()]
		g.entries, tasks, b.judged = slices.Grow(g.entries, len(p.Seats)), slices.Grow(tasks, len(p.Seats)), slices.Grow(b.judged, len(p.Seats))
		for seats := range slices.Chunk(p.Seats, allocatedTogether) {
			fresh := make([]task, len(seats))
			for i, seat := range seats {
				t, h := &fresh[i], b.byID[seat.Worker]
				if t.group, t.seat = g, seat; seat.Lent {
					t.Lent = b.claimOn(seat.Pool()).mark()
				}
				t.Work, t.Slot, t.Devices = g.workFor(), int(seat.Slot), h.pickDevices(g.spec.Resources)
				b.account(h, t, +1)
				tasks, b.judged = append(tasks, t), append(b.judged, t.judgedOn(h))
			}
		}
	}
	return tasks
}

// grant begins an attempt at the group's next idle task.
func (b *Book) grant(t *task) {
	h := b.byID[t.seat.Worker]
	t.Index = t.group.nextIndex(h)
	t.Token, t.Attempt = b.token, t.group.entry(t.Index).attempts()+1
	b.install(t, h.grants.WithRoom(t.bytes(), pageBytes))
	b.dirtyPages.Add(t.page)
	if t.Gang {
		b.introduce(t, h.spec.Address)
	}
}

// refuse takes a placement back. Failing the cycle instead would let one user's job stop every set and job, again and again.
func (b *Book) refuse(j *job, tasks []*task, err error) {
	for _, t := range tasks {
		t.group.placed.Release(t.seat)
		b.account(b.byID[t.seat.Worker], t, -1)
	}
	b.result.Refused, j.refusal = append(b.result.Refused, err), err
	b.timers.cancel(&j.retrial)
	j.retrial = b.timers.set(b.now.Add(refusalPause), func() {
		j.refusal = nil
		b.touch(j)
	})
	b.demand(j)
	b.touch(j)
}
