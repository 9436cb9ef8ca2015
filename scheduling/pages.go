package scheduling

import (
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A page is filled to about this many bytes if no two of its grants share their terms.
// Smaller pages make one change cheaper, and larger ones a cold start.
const (
	pageBytes  = 16 << 10
	grantBytes = 120 // besides its names
)

type page struct {
	worker     *worker
	number     int32
	partitions []*partition
	bytes      int
	dirty      bool
}

// grantBytes leaves out params, which may change in place, and have a limit that allows for a full page.
func (part *partition) grantBytes() int { return grantBytes + len(part.set.name) + len(part.name) }

func (w *worker) page(number int) *page {
	for len(w.pages) <= number {
		w.pages = append(w.pages, &page{worker: w, number: int32(len(w.pages))})
	}
	return w.pages[number]
}

// pageWithRoom finds the first page that a grant fits on.
func (w *worker) pageWithRoom(bytes int) *page {
	for w.page(w.firstWithRoom).bytes+bytes > pageBytes {
		w.firstWithRoom++
	}
	return w.pages[w.firstWithRoom]
}

func (pg *page) add(part *partition) {
	pg.partitions = append(pg.partitions, part)
	pg.bytes += part.grantBytes()
}

// filter takes partitions off the page unless they are kept.
func (pg *page) filter(keep func(*partition) bool) {
	pg.partitions = slices.DeleteFunc(pg.partitions, func(part *partition) bool { return !keep(part) })
	pg.bytes, pg.worker.firstWithRoom = 0, 0
	for _, part := range pg.partitions {
		pg.bytes += part.grantBytes()
	}
}

func (pg *page) remove(part *partition) {
	at := slices.Index(pg.partitions, part)
	pg.partitions = slices.Delete(pg.partitions, at, at+1)
	pg.bytes -= part.grantBytes()
	pg.worker.firstWithRoom = min(pg.worker.firstWithRoom, int(pg.number))
}

func (p *Planner) touchPage(pg *page) {
	if !pg.dirty {
		pg.dirty = true
		p.dirtyPages = append(p.dirtyPages, pg)
	}
}

// repage puts a partition's new grants on pages, takes off those that are gone, and marks what changed.
// A grant that follows another on the same worker takes its page, so that no write can leave both.
func (p *Planner) repage(part *partition, before []handoff.Copy) {
	for i := range before {
		was := &before[i]
		pg := p.byID[was.Worker].pages[was.Page]
		now := handoff.On(part.copies, was.Worker)
		if now == nil {
			pg.remove(part)
		} else {
			now.Page = was.Page
		}
		if now == nil || now.Set != was.Set {
			p.free(pg.worker)
		}
		if now == nil || now.Grant != was.Grant {
			p.touchPage(pg)
		}
		if was.MovingTo != balance.Nobody && (now == nil || now.MovingTo != was.MovingTo) {
			p.free(p.byID[was.MovingTo])
		}
	}
	p.recordHolders(part)
	for i := range part.copies {
		if c := &part.copies[i]; c.Page == handoff.NoPage {
			pg := p.byID[c.Worker].pageWithRoom(part.grantBytes())
			if pg.partitions == nil {
				pg.partitions = make([]*partition, 0, min(part.set.target.Holds(c.Worker), pageBytes/grantBytes))
			}
			pg.add(part)
			c.Page = pg.number
			p.touchPage(pg)
		}
	}
}

// flushGrants returns the pages that changed. Where a worker has been replaced, the new one's page comes later.
func (p *Planner) flushGrants(token model.Token) Grants {
	pages := lists.Take(&p.dirtyPages)
	for _, pg := range pages {
		pg.dirty, p.token = false, token
	}
	return Grants{Token: p.token, Pages: func(yield func(model.Page) bool) {
		var grants []model.Grant
		for _, pg := range pages {
			w := pg.worker
			grants = grants[:0]
			for _, part := range pg.partitions {
				grants = append(grants, p.grant(part, handoff.On(part.copies, w.id)))
			}
			if !yield(model.Page{PageID: model.PageID{Worker: w.Name, Number: int(pg.number)}, Incarnation: w.incarnation, Token: token, Grants: grants}) {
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
		p.touchPage(pg)
	}
}

// findPage returns nil unless a live worker has the page.
func (p *Planner) findPage(id model.PageID) *page {
	if w := p.workers[id.Worker]; w != nil && !w.gone && id.Number < len(w.pages) {
		return w.pages[id.Number]
	}
	return nil
}
