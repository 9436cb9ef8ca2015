package reservation

import (
	"math/bits"

	"github.com/coordinator/coordinator/model"
)

// A wide is a signed integer of 128 bits. It holds the sum of a cluster's amounts, or an amount times a duration.
type wide struct {
	hi int64
	lo uint64
}

func widen(a model.Amount) wide { return wide{int64(a) >> 63, uint64(a)} }

func (w wide) plus(other wide) wide {
	lo, carry := bits.Add64(w.lo, other.lo, 0)
	return wide{w.hi + other.hi + int64(carry), lo}
}

func (w wide) minus(other wide) wide {
	lo, borrow := bits.Sub64(w.lo, other.lo, 0)
	return wide{w.hi - other.hi - int64(borrow), lo}
}

func (w wide) times(n int64) wide {
	hi, lo := bits.Mul64(w.lo, uint64(n))
	return wide{int64(hi) + w.hi*n + int64(w.lo)*(n>>63), lo}
}

func (w wide) less(other wide) bool { return w.minus(other).hi < 0 }

func (w wide) positive() bool { return wide{}.less(w) }

func (w wide) atLeast(other wide) wide {
	if w.less(other) {
		return other
	}
	return w
}

func (w wide) atMost(other wide) wide {
	if other.less(w) {
		return other
	}
	return w
}

// beyond is by how much it exceeds another, if at all.
func (w wide) beyond(other wide) wide { return w.minus(other).atLeast(wide{}) }

// holds is how many times it holds something positive, from none up to some number.
func (w wide) holds(each wide, most int64) int64 {
	switch {
	case w.less(each):
		return 0
	case each.hi != 0:
		return min(most, int64(w.total().Scaled(model.TotalOf(1, 1), each.total()).Amount()))
	case uint64(w.hi) >= each.lo:
		return most
	}
	quotient, _ := bits.Div64(uint64(w.hi), w.lo, each.lo)
	return int64(min(quotient, uint64(most)))
}

// tasks is holds, for tasks that need an amount each.
func (w wide) tasks(each model.Amount, most int) int { return int(w.holds(widen(each), int64(most))) }

// total must not be given one that is negative.
func (w wide) total() model.Total {
	const half = 1 << 32
	t := model.TotalOf(model.Amount(w.hi), half)
	t.Add(model.Amount(w.lo/half), 1)
	return t.Times(model.TotalOf(half, 1)).Plus(model.TotalOf(model.Amount(w.lo%half), 1))
}

func (w wide) String() string { return w.atLeast(wide{}).total().String() }
