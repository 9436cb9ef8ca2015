package router

import (
	"slices"
	"sync"

	"github.com/coordinator/coordinator/model"
)

// A route never changes once it is in the table.
type route struct {
	partition string
	// If there is a token, the first of the replicas is primary.
	token    model.Token
	replicas []model.Endpoint
}

// A table has one writer and any number of readers.
type table struct {
	// byPartition holds pointers into pages. A sync.Map is a trie that is read with atomic loads alone.
	byPartition sync.Map
	pages       map[int][]route
	replaced    [][]route
}

func newTable() *table {
	t := &table{pages: map[int][]route{}}
	t.byPartition.Clear() // the first use takes a lock, so it must not be a lookup
	return t
}

// get returns an empty route for a partition that has none.
func (t *table) get(partition string) route {
	if found, ok := t.byPartition.Load(partition); ok {
		return *found.(*route)
	}
	return route{}
}

// put replaces a page. A partition that two pages list follows the one that was put later,
// whatever then becomes of the other.
func (t *table) put(number int, listed []model.Route) {
	t.replaced = append(t.replaced, t.pages[number])
	page := pack(listed)
	for i := range page {
		t.byPartition.Store(page[i].partition, &page[i])
	}
	if t.pages[number] = page; len(page) == 0 {
		delete(t.pages, number)
	}
}

// prune removes the routes of replaced pages that no page has taken over. It is a step of its own
// so that readers do not miss a partition that went from one page to another.
func (t *table) prune() {
	for _, page := range t.replaced {
		for i := range page {
			t.byPartition.CompareAndDelete(page[i].partition, &page[i])
		}
	}
	t.replaced = nil
}

func pack(listed []model.Route) []route {
	page := make([]route, len(listed))
	for i, r := range listed {
		var primary []model.Endpoint
		if r.Token != 0 {
			primary = []model.Endpoint{r.Primary}
		}
		// With no spare capacity, a caller that appends gets a copy.
		page[i] = route{r.Partition, r.Token, slices.Clip(slices.Concat(primary, r.Standbys))}
	}
	return page
}
