package balance

import (
	"math"
	"slices"
)

// A worker for which simple moves do not do looks for a trade with this many others.
const partners = 32

// pass deals with each worker that is outside the band, and reports whether it moved anything.
// Every move lowers the higher of the two workers, so passes come to an end.
func (s *scale) pass(band float64) (moved bool) {
	s.band = band
	for _, w := range slices.Backward(slices.Clone(s.order)) {
		for s.height(w, 0) > s.level*(1+s.band) && (s.shed(w) || s.trade(w)) {
			moved = true
		}
	}
	for _, w := range slices.Clone(s.order) {
		for s.height(w, 0) < s.level*(1-s.band) && s.draw(w) {
			moved = true
		}
	}
	return moved
}

func (s *scale) shed(busy Worker) bool {
	for i := 0; i < len(s.order) && s.height(s.order[i], 0) < s.level; i++ {
		if s.pour(busy, s.order[i]) {
			return true
		}
	}
	return false
}

func (s *scale) draw(idle Worker) bool {
	for i := len(s.order) - 1; i >= 0 && s.height(s.order[i], 0) > s.level && s.hasRoom(idle); i-- {
		if s.pour(s.order[i], idle) {
			return true
		}
	}
	return false
}

func (s *scale) partitionsOf(w Worker) []int32 {
	if s.seats[w] == nil {
		for at := range s.t.seatsOf(w) {
			s.seats[w] = append(s.seats[w], s.t.partitionOf(at))
		}
		slices.SortFunc(s.seats[w], s.heavierFirst)
	}
	return s.seats[w]
}

// upTo is a worker's partitions that weigh no more than some load, heaviest first.
func (s *scale) upTo(w Worker, load float64) []int32 {
	partitions := s.partitionsOf(w)
	at, _ := slices.BinarySearchFunc(partitions, load, func(p int32, load float64) int { return int(2*count(s.weighs[p] <= load) - 1) })
	return partitions[at:]
}

// A move that changes a worker's load by less than this part of it is not worth making.
const negligible = 1e-6

// pour makes the largest move that leaves neither worker outside the band on the far side of the level.
func (s *scale) pour(from, to Worker) bool {
	if !s.hasRoom(to) {
		return false
	}
	most := min(s.carried[from]-s.level*(1-s.band/2)*s.weight(from), s.level*(1+s.band/2)*s.weight(to)-s.carried[to])
	for _, p := range s.upTo(from, most) {
		if !s.gains(from, to, s.weighs[p]) {
			continue
		} else if s.allows(p, from, to) {
			s.transfer(p, from, to)
			return true
		}
	}
	return false
}

// gains reports whether moving some load leaves both workers lower than the giver was.
func (s *scale) gains(from, to Worker, load float64) bool {
	return s.peak(from, to, load) < s.height(from, 0)*(1-negligible)
}

func (s *scale) peak(from, to Worker, load float64) float64 {
	return max(s.height(from, -load), s.height(to, load))
}

const noPartition = -1

// A deal gives one partition for another, or for none.
type deal struct {
	with       Worker
	give, take int32
	peak       float64
}

// trade makes the move or swap that brings a busy worker lowest, though it may leave another above the band.
func (s *scale) trade(busy Worker) bool {
	best := deal{with: Nobody, peak: math.Inf(1)}
	for _, w := range s.order[:min(len(s.order), partners)] {
		if s.height(w, 0) >= s.height(busy, 0)-s.level*s.band/2 {
			break
		}
		for _, p := range s.partitionsOf(busy) {
			if s.allows(p, busy, w) {
				s.improveDeal(&best, busy, w, p)
			}
		}
	}
	if best.with == Nobody {
		return false
	}
	if s.transfer(best.give, busy, best.with); best.take != noPartition {
		s.transfer(best.take, best.with, busy)
	}
	return true
}

func (s *scale) improveDeal(best *deal, busy, w Worker, p int32) {
	consider := func(q int32, load float64) {
		if peak := s.peak(busy, w, load); peak < best.peak && s.gains(busy, w, load) && (q == noPartition || s.allows(q, w, busy)) {
			*best = deal{w, p, q, peak}
		}
	}
	if s.hasRoom(w) {
		consider(noPartition, s.weighs[p])
	}
	// The best swap is on one side or the other of that which would leave the two level.
	even := (s.height(busy, 0) - s.height(w, 0)) / (1/s.weight(busy) + 1/s.weight(w))
	theirs := s.partitionsOf(w)
	at := len(theirs) - len(s.upTo(w, s.weighs[p]-even))
	for _, q := range theirs[max(0, at-2):min(len(theirs), at+2)] {
		// A swap costs two moves, so it has to be worth more.
		if load := s.weighs[p] - s.weighs[q]; load/s.weight(busy) > s.level*s.band/8 {
			consider(q, load)
		}
	}
}

func (s *scale) transfer(p int32, from, to Worker) {
	at, _ := slices.BinarySearchFunc(s.partitionsOf(from), p, s.heavierFirst)
	s.seats[from] = slices.Delete(s.seats[from], at, at+1)
	at, _ = slices.BinarySearchFunc(s.partitionsOf(to), p, s.heavierFirst)
	s.seats[to] = slices.Insert(s.seats[to], at, p)
	s.reseat(p, from, to)
	s.carry(from, -s.weighs[p])
	s.carry(to, s.weighs[p])
}
