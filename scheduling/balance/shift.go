package balance

import (
	"math"
	"slices"
)

// How much of the rules after "the most replicas" a plan may give up, for each replica that it shifts.
const (
	harmless = 0
	harmful  = vacancyCost - 1 // spread, pins and keeping off workers that have failed
	dropping = vacancyCost     // a standby, too
)

// The limits on the search, in steps. Each is a look at a replica or a worker.
const (
	// vainSteps may go by without a replica being placed, and polishSteps on bettering the plans that are found.
	// They are shared out among shapes and among vacancies, each of which gets at least fewSteps.
	vainSteps   = 100_000
	polishSteps = 200_000
	fewSteps    = 200
	// maxDetours is how many of a plan's moves may go to a worker that has to make room in turn.
	maxDetours = 3
)

// makeWay places replicas that no class can place by itself, and reports whether there were any.
func (k *packing) makeWay() bool {
	if !k.sizesDiffer() {
		return k.adoptOrphans()
	} else if k.backedOut = k.backOutOfGridlock(); k.backedOut || !k.hasVacancies() {
		return false
	}
	f := k.newFloorplan()
	shifted := f.fillGently(true)
	if !shifted && k.adoptOrphans() {
		// It has not looked at the order of moves, so an earlier checkpoint is the safer one.
		if k.checkpoint.seats == nil {
			k.saveCheckpoint()
		}
		return true
	}
	if shifted = shifted || f.fill(true, dropping) || f.fillGently(false); shifted {
		k.saveCheckpoint()
	}
	return shifted
}

func (k *packing) sizesDiffer() bool {
	return slices.ContainsFunc(k.classes, func(c *class) bool { return !slices.Equal(c.size, k.classes[0].size) })
}

func (b *Balancer) hasVacancies() bool {
	return slices.ContainsFunc(b.sets, func(s *Set) bool { return s.Unplaced() > 0 })
}

// Resume is to be called when the last answer has been carried out. If making room for more replicas
// had to wait for that, it reports true, and the next Solve goes on.
func (b *Balancer) Resume() bool {
	waited := b.unfinished
	b.replicas.dirty, b.unfinished = b.replicas.dirty || waited, false
	return waited
}

// noteBeginning keeps the seats from before the first turn, since each turn takes the last one's for granted.
func (k *packing) noteBeginning() {
	if k.sizesDiffer() && k.sets[0].replicas.began == nil {
		for _, s := range k.sets {
			s.replicas.began = append([]Worker{}, s.replicas.holder...)
		}
	}
}

func (k *packing) hasChanged() bool {
	return slices.ContainsFunc(k.sets, func(s *Set) bool {
		return s.replicas.began != nil && !slices.Equal(s.replicas.began, s.replicas.holder)
	})
}

func (k *packing) noteEnd() {
	k.unfinished = k.backedOut || k.hasChanged() && k.hasVacancies()
	for _, s := range k.sets {
		s.replicas.began = nil
	}
}

// A gap is a partition that has an empty seat.
type gap struct {
	t *table
	p int32
}

// fillGently does harm only if there is no other way.
func (f *floorplan) fillGently(orphans bool) bool {
	f.spared = false
	return f.fill(orphans, harmless) || f.spared && f.fill(orphans, harmful)
}

// isFrozen reports whether no replica could be the first to move.
func (f *floorplan) isFrozen() bool {
	f.refresh()
	return !slices.ContainsFunc(f.shapes, func(s *shape) bool { return len(s.roomy) > 0 }) && !f.hasChanged()
}

// fill finds plans for the partitions that have no replica, or for those that have. It reports whether it found any.
func (f *floorplan) fill(orphans bool, harm int64) (filled bool) {
	if harm != dropping && f.isFrozen() {
		return false
	}
	for range maxTurns {
		var (
			wanting []*shape
			gaps    [][]gap
			all     int
		)
		volume := f.volume(harm == dropping)
		for _, s := range f.shapes {
			if found := s.gaps(orphans); len(found) > 0 && volume.holds(s.size) {
				wanting, gaps, all = append(wanting, s), append(gaps, found), all+len(found)
			}
		}
		again := false
		for i, s := range wanting {
			c := f.newClearing(s, harm, max(vainSteps/len(wanting), fewSteps), max(polishSteps/max(all, 8), fewSteps))
			for _, g := range gaps[i] {
				again = c.seat(g) || again
			}
		}
		if !again {
			break
		}
		filled = true
	}
	return filled
}

// gaps leaves out the partitions that are on every worker already.
func (s *shape) gaps(orphans bool) (gaps []gap) {
	for _, t := range s.tables {
		t.forgetFilled()
		for _, p := range t.vacant.items {
			if held := t.held(p); orphans == (held == 0) && int(held) < len(s.whole.members) {
				gaps = append(gaps, gap{t, p})
			}
		}
	}
	return gaps
}

// volume is all the room that could be brought together, if need be from standbys.
func (f *floorplan) volume(withStandbys bool) vector {
	volume := make(vector, len(f.unit))
	for _, w := range f.fleet.members {
		for d, free := range f.sites[w].free {
			if !f.fleet.workers[w].closed {
				volume[d] += min(max(free, 0), math.MaxInt64-volume[d])
			}
		}
	}
	for _, s := range f.shapes {
		if withStandbys && s.hasStandbys() {
			for d := range volume {
				if s.size[d] > 0 {
					volume[d] = math.MaxInt64
				}
			}
		}
	}
	return volume
}

func (s *shape) hasStandbys() bool {
	running := -int32(len(s.gaps(true)))
	for _, t := range s.tables {
		for _, a := range t.wants {
			running += a.partitions
		}
		running -= t.filled
	}
	return running < 0
}
