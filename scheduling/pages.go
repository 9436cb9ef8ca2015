package scheduling

import (
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A page is filled to about this many bytes if no two of its grants share their terms.
// Smaller pages make one change cheaper, and larger ones a cold start.
const (
	pageBytes  = 32 << 10
	grantBytes = 120 // besides its names
)

type page struct {
	worker     *worker
	number     int32
	partitions []*partition
	bytes      int
	dirty      bool
}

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
		if now == nil || now.Grant != was.Grant {
			p.touchPage(pg)
		}
	}
	for i := range part.copies {
		if c := &part.copies[i]; c.Page == handoff.NoPage {
			pg := p.byID[c.Worker].pageWithRoom(part.grantBytes())
			pg.add(part)
			c.Page = pg.number
			p.touchPage(pg)
		}
	}
}

// flushGrants returns the pages that changed. Where a worker has been replaced, the new one's page comes later.
func (p *Planner) flushGrants(token model.Token) Grants {
	pages := make([]model.Page, len(p.dirtyPages))
	for i, pg := range take(&p.dirtyPages) {
		w := pg.worker
		pg.dirty = false
		pages[i] = model.Page{
			PageID: model.PageID{Worker: w.Name, Number: int(pg.number)}, Incarnation: w.incarnation, Token: token,
			Grants: make([]model.Grant, len(pg.partitions)),
		}
		for j, part := range pg.partitions {
			pages[i].Grants[j] = p.grant(part, handoff.On(part.copies, w.id))
		}
	}
	if len(pages) > 0 {
		p.token = token
	}
	return Grants{Token: p.token, Pages: pages}
}

func (p *Planner) grant(part *partition, c *handoff.Copy) model.Grant {
	return model.Grant{
		Terms:     model.Terms{Set: part.set.name, SetIncarnation: c.Set, Replica: int(c.Replica), Role: c.Role(), Token: c.Token},
		Partition: part.name, Demoted: c.Demoted, Withdrawn: c.Withdrawn, Deleted: c.Deleted, MovingTo: p.workerName(c.MovingTo),
	}
}

// Rewrite makes the next cycle return a page even if it has not changed. Its worker then reports again.
func (p *Planner) Rewrite(id model.PageID) {
	if w := p.workers[id.Worker]; w != nil && id.Number < len(w.pages) {
		p.touchPage(w.pages[id.Number])
	}
}

// Observe takes in a worker's report. One from another incarnation is ignored.
func (p *Planner) Observe(report model.Report) {
	w := p.workers[report.Worker]
	if !p.HasWorker(report.Worker, report.Incarnation) || report.Number >= len(w.pages) {
		return
	}
	holdings := report.ByPartition()
	for _, part := range w.pages[report.Number].partitions {
		c := handoff.On(part.copies, w.id)
		was := c.Sighting
		c.Observe(holdings[model.PartitionID{Set: part.set.name, Partition: part.name}], report.Seen)
		if c.Sighting != was {
			part.retally(false)
			part.set.keepRoles()
			p.touch(part)
		}
	}
}
