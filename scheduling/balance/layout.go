package balance

import (
	"slices"

	"github.com/coordinator/coordinator/model"
)

// Rules say where a set's replicas may go. The zero value lets them go anywhere.
type Rules struct {
	// Key must differ between any two sets whose rules do. Sets with one key share the work of applying them.
	Key string
	// Admits, if set, reports whether a worker may hold replicas.
	Admits func(Worker) bool
	// Zone, if set, names the group that a worker is in. Each partition is spread evenly over the groups.
	Zone func(Worker) string
	// Steady has the rounding of shares take no account of sets that are not, so that their moves cause none here.
	// It gives way where limits bind.
	Steady bool
	// Resources are what each replica takes of its worker's capacity.
	Resources model.Resources
}

// A layout is the fleet as some rules see it.
type layout struct {
	Rules
	fleet   *fleet
	size    size
	sets    int
	workers int      // that it admits
	admits  []bool   // by worker
	zone    []string // by worker
	version uint32   // the fleet's, when it was last prepared

	// Replicas go by zones. Primaries go by the whole, and so do replicas that are not spread.
	whole, zoned *zoning
}

// A zoning is the workers that a layout admits, in groups.
type zoning struct {
	census
	members []Worker
	admits  []bool // by worker
	zones   [][]Worker
	zoneOf  []int32 // by worker; nil if there is no spread
}

// A census is all that shares need to know of a zoning.
type census struct {
	workers int
	weight  int64
	spreads bool
	names   []string // by zone
	sizes   []int    // by zone: its workers
}

func (z *zoning) of(w Worker) int32 {
	if z.zoneOf == nil {
		return 0
	}
	return z.zoneOf[w]
}

func newLayout(f *fleet, rules Rules) *layout {
	l := &layout{Rules: rules, fleet: f, size: f.newSize(rules.Resources), admits: make([]bool, f.ids())}
	for w := range f.workers {
		if f.workers[w].present {
			l.judge(Worker(w))
		}
	}
	return l
}

func (l *layout) judge(w Worker) {
	l.admits = extend(l.admits, l.fleet.ids())
	l.admit(w, (l.Admits == nil || l.Admits(w)) && l.size.fitsEmpty(w) > 0)
	if l.Zone != nil {
		l.zone = extend(l.zone, l.fleet.ids())
		l.zone[w] = l.Zone(w)
	}
}

func (l *layout) admit(w Worker, admits bool) {
	l.workers += int(count(admits) - count(l.admits[w]))
	l.admits[w] = admits
}

// prepare brings the zonings up to date. It takes a look at every worker, so only flows call for it.
func (l *layout) prepare() {
	if l.whole != nil && l.version == l.fleet.version {
		return
	}
	l.version = l.fleet.version
	whole := &zoning{admits: l.admits, members: make([]Worker, 0, l.workers)}
	whole.census = census{workers: l.workers, names: []string{""}, sizes: []int{l.workers}}
	for _, w := range l.fleet.members {
		if l.admits[w] {
			whole.members = append(whole.members, w)
			whole.weight += l.fleet.workers[w].weight
		}
	}
	whole.zones = [][]Worker{slices.Clip(whole.members)}
	if l.whole, l.zoned = whole, whole; l.Zone != nil {
		l.zoned = l.split(whole)
	}
}

func (l *layout) split(whole *zoning) *zoning {
	z := &zoning{admits: l.admits, members: whole.members, zoneOf: make([]int32, l.fleet.ids())}
	z.census = census{workers: l.workers, weight: whole.weight, spreads: true}
	numbers := map[string]int32{}
	for _, w := range z.members {
		number, seen := numbers[l.zone[w]]
		if !seen {
			number, numbers[l.zone[w]] = int32(len(z.zones)), int32(len(z.zones))
			z.zones, z.names = append(z.zones, nil), append(z.names, l.zone[w])
		}
		z.zones[number], z.zoneOf[w] = append(z.zones[number], w), number
	}
	for _, members := range z.zones {
		z.sizes = append(z.sizes, len(members))
	}
	return z
}
