package balance

import (
	"hash/fnv"
	"slices"
)

// A Partition says how many replicas a partition wants, and where it has them now.
type Partition struct {
	// Replicas is 0 for a partition that has been removed.
	Replicas int
	// Seats holds a worker or Nobody for each replica number. It may be shorter than Replicas,
	// or longer if there are replicas to spare. No worker may appear twice.
	Seats []Worker
	// Primary is one of the seated workers, or Nobody.
	Primary Worker
}

// A Set is the balancer's answer for one partition set.
type Set struct {
	balancer *Balancer
	name     string
	seed     uint64
	layout   *layout
	replicas *table
	// primaries is nil for as long as no partition has more than one seat.
	primaries *table
	keepRoles bool
	moveCost  int64
	preferences
	loads *loads // nil unless it is balanced by load

	changed  selection
	reported selection
	handed   []handover
}

// A handover is a primary role that went along with a move, which the rest of the solve may undo.
type handover struct {
	partition int32
	from      Worker
}

func newSet(b *Balancer, name string, l *layout, partitions, replicas int) *Set {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // a hash never fails
	s := &Set{balancer: b, name: name, seed: hash.Sum64(), layout: l, moveCost: moveCost}
	s.replicas, s.changed.all = newTable(&b.replicas, s, nil, partitions, max(replicas, 1)), true
	if replicas > 1 {
		s.addPrimaries()
	}
	return s
}

func (s *Set) addPrimaries() {
	for w, c := range s.replicas.cells.all() {
		s.balancer.primaries.load[w] -= c.count
	}
	s.primaries = newTable(&s.balancer.primaries, s, s.replicas, int(s.replicas.len()), 1)
	s.changed.all = true
	for p := int32(0); s.replicas.filled > 0 && p < s.replicas.len(); p++ {
		s.primaries.install(p, s.replicas.holders(p)[0])
	}
}

// Name is the name that the set was added under.
func (s *Set) Name() string { return s.name }

// Put says what a partition wants and has. It may be the next new one. Seats that break the rules are emptied.
func (s *Set) Put(partition int, now Partition) {
	if s.primaries == nil && max(now.Replicas, len(now.Seats)) > 1 {
		s.addPrimaries()
	}
	p, seats := int32(partition), slices.Clone(now.Seats)
	for number, w := range seats {
		if w != Nobody && (!s.Admits(w) || now.Replicas == 0) {
			seats[number] = Nobody
		}
	}
	s.replicas.restate(p, int32(now.Replicas), seats)
	if s.primaries != nil {
		if !slices.Contains(seats, now.Primary) {
			now.Primary = Nobody
		}
		s.primaries.restate(p, count(now.Replicas > 0), []Worker{now.Primary})
	}
	s.changed.add(p)
}

// Admits reports whether the rules let a worker hold the set's replicas.
func (s *Set) Admits(w Worker) bool { return int(w) < len(s.layout.admits) && s.layout.admits[w] }

// Seats gives the holder of each of a partition's replica numbers. The caller must not change it.
func (s *Set) Seats(partition int) []Worker {
	return s.replicas.holders(int32(partition))[:s.replicas.want[partition]]
}

// Primary is the holder that should be the partition's primary, or Nobody.
func (s *Set) Primary(partition int) Worker {
	if s.primaries == nil {
		return s.replicas.holder[partition]
	}
	return s.primaries.holder[partition]
}

// Wanted counts the replicas that the set asks for.
func (s *Set) Wanted() int { return int(s.replicas.wanted()) }

// Unplaced counts the replicas that have no worker.
func (s *Set) Unplaced() int { return s.Wanted() - int(s.replicas.filled) }

// Widest is the most replicas that any partition wants.
func (s *Set) Widest() int { return int(s.replicas.widest()) }

// Workers counts the workers that the rules admit.
func (s *Set) Workers() int { return s.layout.workers }

// Holds counts a worker's seats.
func (s *Set) Holds(w Worker) int { return int(s.replicas.cells.get(w).count) }

// Lead tells the balancer that a seated worker is the partition's primary.
func (s *Set) Lead(partition int, w Worker) {
	if s.primaries != nil {
		s.primaries.install(int32(partition), w)
		s.changed.add(int32(partition))
	}
}

// KeepRoles stops, or resumes, changes of role whose only purpose is to even out primaries.
func (s *Set) KeepRoles(keep bool) {
	if s.keepRoles != keep && s.primaries != nil {
		// An answer that was best when roles could change is still best when they cannot.
		s.primaries.layer.dirty = s.primaries.layer.dirty || !keep
	}
	s.keepRoles = keep
}

// vacate empties a worker's seat, outside a solve.
func (s *Set) vacate(p int32, w Worker) {
	s.replicas.install(s.replicas.seatOf(p, w), Nobody)
	if s.primaries != nil && s.primaries.holder[p] == w {
		s.primaries.install(p, Nobody)
	}
	s.changed.add(p)
}
