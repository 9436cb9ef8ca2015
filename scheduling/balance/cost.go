package balance

import "math"

// A cost has four parts, each of which outweighs any amount of those after it.
type cost struct {
	rule  int64 // vacant seats, pins, workers that have failed, and spread
	cell  int64 // a worker's share of one set
	total int64 // its share of all sets
	move  int64
}

// The parts of a rule cost. Each two replicas of a partition in one zone cost 1.
const (
	vacancyCost = 1 << 38
	orphanCost  = 1 << 50 // on top, for a partition that has no replica at all
	stopCost    = 1 << 31 // and on top of that, if it had one
	pinCost     = 1 << 27
	suspectCost = 1 << 24
)

// The parts of a move cost.
const (
	moveCost     = 1 << 24
	sizeCost     = 2 // for each smaller size that there is
	diskDiscount = 1
)

var endless = cost{rule: math.MaxInt64}

func (c cost) plus(d cost) cost {
	return cost{c.rule + d.rule, c.cell + d.cell, c.total + d.total, c.move + d.move}
}

func (c cost) minus(d cost) cost {
	return cost{c.rule - d.rule, c.cell - d.cell, c.total - d.total, c.move - d.move}
}

func (c cost) less(d cost) bool {
	switch {
	case c.rule != d.rule:
		return c.rule < d.rule
	case c.cell != d.cell:
		return c.cell < d.cell
	case c.total != d.total:
		return c.total < d.total
	default:
		return c.move < d.move
	}
}

func (c cost) min(d cost) cost {
	if d.less(c) {
		return d
	}
	return c
}

func (c cost) compare(d cost) int {
	if c == d {
		return 0
	} else if c.less(d) {
		return -1
	}
	return 1
}

// A curve prices the units on each of some workers that are alike. n units cost n² / weight,
// except that the one which rounds a share up costs the same on every worker.
type curve struct {
	workers     int32
	least, most int32
	roundsUp    int32 // the unit that does, or 0
	step, even  int64
}

// cost is that of the n-th unit.
func (c *curve) cost(n int32) int64 {
	if n == c.roundsUp {
		return c.even
	}
	return (2*int64(n) - 1) * c.step
}

// upTo counts one worker's units that cost no more than a price.
func (c *curve) upTo(price int64) int32 {
	if price < 0 {
		return c.least
	} else if c.step == 0 {
		return c.most
	}
	n := (price/c.step + 1) / 2
	if up := int64(c.roundsUp); up > 0 && (n == up || n == up-1) {
		n = up - int64(count(c.even > price))
	}
	return int32(min(max(n, int64(c.least)), int64(c.most)))
}

type curves []curve

func (cs curves) upTo(price int64) (units int64) {
	for i := range cs {
		units += int64(cs[i].workers) * int64(cs[i].upTo(price))
	}
	return units
}

func (cs curves) room() (units int64) {
	for _, c := range cs {
		units += int64(c.workers) * int64(c.most)
	}
	return units
}

// level is the lowest price at which there are so many units, or as many as there is room for.
func (cs curves) level(units int64) int64 {
	return lowestPrice(min(units, cs.room()), cs.even(), cs.upTo)
}

// even is the price of rounding a share up, which is most often the level.
func (cs curves) even() (price int64) {
	for i := range cs {
		price = max(price, cs[i].even)
	}
	return price
}

func lowestPrice(units, likely int64, upTo func(price int64) int64) int64 {
	if upTo(likely) >= units && upTo(likely-1) < units {
		return likely
	}
	low, high := int64(-1), int64(1)
	for upTo(high) < units && high < math.MaxInt64/2 {
		high *= 2
	}
	for low < high {
		if middle := low + (high-low)/2; upTo(middle) >= units {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

// A span is the counts from least to most.
type span struct{ least, most int32 }

func (s span) has(n int32) bool    { return s.least <= n && n <= s.most }
func (s span) clamp(n int32) int32 { return min(max(n, s.least), s.most) }
func (s span) covers(t span) bool  { return s.least <= t.least && t.most <= s.most }

func (s *span) include(n int32) { *s = span{min(s.least, n), max(s.most, n)} }

func count(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}
