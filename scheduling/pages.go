package scheduling

import (
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
	"github.com/coordinator/coordinator/scheduling/internal/paging"
)

// A page is filled to about this many bytes if no two of its grants share their terms.
// Smaller pages make one change cheaper, and larger ones a cold start.
const (
	pageBytes  = 16 << 10
	grantBytes = 120 // besides its names
)

type page = paging.Page[*worker, *partition]

// grantBytes leaves out params, which may change in place, and have a limit that allows for a full page.
func (part *partition) grantBytes() int { return grantBytes + len(part.set.name) + len(part.name) }

// pageOf gives the page that a copy is granted on.
func (p *Planner) pageOf(c *handoff.Copy) *page { return p.byID[c.Worker].grants.Pages[c.Page] }

// repage puts a partition's new grants on pages, takes off those that are gone, and marks what changed.
// A grant that follows another on the same worker takes its page, so that no write can leave both.
func (p *Planner) repage(part *partition, before []handoff.Copy) {
	for i := range before {
		was := &before[i]
		pg := p.pageOf(was)
		now := handoff.On(part.copies, was.Worker)
		if now == nil {
			pg.Remove(part, part.grantBytes())
		} else {
			now.Page = was.Page
		}
		if now == nil || now.Set != was.Set {
			p.free(pg.Owner)
		}
		if now == nil || now.Grant != was.Grant {
			p.dirtyPages.Add(pg)
		}
		if was.MovingTo != balance.Nobody && (now == nil || now.MovingTo != was.MovingTo) {
			p.free(p.byID[was.MovingTo])
		}
	}
	p.recordHolders(part)
	for i := range part.copies {
		if c := &part.copies[i]; c.Page == handoff.NoPage {
			pg := p.byID[c.Worker].grants.WithRoom(part.grantBytes(), pageBytes)
			if pg.Items == nil {
				pg.Items = make([]*partition, 0, min(part.set.target.Holds(c.Worker), pageBytes/grantBytes))
			}
			pg.Add(part, part.grantBytes())
			c.Page = pg.Number
			p.dirtyPages.Add(pg)
		}
	}
}

// flushGrants returns the pages that changed. Where a worker has been replaced, the new one's page comes later.
func (p *Planner) flushGrants(token model.Token) Grants {
	pages := p.dirtyPages.Take()
	if len(pages) > 0 {
		p.token = token
	}
	return Grants{Token: p.token, Pages: func(yield func(model.Page) bool) {
		var grants []model.Grant
		for _, pg := range pages {
			w := pg.Owner
			grants = grants[:0]
			for _, part := range pg.Items {
				grants = append(grants, p.grant(part, handoff.On(part.copies, w.id)))
			}
			if !yield(model.Page{PageID: model.PageID{Worker: w.Name, Number: int(pg.Number)}, Incarnation: w.incarnation, Token: token, Grants: grants}) {
				return
			}
		}
	}}
}

func (p *Planner) grant(part *partition, c *handoff.Copy) model.Grant {
	grant := model.Grant{
		Terms:     model.Terms{Set: part.set.name, SetIncarnation: c.Set, Replica: int(c.Replica), Role: c.Role(), Token: c.Token},
		Partition: part.name, Demoted: c.Demoted, Withdrawn: c.Withdrawn, Deleted: c.Deleted, MovingTo: p.workerName(c.MovingTo),
		Parked: c.Parked, Voluntary: c.Voluntary, KeepServing: c.KeepServing, Params: c.Params,
	}
	if c.Origin != nil {
		grant.Origin = *c.Origin
	}
	return grant
}

// Rewrite makes the next cycle return a page even if it has not changed. Its worker then reports again.
func (p *Planner) Rewrite(id model.PageID) {
	if pg := p.findPage(id); pg != nil {
		p.dirtyPages.Add(pg)
	}
}

// findPage returns nil unless a live worker has the page.
func (p *Planner) findPage(id model.PageID) *page {
	if w := p.workers[id.Worker]; w != nil && !w.gone {
		return w.grants.Find(id.Number)
	}
	return nil
}
