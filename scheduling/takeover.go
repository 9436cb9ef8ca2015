package scheduling

import (
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// Restore takes in a page that an earlier leader wrote, once sets and workers have been put.
// It reports false if the page's worker has gone.
func (p *Planner) Restore(stored model.Page) bool {
	p.RaiseToken(stored.Token)
	if !p.HasWorker(stored.Worker, stored.Incarnation) {
		return false
	}
	w := p.workers[stored.Worker]
	pg := w.page(stored.Number)
	for _, g := range stored.Grants {
		p.RaiseToken(g.Token)
		s := p.set(g.Set)
		p.makeStale(s)
		part := s.partition(g.Partition)
		if handoff.On(part.copies, w.id) != nil {
			continue
		}
		grant := handoff.Grant{
			Set: g.SetIncarnation, Token: g.Token, Withdrawn: g.Withdrawn, Replica: int32(g.Replica),
			MovingTo: balance.Nobody, Primary: g.Role == model.Primary, Demoted: g.Demoted, Deleted: g.Deleted,
		}
		if successor := p.workers[g.MovingTo]; successor != nil {
			grant.MovingTo = successor.id
		} else if g.MovingTo != "" {
			p.touchPage(pg)
		}
		part.copies = append(part.copies, handoff.Copy{Grant: grant, Sighting: handoff.Sighting{Unknown: true}, Worker: w.id, Page: pg.number})
		pg.add(part)
		p.touch(part)
	}
	return true
}

// Resume ends the taking over of a running cluster. Its workers are not a burst of joins,
// and those whose reports are missing are asked for them.
func (p *Planner) Resume() {
	p.admitAll()
	p.joins.arrived = false
	for _, part := range p.dirty {
		for _, c := range part.copies {
			if c.Unknown {
				p.touchPage(p.byID[c.Worker].pages[c.Page])
			}
		}
	}
}
