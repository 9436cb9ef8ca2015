package records

import "github.com/coordinator/coordinator/model"

// Pages list partitions and tasks in groups that share everything else, which most do.

// Up to this many groups, comparing with each is quicker than hashing.
const fewGroups = 8

// A grouping sorts items into groups of equal ones, in the order in which they first appear.
type grouping[Item comparable] struct {
	shared []Item
	sizes  []int
	index  map[Item]int // of the groups after the first few
	// groupOf has an entry for each item.
	groupOf []int32
}

// groupBy sorts so many items into groups by what share fills in of each.
func groupBy[Item comparable](items int, share func(item int, shared *Item)) *grouping[Item] {
	g, shared := &grouping[Item]{groupOf: make([]int32, 0, items)}, new(Item)
	for item := range items {
		share(item, shared)
		at := g.find(shared)
		if at == len(g.shared) {
			g.shared, g.sizes = append(g.shared, *shared), append(g.sizes, 0)
		}
		g.sizes[at]++
		g.groupOf = append(g.groupOf, int32(at))
	}
	return g
}

// layOut makes a page's list of groups, each from what it shares and the names of its items.
func layOut[Item comparable, Name string | int, Group any](g *grouping[Item], nameOf func(item int) Name, group func(Item, []Name) Group) []Group {
	groups := make([]Group, len(g.shared))
	for at, names := range column(g, nameOf) {
		groups[at] = group(g.shared[at], names)
	}
	return groups
}

// find gives the number of an item's group, or the next number if it has none.
func (g *grouping[Item]) find(item *Item) int {
	if n := len(g.groupOf); n > 0 && g.shared[g.groupOf[n-1]] == *item {
		return int(g.groupOf[n-1])
	}
	for at := range min(len(g.shared), fewGroups) {
		if g.shared[at] == *item {
			return at
		}
	}
	if len(g.shared) < fewGroups {
		return len(g.shared)
	}
	at, found := g.index[*item]
	if !found {
		if g.index == nil {
			g.index = map[Item]int{}
		}
		at = len(g.shared)
		g.index[*item] = at
	}
	return at
}

// column lists one value of each item, by group. The lists share one allocation.
func column[Item comparable, Value string | float64 | int | model.Devices](g *grouping[Item], valueOf func(item int) Value) [][]Value {
	free, lists := make([]Value, len(g.groupOf)), make([][]Value, len(g.sizes))
	for at, size := range g.sizes {
		lists[at], free = free[:0:size], free[size:]
	}
	for item, at := range g.groupOf {
		lists[at] = append(lists[at], valueOf(item))
	}
	return lists
}
