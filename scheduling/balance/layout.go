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
	sets    int
	admits  []bool   // by worker
	zone    []string // by worker
	version uint32   // the fleet's, when it was last prepared

	// Replicas go by zones. Primaries go by the whole, and so do replicas that are not spread.
	whole, zoned *zoning
}

// A zoning is the workers that a layout admits, in groups.
type zoning struct {
	members []Worker
	admits  []bool // by worker
	weight  int64
	spreads bool
	zones   [][]Worker
	names   []string
	zoneOf  []int32 // by worker; nil if there is no spread
}

func (z *zoning) of(w Worker) int32 {
	if z.zoneOf == nil {
		return 0
	}
	return z.zoneOf[w]
}

func newLayout(f *fleet, rules Rules) *layout {
	l := &layout{Rules: rules, fleet: f, admits: make([]bool, f.ids())}
	for w := range f.workers {
		if f.workers[w].present {
			l.judge(Worker(w))
		}
	}
	return l
}

func (l *layout) judge(w Worker) {
	l.admits = extend(l.admits, l.fleet.ids())
	l.admits[w] = (l.Admits == nil || l.Admits(w)) && fits(l.Resources, l.fleet.workers[w].capacity, nil) > 0
	if l.Zone != nil {
		l.zone = extend(l.zone, l.fleet.ids())
		l.zone[w] = l.Zone(w)
	}
}

// fits is how many replicas of a size there is room for.
func fits(size, capacity, used model.Resources) int32 {
	room := model.Amount(unlimited)
	for name, amount := range size {
		if amount > 0 {
			room = min(room, max(0, capacity[name]-used[name])/amount)
		}
	}
	return int32(room)
}

func (l *layout) prepare() {
	if l.whole != nil && l.version == l.fleet.version {
		return
	}
	l.version = l.fleet.version
	whole := &zoning{admits: l.admits, members: make([]Worker, 0, len(l.fleet.members)), names: []string{""}}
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
	z := &zoning{admits: l.admits, members: whole.members, weight: whole.weight, spreads: true, zoneOf: make([]int32, l.fleet.ids())}
	numbers := map[string]int32{}
	for _, w := range z.members {
		number, seen := numbers[l.zone[w]]
		if !seen {
			number, numbers[l.zone[w]] = int32(len(z.zones)), int32(len(z.zones))
			z.zones, z.names = append(z.zones, nil), append(z.names, l.zone[w])
		}
		z.zones[number], z.zoneOf[w] = append(z.zones[number], w), number
	}
	return z
}
