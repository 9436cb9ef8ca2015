package worker

import (
	"github.com/coordinator/coordinator/internal/bell"
	"github.com/coordinator/coordinator/model"
)

// A page is the slots or the tasks of one page of grants, which one report answers.
type page[Member comparable] struct {
	number int
	seen   model.Token // 0 once the page has been deleted
	// members are in the order of their grants. Some may have been released, or put on another page, since.
	members []Member
	dirty   bool
}

// A book is one incarnation's pages of replicas, or of tasks.
type book[Member comparable] struct {
	pages   map[int]*page[Member]
	dirty   []*page[Member]
	touched bell.Bell
	applied int // counts the revisions that it has taken in
}

func newBook[Member comparable](touched bell.Bell) book[Member] {
	return book[Member]{pages: map[int]*page[Member]{}, touched: touched}
}

// turnTo empties a page that has been written again, and returns the members that it had.
func (b *book[Member]) turnTo(number int, token model.Token, size int) (pg *page[Member], former []Member) {
	if pg = b.pages[number]; pg == nil {
		pg = &page[Member]{number: number}
		b.pages[number] = pg
	}
	former, pg.seen, pg.members = pg.members, token, make([]Member, 0, size)
	b.touch(pg)
	return pg, former
}

// place adds a member to a page, and notes that where the member keeps its page.
func (b *book[Member]) place(m Member, at **page[Member], pg *page[Member]) {
	if *at != nil && *at != pg {
		b.touch(*at)
	}
	*at, pg.members = pg, append(pg.members, m)
}

func (b *book[Member]) touch(pg *page[Member]) {
	if !pg.dirty {
		pg.dirty, b.dirty = true, append(b.dirty, pg)
		b.touched.Ring()
	}
}

// takeDirty visits the pages whose reports have changed, or all of them.
func (b *book[Member]) takeDirty(all bool, visit func(*page[Member])) {
	if all {
		for _, pg := range b.pages {
			b.touch(pg)
		}
	}
	for _, pg := range b.dirty {
		pg.dirty = false
		visit(pg)
	}
	b.dirty = b.dirty[:0]
}
