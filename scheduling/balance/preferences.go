package balance

import (
	"slices"
)

// preferences are what sets a partition or a worker apart from the others.
type preferences struct {
	biases  map[int32][]bias // by partition
	hinted  []int32
	shunned []Worker
}

type bias struct {
	worker Worker
	kind   biasKind
}

type biasKind uint8

const (
	pinned biasKind = iota
	avoided
	hinted
)

// Pin gives a worker a partition's primary whenever the hard rules allow. Nobody unpins it.
func (s *Set) Pin(partition int, w Worker) { s.rebias(int32(partition), pinned, w) }

// Avoid keeps a partition off some workers, in place of those named before, unless only a shunned one could take it.
func (s *Set) Avoid(partition int, workers ...Worker) {
	s.rebias(int32(partition), avoided, workers...)
}

// Hint says that a worker has a partition on disk. If the next Solve places the partition anyway,
// it prefers that worker.
func (s *Set) Hint(partition int, w Worker) {
	p := int32(partition)
	s.hinted = append(s.hinted, p)
	s.setBiases(p, append(s.biases[p], bias{w, hinted}))
}

// Shun gives some workers, in place of those named before, no new replicas that others could take.
func (s *Set) Shun(workers ...Worker) {
	if !slices.Equal(s.shunned, workers) {
		s.shunned, s.replicas.layer.dirty = slices.Clone(workers), true
		if s.loads != nil {
			s.loads.changed = true
		}
	}
}

func (s *Set) rebias(p int32, kind biasKind, workers ...Worker) {
	biases := s.without(p, kind)
	for _, w := range workers {
		if w != Nobody {
			biases = append(biases, bias{w, kind})
		}
	}
	slices.SortStableFunc(biases, func(x, y bias) int { return int(x.kind) - int(y.kind) })
	if !slices.Equal(biases, s.biases[p]) {
		s.setBiases(p, biases)
		s.changed.add(p)
	}
}

func (s *Set) without(p int32, kind biasKind) []bias {
	return slices.DeleteFunc(slices.Clone(s.biases[p]), func(b bias) bool { return b.kind == kind })
}

func (s *Set) setBiases(p int32, biases []bias) {
	s.replicas.open.add(p)
	if s.biases == nil {
		s.biases = map[int32][]bias{}
	}
	if s.biases[p], s.replicas.layer.dirty = biases, true; len(biases) == 0 {
		delete(s.biases, p)
	}
}

func (s *Set) forgetHints() {
	for _, p := range s.hinted {
		if s.biases[p] = s.without(p, hinted); len(s.biases[p]) == 0 {
			delete(s.biases, p)
		}
	}
	s.hinted = nil
}

func (s *Set) biased(p int32, kind biasKind, w Worker) bool {
	return len(s.biases) > 0 && slices.Contains(s.biases[p], bias{w, kind})
}

// isRestless reports whether a partition has a bias that shares do not allow for. A pin that it obeys only keeps it where it is.
func (t *table) isRestless(p int32) bool {
	return len(t.set.biases) > 0 && slices.ContainsFunc(t.set.biases[p], func(b bias) bool { return b.kind != pinned || !t.holds(p, b.worker) })
}

// seatCost is what it costs for a worker to hold a partition, apart from spread and balance.
func (t *table) seatCost(p int32, w Worker) (c cost) {
	stays := slices.Contains(t.origins(p), w)
	if !stays {
		c = t.entryCost(w)
	}
	if len(t.set.biases) == 0 {
		return c
	}
	for _, b := range t.set.biases[p] {
		switch {
		case b.worker != w:
		case b.kind == pinned:
			c.rule -= pinCost
		case b.kind == avoided:
			c.rule += suspectCost
		case !stays && t.among == nil:
			c.move = t.set.moveCost - diskDiscount
		}
	}
	return c
}

// entryCost is the seatCost of a worker that is new to a partition.
func (t *table) entryCost(w Worker) cost {
	if t.among != nil {
		return cost{move: moveCost}
	}
	return cost{rule: suspectCost * int64(count(slices.Contains(t.set.shunned, w))), move: t.set.moveCost}
}

// mayEnter reports whether a worker that does not hold a partition is allowed to.
func (t *table) mayEnter(p int32, w Worker) bool {
	if t.among != nil {
		return t.among.holds(p, w)
	}
	return t.set.Admits(w) && (!t.layer.fleet.workers[w].closed || slices.Contains(t.origins(p), w))
}

// known yields the workers that could take a partition and are not, for that partition, like any other.
func (t *table) known(p int32, yield func(Worker) bool) bool {
	list := t.origins(p)
	if t.among != nil {
		list = t.among.holders(p)
	}
	for _, w := range list {
		if w != Nobody && !t.holds(p, w) && !yield(w) {
			return false
		}
	}
	if t.among != nil || len(t.set.biases) == 0 {
		return true
	}
	for _, b := range t.set.biases[p] {
		if !t.holds(p, b.worker) && t.mayEnter(p, b.worker) && !yield(b.worker) {
			return false
		}
	}
	return true
}

// isStranger reports whether a worker in the table's zoning could take a partition at its entryCost.
func (t *table) isStranger(p int32, w Worker) bool {
	return !t.holds(p, w) && !slices.Contains(t.origins(p), w) && !t.layer.fleet.workers[w].closed &&
		(len(t.set.biases) == 0 || !slices.ContainsFunc(t.set.biases[p], func(b bias) bool { return b.worker == w }))
}
