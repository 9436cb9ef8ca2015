package balance

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A vector has a count of replicas, and then an amount of each resource that some set needs.
type vector []model.Amount

func (v vector) add(other vector, times model.Amount) {
	for d := range v {
		v[d] += times * other[d]
	}
}

func (v vector) holds(size vector) bool {
	for d := range v {
		if v[d] < size[d] {
			return false
		}
	}
	return true
}

func (v vector) isShort() bool { return slices.Min(v) < 0 }

// A floorplan is the answer so far, seen from the workers, and how it differs from where the solve began.
type floorplan struct {
	*packing
	shapes []*shape // smallest first
	sites  []site   // by worker
	// unit is the bulk of a thousandth of each resource.
	unit    []float64
	indexed bool
	spared  bool // a shift was passed over for its harm
}

// A shape is the sets that have one layout.
type shape struct {
	*layout
	tables []*table
	size   vector
	bulk   int64
	rank   int
	// roomy has the workers that have room for one more, among others. Each look through it begins at the cursor.
	roomy    []Worker
	isListed []bool // by worker, once roomy is known
	cursor   int
}

// The bulk of a replica that takes all that the fleet has of some resource.
const wholeBulk = 1 << 40

type site struct {
	free   vector
	stacks []*stack // largest first
	// The residents that have yet to come to the worker, and those that have yet to leave it.
	arriving, leaving []*resident
}

// A stack is a worker's residents of one shape. They are settled if they were there when the solve began.
type stack struct {
	shape     *shape
	settled   bool
	residents []*resident
	isSorted  bool
}

// A resident is a seat, and the replica in it.
type resident struct {
	t        *table
	shape    *shape
	seat, p  int32
	at, from Worker
	ordinal  int32 // among its set's on its worker
	shifted  bool  // by the plan that is being tried
}

func (k *packing) newFloorplan() *floorplan {
	f := &floorplan{packing: k, sites: make([]site, k.fleet.ids())}
	shapes := map[*layout]*shape{}
	for _, s := range k.sets {
		if shapes[s.layout] == nil {
			shapes[s.layout] = &shape{layout: s.layout}
			f.shapes = append(f.shapes, shapes[s.layout])
		}
		shapes[s.layout].tables = append(shapes[s.layout].tables, s.replicas)
	}
	names, supplies := slices.Sorted(maps.Keys(k.fleet.stocks)), k.fleet.supplies()
	f.unit = []float64{0}
	for _, name := range names {
		f.unit = append(f.unit, wholeBulk/max(supplies[k.fleet.stocks[name]], 1))
	}
	for _, s := range f.shapes {
		s.size = vector{1}
		for _, name := range names {
			s.size = append(s.size, s.Resources[name])
		}
		for d, amount := range s.size {
			s.bulk = max(s.bulk, int64(min(math.Ceil(float64(amount)*f.unit[d]), wholeBulk)))
		}
	}
	slices.SortStableFunc(f.shapes, func(x, y *shape) int { return cmp.Compare(x.bulk, y.bulk) })
	for rank, s := range f.shapes {
		s.rank = rank
	}
	for _, w := range k.fleet.members {
		m := &k.fleet.workers[w]
		f.sites[w].free = append(make(vector, 0, len(f.unit)), model.Amount(m.most-k.replicas.load[w]))
		for _, name := range names {
			f.sites[w].free = append(f.sites[w].free, k.fleet.stocks[name].free(w))
		}
	}
	return f
}

// index lists the residents. It takes a look at every seat, so it waits until a search is worth making.
func (f *floorplan) index() {
	if f.indexed {
		return
	}
	f.indexed = true
	ordinals := make([]int32, len(f.sites))
	for _, s := range f.shapes {
		for _, t := range s.tables {
			residents := make([]resident, 0, t.filled)
			for seat, w := range t.holder {
				if w != Nobody {
					residents = append(residents, f.newResident(s, t, int32(seat)))
					r := &residents[len(residents)-1]
					r.ordinal, ordinals[w] = ordinals[w], ordinals[w]+1
					f.track(r, enlist)
					f.lodge(r)
				}
			}
			for i := range residents {
				ordinals[residents[i].at] = 0
			}
		}
	}
}

func (f *floorplan) newResident(s *shape, t *table, seat int32) resident {
	r := resident{t: t, shape: s, seat: seat, p: t.partitionOf(seat), at: t.holder[seat], from: t.began[seat]}
	if r.isSettled() {
		r.from = r.at
		return r
	}
	// One that has stayed, in another seat, will be given its number back.
	for r.from != Nobody && t.holds(r.p, r.from) {
		r.from = t.began[t.seatOf(r.p, r.from)]
	}
	return r
}

