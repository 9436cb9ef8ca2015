package reservation

import (
	"slices"
	"strings"

	"github.com/coordinator/coordinator/model"
)

// A pool has only the workers that take tasks.
type pool struct {
	workers roster
	// room is what replicas leave of capacity.
	room, capacity supply
	// selections are for the selectors that were last asked about, by their keys.
	selections map[string]*selection
	// lastFit names the worker at which nextFit begins.
	lastFit string
}

// A roster lists workers by name.
type roster []*worker

// A selection is the workers of a pool that match a selector.
type selection struct {
	selector model.Selector
	workers  roster
}

type supply map[resource]wide

const mostSelections = 256

func newPool() *pool {
	return &pool{room: supply{}, capacity: supply{}, selections: map[string]*selection{}}
}

func (p *pool) add(w *worker) {
	p.count(w, +1)
	p.relist(w, func(r *roster) { *r = slices.Insert(*r, r.placeOf(w.name), w) })
	p.lastFit = w.name
}

func (p *pool) remove(w *worker) {
	p.count(w, -1)
	p.relist(w, func(r *roster) { at := r.placeOf(w.name); *r = slices.Delete(*r, at, at+1) })
}

func (p *pool) count(w *worker, sign int) {
	p.room.count(w.room, sign)
	p.capacity.count(w.spec.Capacity.Size(), sign)
}

// relist edits each roster on which a worker belongs.
func (p *pool) relist(w *worker, edit func(*roster)) {
	edit(&p.workers)
	for _, s := range p.selections {
		if s.selector.Matches(w.spec.Labels) {
			edit(&s.workers)
		}
	}
}

func (r roster) placeOf(name string) int {
	at, _ := slices.BinarySearchFunc(r, name, func(w *worker, name string) int { return strings.Compare(w.name, name) })
	return at
}

// pastCrowded is the place after the last worker that has many bookings. Those before it are mostly full, and each booking that
// they take is one more to move if they go. But booked room is kept from replicas, so only the first few are ever passed over.
func (r roster) pastCrowded() (at int) {
	const crowd, fewOf = 48, 8
	for at = len(r) / fewOf; at > 0 && len(r[at-1].bookings) < crowd; {
		at--
	}
	return at
}

func (s supply) count(size model.Size, sign int) {
	for _, has := range size {
		s[has.Name] = s[has.Name].plus(amountOf(has, sign))
	}
}

func (p *pool) roomFor(r resource) wide {
	if p == nil {
		return wide{}
	}
	return p.room[r]
}

func (p *pool) matching(s *stage) roster {
	if p == nil {
		return nil
	} else if len(s.Selector) == 0 {
		return p.workers
	}
	matched := p.selections[s.selectorKey]
	if matched == nil {
		if len(p.selections) >= mostSelections {
			clear(p.selections)
		}
		matched = &selection{s.Selector, slices.DeleteFunc(slices.Clone(p.workers), func(w *worker) bool { return !s.Selector.Matches(w.spec.Labels) })}
		p.selections[s.selectorKey] = matched
	}
	return matched.workers
}
