package balance

import (
	"math"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/model"
)

// A Worker is a small integer that stands for a worker.
type Worker int32

// Nobody is the holder of an empty seat.
const Nobody Worker = -1

const (
	unlimited = math.MaxInt32
	// ampleRoom is as good as unlimited, and leaves room for sums.
	ampleRoom = unlimited / 2
)

// A fleet is the workers that have been put. Walking it in name order makes answers repeatable.
type fleet struct {
	members []Worker
	joined  []Worker // not yet among the members
	workers []member // by id
	version uint32   // rises with each change
	puts    uint32
	stale   bool
	scale   int64  // a multiple of every weight, if one that small exists
	solves  uint32 // numbers the flows of both layers

	stocks     map[string]*stock // by resource
	stocked    []*stock          // the same, in no fixed order
	reloaded   []Worker          // see TakeReloaded
	isReloaded []bool            // by worker
}

type member struct {
	name     string
	capacity model.Resources
	weight   int64
	step     int64 // the scale over the weight
	most     int32
	rank     int32 // its position in members
	closed   bool  // it keeps what it has, and takes nothing new
	present  bool
}

func (f *fleet) put(w Worker, spec *model.Worker) (known bool) {
	f.workers, f.isReloaded = extend(f.workers, int(w)+1), extend(f.isReloaded, int(w)+1)
	for name, s := range f.stocks {
		s.setCapacity(w, spec.Capacity[name])
	}
	if known = f.workers[w].present; !known {
		f.joined = append(f.joined, w)
	}
	m := member{name: spec.Name, capacity: spec.Capacity, weight: int64(spec.Share()), most: unlimited, closed: spec.Cordoned, present: true}
	if spec.MaxReplicas != nil {
		m.most = int32(*spec.MaxReplicas)
	}
	f.workers[w], f.stale, f.puts = m, true, f.puts+1
	return known
}

func (f *fleet) remove(w Worker) {
	for _, list := range []*[]Worker{&f.members, &f.joined} {
		if at := slices.Index(*list, w); at >= 0 {
			*list = slices.Delete(*list, at, at+1)
		}
	}
	f.workers[w], f.stale = member{}, true
}

// prepare brings the order and the steps up to date.
func (f *fleet) prepare() {
	if !f.stale {
		return
	}
	f.stale = false
	f.version++
	f.merge()
	f.scale = 1
	var last, step int64
	for _, w := range f.members {
		if weight := f.workers[w].weight; weight != last {
			last, f.scale = weight, commonMultiple(f.scale, weight)
		}
	}
	f.scale *= maxScale / f.scale
	last = 0
	for i, w := range f.members {
		m := &f.workers[w]
		if m.weight != last {
			last, step = m.weight, f.scale/m.weight
		}
		m.rank, m.step = int32(i), step
	}
}

func (f *fleet) merge() {
	if len(f.joined) == 0 {
		return
	}
	byName := func(x, y Worker) int { return strings.Compare(f.workers[x].name, f.workers[y].name) }
	slices.SortFunc(f.joined, byName)
	merged, rest := make([]Worker, 0, len(f.members)+len(f.joined)), f.members
	for _, w := range f.joined {
		at, _ := slices.BinarySearchFunc(rest, w, byName)
		merged, rest = append(append(merged, rest[:at]...), w), rest[at:]
	}
	merged = append(merged, rest...)
	f.members, f.joined = merged, nil
}

// Up to this scale, costs that are divided by weights are exact. Beyond it they are right to five digits.
const maxScale = 1 << 37

func commonMultiple(x, y int64) int64 {
	if x == maxScale {
		return x
	}
	divisor := y
	for rest := x % y; rest != 0; {
		divisor, rest = rest, divisor%rest
	}
	return min(x*(y/divisor), maxScale)
}

func (f *fleet) byRank(x, y Worker) int { return int(f.workers[x].rank - f.workers[y].rank) }

// ids is the length of a slice that is indexed by worker.
func (f *fleet) ids() int { return len(f.workers) }

// extend pads s with zeros to at least n elements.
func extend[T any](s []T, n int) []T {
	if len(s) >= n {
		return s
	}
	return append(s, make([]T, n-len(s))...)
}
