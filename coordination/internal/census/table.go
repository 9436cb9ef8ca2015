package census

import (
	"maps"
	"slices"
)

// A Table has the objects of one kind. It sorts only those that are new since it was last listed.
type Table[ID comparable, T any] struct {
	byID    map[ID]*T
	compare func(x, y *T) int
	sorted  []*T
	// changes has true for what is to be added to the sorted list, and false for what is to leave it.
	changes map[*T]bool
}

func newTable[ID comparable, T any](compare func(x, y *T) int) Table[ID, T] {
	return Table[ID, T]{byID: map[ID]*T{}, compare: compare, changes: map[*T]bool{}}
}

// Get returns nil if there is no such object.
func (t *Table[ID, T]) Get(id ID) *T { return t.byID[id] }

// Len is the number of objects.
func (t *Table[ID, T]) Len() int { return len(t.byID) }

// All lists the objects in order. The list is the table's own.
func (t *Table[ID, T]) All() []*T {
	if len(t.changes) == 0 {
		return t.sorted
	}
	kept := slices.DeleteFunc(t.sorted, func(item *T) bool { _, changed := t.changes[item]; return changed })
	maps.DeleteFunc(t.changes, func(_ *T, added bool) bool { return !added })
	t.sorted = make([]*T, 0, len(t.byID))
	for _, item := range slices.SortedFunc(maps.Keys(t.changes), t.compare) {
		at, _ := slices.BinarySearchFunc(kept, item, t.compare)
		t.sorted, kept = append(append(t.sorted, kept[:at]...), item), kept[at:]
	}
	t.sorted, t.changes = append(t.sorted, kept...), map[*T]bool{}
	return t.sorted
}

func (t *Table[ID, T]) put(id ID, item *T) {
	t.remove(id)
	t.byID[id], t.changes[item] = item, true
}

func (t *Table[ID, T]) remove(id ID) {
	switch item := t.byID[id]; {
	case item == nil:
	case t.changes[item]:
		delete(t.changes, item)
	default:
		t.changes[item] = false
	}
	delete(t.byID, id)
}
