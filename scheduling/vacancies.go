package scheduling

import (
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A vacancy is the place of a replica that has gone, until another has taken it. It is kept only to say why that one came.
type vacancy struct {
	why     prompt // may be empty
	from    string
	replica int32
	// seat and role say what is yet to be taken.
	seat, role bool
	next       *vacancy
}

// vacate leaves out what a replica on another worker has taken already.
func (part *partition) vacate(v vacancy, from balance.Worker) {
	for i := range part.copies {
		if c := &part.copies[i]; c.Worker != from && c.Active() {
			v.seat, v.role = v.seat && c.Replica != v.replica, v.role && !c.Primary && !c.Demoted
		}
	}
	if v.seat || v.role {
		v.next = part.vacancies
		part.vacancies = new(v)
	}
}

// vacateCopy is for one that is being dropped or, if it keeps its seat, parked.
func (p *Planner) vacateCopy(part *partition, c *handoff.Copy, keepsSeat bool) {
	if !c.Deleted && c.Set == part.set.incarnation {
		part.vacate(vacancy{
			why: p.whyFrom(part, c), from: p.byID[c.Worker].Name, replica: c.Replica, seat: !keepsSeat, role: c.Primary || c.Demoted,
		}, c.Worker)
	}
}

// vacatePage is for the grants of an incarnation that went while there was no leader.
func (p *Planner) vacatePage(stored model.Page, keepsSeats bool) {
	for _, g := range stored.Grants {
		if part := p.find(g.ID()); part != nil && !g.Deleted && g.SetIncarnation == part.set.incarnation {
			why := prompt{model.CauseWorkerLost, stored.Worker}
			if g.Withdrawn != 0 {
				why.cause = model.CauseWorkerLeft
			}
			part.vacate(vacancy{why: why, from: stored.Worker, replica: int32(g.Replica), seat: !keepsSeats, role: g.Role == model.Primary}, balance.Nobody)
		}
	}
}

func (part *partition) takeSeat(replica int32) *vacancy {
	return part.fill(func(v *vacancy) (taken bool) {
		taken = v.seat && v.replica == replica
		v.seat = v.seat && !taken
		return taken
	})
}

func (part *partition) takeRole() *vacancy {
	return part.fill(func(v *vacancy) (taken bool) {
		taken, v.role = v.role, false
		return taken
	})
}

// closeSeats forgets the places beyond so many, which the spec no longer asks for.
func (part *partition) closeSeats(seats int) {
	part.fill(func(v *vacancy) bool {
		v.seat = v.seat && int(v.replica) < seats
		return false
	})
}

// fill returns the newest vacancy that take takes from, or nil. It forgets those of which nothing is left.
func (part *partition) fill(take func(*vacancy) bool) (newest *vacancy) {
	for link := &part.vacancies; *link != nil; {
		v := *link
		if take(v) && newest == nil {
			newest = v
		}
		if v.seat || v.role {
			link = &v.next
		} else {
			*link = v.next
		}
	}
	return newest
}
