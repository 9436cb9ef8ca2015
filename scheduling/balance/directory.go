package balance

import (
	"cmp"
	"iter"
	"slices"
)

// A directory finds the tables of replicas that a worker has seats in, without a look at each small one.
type directory struct {
	dense  []*table
	sparse [][]*table // by worker
}

// tablesOn yields them in an order that depends only on their names and sizes. The caller must not move any seat.
func (d *directory) tablesOn(w Worker) iter.Seq[*table] {
	return func(yield func(*table) bool) {
		for _, t := range d.dense {
			if t.cells.get(w).count > 0 && !yield(t) {
				return
			}
		}
		if int(w) < len(d.sparse) {
			for _, t := range d.sparse[w] {
				if !yield(t) {
					return
				}
			}
		}
	}
}

func (d *directory) list(t *table)   { d.edit(t, withTable) }
func (d *directory) unlist(t *table) { d.edit(t, withoutTable) }

func (d *directory) listOn(w Worker, t *table)   { d.editOn(w, t, withTable) }
func (d *directory) unlistOn(w Worker, t *table) { d.editOn(w, t, withoutTable) }

func (d *directory) edit(t *table, change func([]*table, *table) []*table) {
	if t.among == nil && t.cells.dense != nil {
		d.dense = change(d.dense, t)
	}
	for w, c := range t.cells.sparse {
		if c.count > 0 {
			d.editOn(w, t, change)
		}
	}
}

func (d *directory) editOn(w Worker, t *table, change func([]*table, *table) []*table) {
	if t.among == nil && t.cells.sparse != nil {
		d.sparse = extend(d.sparse, int(w)+1)
		d.sparse[w] = change(d.sparse[w], t)
	}
}

func withTable(tables []*table, t *table) []*table {
	at, _ := slices.BinarySearchFunc(tables, t, func(x, y *table) int {
		if x.set.seed != y.set.seed {
			return cmp.Compare(x.set.seed, y.set.seed)
		}
		return cmp.Compare(x.set.name, y.set.name)
	})
	return slices.Insert(tables, at, t)
}

func withoutTable(tables []*table, t *table) []*table {
	at := slices.Index(tables, t)
	return slices.Delete(tables, at, at+1)
}
