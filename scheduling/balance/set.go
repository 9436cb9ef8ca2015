package balance

import (
	"hash/fnv"
	"slices"
)

// A Partition says how many replicas a partition wants, and where it has them now.
type Partition struct {
	Replicas int
	// Seats holds a worker or Nobody for each replica number. It may be shorter than Replicas,
	// or longer if there are replicas to spare. No worker may appear twice.
	Seats []Worker
	// Primary is one of the seated workers, or Nobody.
	Primary Worker
}

// A Set is the balancer's answer for one partition set.
type Set struct {
	name      string
	seed      uint64
	replicas  *table
	primaries *table
	changed   partitionList
	reported  []int32
	handed    []handover
}

// A handover is a primary role that went along with a move, which the rest of the solve may undo.
type handover struct {
	partition int32
	from      Worker
}

func newSet(b *Balancer, name string, partitions []Partition) *Set {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // a hash never fails
	s := &Set{name: name, seed: hash.Sum64(), changed: newPartitionList(len(partitions))}
	s.replicas = newTable(&b.replicas, s, len(partitions), func(p int) (want, seats int) {
		return partitions[p].Replicas, max(partitions[p].Replicas, len(partitions[p].Seats))
	})
	s.primaries = newTable(&b.primaries, s, len(partitions), func(int) (want, seats int) { return 1, 1 })
	s.primaries.among = s.replicas
	for p, partition := range partitions {
		for number, w := range partition.Seats {
			s.replicas.install(s.replicas.first[p]+int32(number), w)
		}
		s.primaries.install(int32(p), partition.Primary)
		s.changed.add(int32(p))
	}
	return s
}

// Name is the name that the set was added under.
func (s *Set) Name() string { return s.name }

// Seats gives the holder of each of a partition's replica numbers. The caller must not change it.
func (s *Set) Seats(partition int) []Worker {
	return s.replicas.holders(int32(partition))[:s.replicas.want[partition]]
}

// Primary is the holder that should be the partition's primary, or Nobody.
func (s *Set) Primary(partition int) Worker { return s.primaries.holder[partition] }

// Wanted counts the replicas that the set asks for.
func (s *Set) Wanted() int { return int(s.replicas.wanted) }

// Unplaced counts the replicas that have no worker.
func (s *Set) Unplaced() int { return int(s.replicas.wanted - s.replicas.total) }

// Widest is the most replicas that any partition wants.
func (s *Set) Widest() int { return int(s.replicas.widest) }

// Reseat tells the balancer that a worker already holds a replica, if that seat is empty.
func (s *Set) Reseat(partition, number int, w Worker) {
	seats := s.Seats(partition)
	if number < len(seats) && seats[number] == Nobody && !s.replicas.holds(int32(partition), w) {
		s.replicas.install(s.replicas.first[partition]+int32(number), w)
		s.changed.add(int32(partition))
	}
}

// Lead tells the balancer that a seated worker is the partition's primary.
func (s *Set) Lead(partition int, w Worker) {
	s.primaries.install(int32(partition), w)
	s.changed.add(int32(partition))
}

// KeepRoles stops, or resumes, changes of role whose only purpose is to even out primaries.
func (s *Set) KeepRoles(keep bool) {
	if s.primaries.pinned != keep {
		s.primaries.pinned = keep
		// An answer that was best when roles could change is still best when they cannot.
		s.primaries.layer.dirty = s.primaries.layer.dirty || !keep
	}
}

// reconcilePrimaries makes primaries follow the replicas that have just moved.
func (s *Set) reconcilePrimaries() {
	for _, h := range s.handed {
		if s.replicas.holds(h.partition, h.from) {
			s.primaries.install(h.partition, h.from)
		}
	}
	s.handed = nil
	for _, p := range s.changed.items {
		sole, count := Nobody, 0
		for _, w := range s.replicas.holders(p) {
			if w != Nobody {
				sole, count = w, count+1
			}
		}
		switch primary := s.primaries.holder[p]; {
		case count == 1:
			s.primaries.install(p, sole)
		case primary != Nobody && !s.replicas.holds(p, primary):
			s.primaries.install(p, Nobody)
		}
	}
	// New seats give primaries new places to go.
	s.primaries.layer.dirty = s.primaries.layer.dirty || s.changed.len() > 0
}

// A partitionList collects partitions, each once.
type partitionList struct {
	items  []int32
	listed []bool
}

func newPartitionList(partitions int) partitionList {
	return partitionList{listed: make([]bool, partitions)}
}

func (l *partitionList) len() int { return len(l.items) }

func (l *partitionList) add(p int32) {
	if !l.listed[p] {
		l.listed[p] = true
		l.items = append(l.items, p)
	}
}

// drain empties the list and returns what it held, in order.
func (l *partitionList) drain() []int32 {
	items := l.items
	l.items = nil
	for _, p := range items {
		l.listed[p] = false
	}
	slices.Sort(items)
	return items
}
