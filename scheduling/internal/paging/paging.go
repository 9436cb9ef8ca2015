// Package paging keeps items on numbered pages, so that a change to one item rewrites only a little.
// The planner pages replicas' grants, tasks' grants and routes.
package paging

import (
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
)

// A Book is one owner's pages.
type Book[Owner, Item comparable] struct {
	Owner Owner
	// Pages has every page up to the highest, by number.
	Pages         []*Page[Owner, Item]
	firstWithRoom int // earlier pages are full
}

// A Page lists its items in the order in which they were added. Their sizes are in any unit.
type Page[Owner, Item comparable] struct {
	Owner  Owner
	Items  []Item
	Number int32

	changed bool
	size    int
	book    *Book[Owner, Item]
}

// Page gives one by its number, and makes it if need be.
func (b *Book[Owner, Item]) Page(number int) *Page[Owner, Item] {
	for len(b.Pages) <= number {
		b.Pages = append(b.Pages, &Page[Owner, Item]{Owner: b.Owner, Number: int32(len(b.Pages)), book: b})
	}
	return b.Pages[number]
}

// Find returns nil for a page that has not been made.
func (b *Book[Owner, Item]) Find(number int) *Page[Owner, Item] {
	if number >= len(b.Pages) {
		return nil
	}
	return b.Pages[number]
}

// WithRoom finds a page that an item fits on, or else an empty one. It passes over a page that was once too full until something leaves it.
func (b *Book[Owner, Item]) WithRoom(size, limit int) *Page[Owner, Item] {
	for ; ; b.firstWithRoom++ {
		if pg := b.Page(b.firstWithRoom); pg.size == 0 || pg.size+size <= limit {
			return pg
		}
	}
}

// Add puts an item on the page, whether or not it has room.
func (pg *Page[Owner, Item]) Add(item Item, size int) {
	pg.Items, pg.size = append(pg.Items, item), pg.size+size
}

// Remove undoes Add.
func (pg *Page[Owner, Item]) Remove(item Item, size int) {
	at := slices.Index(pg.Items, item)
	pg.Items = slices.Delete(pg.Items, at, at+1)
	pg.Vacate(size)
}

// Vacate frees an item's room, and leaves it to the caller to take it out of Items.
func (pg *Page[Owner, Item]) Vacate(size int) {
	pg.size -= size
	pg.book.firstWithRoom = min(pg.book.firstWithRoom, int(pg.Number))
}

// Clear empties the page, and returns what was on it.
func (pg *Page[Owner, Item]) Clear() []Item {
	pg.Vacate(pg.size)
	return lists.Take(&pg.Items)
}

// IsVacant reports whether all of the page's room is free.
func (pg *Page[Owner, Item]) IsVacant() bool { return pg.size == 0 }

// Changed reports whether the page is among some Changes.
func (pg *Page[Owner, Item]) Changed() bool { return pg.changed }

// Changes are the pages that are to be written, each once.
type Changes[Owner, Item comparable] []*Page[Owner, Item]

// Add notes a page.
func (c *Changes[Owner, Item]) Add(pg *Page[Owner, Item]) {
	if !pg.changed {
		pg.changed, *c = true, append(*c, pg)
	}
}

// Remove undoes Add.
func (c *Changes[Owner, Item]) Remove(pg *Page[Owner, Item]) {
	if pg.changed {
		pg.changed, *c = false, slices.DeleteFunc(*c, func(other *Page[Owner, Item]) bool { return other == pg })
	}
}

// Take returns the pages in the order in which they were first noted, and forgets them.
func (c *Changes[Owner, Item]) Take() []*Page[Owner, Item] {
	pages := *c
	for _, pg := range pages {
		pg.changed = false
	}
	*c = nil
	return pages
}