// mayGoTo leaves out the workers that the partition's other replicas have left, which might as well have stayed.
func (r *resident) mayGoTo(w Worker) bool {
	return !r.t.holds(r.p, w) && (w == r.from || !r.beganOn(w))
}

// isSettled reports whether the worker had a replica of the partition when the solve began.
func (r *resident) isSettled() bool { return r.at != Nobody && r.beganOn(r.at) }

func (r *resident) beganOn(w Worker) bool {
	first, end := r.t.block(r.p)
	return slices.Contains(r.t.began[first:end], w)
}

func enlist(list []*resident, r *resident) []*resident { return append(list, r) }

func delist(list []*resident, r *resident) []*resident {
	for i, other := range slices.Backward(list) {
		if other == r {
			return slices.Delete(list, i, i+1)
		}
	}
	return list
}

// track enlists or delists a resident at the two ends of its move, if it has one to make.
func (f *floorplan) track(r *resident, change func([]*resident, *resident) []*resident) {
	if r.at == Nobody || r.isSettled() {
		return
	}
	if f.sites[r.at].arriving = change(f.sites[r.at].arriving, r); r.from != Nobody {
		f.sites[r.from].leaving = change(f.sites[r.from].leaving, r)
	}
}

// relocate changes all but the stacks, and is undone by relocating back. Either worker may be Nobody.
func (f *floorplan) relocate(r *resident, to Worker) {
	f.track(r, delist)
	if r.t.assign(r.seat, to); r.at != Nobody {
		f.sites[r.at].free.add(r.shape.size, +1)
		r.t.cells.prune(r.at)
	}
	if r.at = to; to != Nobody {
		f.sites[to].free.add(r.shape.size, -1)
	}
	f.track(r, enlist)
}

// settle makes a change of worker part of the answer.
func (f *floorplan) settle(r *resident, to Worker) {
	from := r.at
	if from != Nobody {
		l := f.stackOf(r)
		if l.residents = delist(l.residents, r); len(l.residents) == 0 {
			f.sites[from].stacks = slices.DeleteFunc(f.sites[from].stacks, func(other *stack) bool { return other == l })
		}
	}
	if f.relocate(r, to); to != Nobody {
		f.lodge(r)
	}
	r.t.origin[r.seat] = to
	r.t.open.add(r.p)
	r.t.set.changed.add(r.p)
	for _, s := range f.shapes {
		if from != Nobody && s.isListed != nil {
			f.list(s, from)
		}
	}
}

func (f *floorplan) lodge(r *resident) {
	l := f.stackOf(r)
	l.residents = append(l.residents, r)
}

// stackOf puts those that are not settled first, since they cost nothing to shift.
func (f *floorplan) stackOf(r *resident) *stack {
	stacks, settled := &f.sites[r.at].stacks, r.isSettled()
	at, found := slices.BinarySearchFunc(*stacks, r.shape.rank, func(l *stack, rank int) int {
		return cmp.Or(int(count(l.settled)-count(settled)), rank-l.shape.rank)
	})
	if !found {
		*stacks = slices.Insert(*stacks, at, &stack{shape: r.shape, settled: settled})
	}
	return (*stacks)[at]
}

// inOrder ends with those of the sets that the worker has most of, which balance would take first.
func (l *stack) inOrder() []*resident {
	if !l.isSorted {
		slices.SortStableFunc(l.residents, func(x, y *resident) int { return cmp.Compare(x.ordinal, y.ordinal) })
		l.isSorted = true
	}
	return l.residents
}

func (f *floorplan) isOpen(s *shape, w Worker) bool { return s.admits[w] && !f.fleet.workers[w].closed }

func (f *floorplan) list(s *shape, w Worker) {
	if !s.isListed[w] && f.isOpen(s, w) && f.sites[w].free.holds(s.size) {
		s.roomy, s.isListed[w] = append(s.roomy, w), true
	}
}

// refresh brings the lists of workers that have room up to date. No plan may be on trial.
func (f *floorplan) refresh() {
	for _, s := range f.shapes {
		if s.isListed == nil {
			s.isListed = make([]bool, len(f.sites))
			for _, w := range s.whole.members {
				f.list(s, w)
			}
		}
		s.roomy = slices.DeleteFunc(s.roomy, func(w Worker) bool {
			s.isListed[w] = f.sites[w].free.holds(s.size)
			return !s.isListed[w]
		})
	}
}
