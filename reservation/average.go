package reservation

import (
	"math"
	"math/bits"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// shareOf is a share of an amount, times a length, rounded down. The share is read to nine decimals, so that 0.7 of 10 is 7.
func shareOf(amount model.Amount, share float64, length instant) wide {
	const billion = 1e9
	hi, lo := bits.Mul64(uint64(amount), uint64(math.Round(min(share, 1)*billion)))
	whole, rest := bits.Div64(hi, lo, billion)
	fraction := wide{lo: rest}.times(int64(length)).holds(wide{lo: billion}, math.MaxInt64)
	return wide{lo: whole}.times(int64(length)).plus(wide{lo: uint64(fraction)})
}

// An average bounds the area under a user's curve over any window.
type average struct {
	need   model.Need
	used   *curve
	window instant
	area   wide
}

// A tally is a point where a curve changes, with the area up to there and the value from there on.
type tally struct {
	at          instant
	area, level wide
}

// tallies go through a span in the time of a heading, and end with its end.
func (b *Book) tallies(c *curve, h heading, over span) []tally {
	list := b.tallySpace[:0]
	for piece, level := range c.levels(h.view(over)) {
		list = append(list, tally{at: h.view(piece).start, level: level})
	}
	if h == backward {
		slices.Reverse(list)
	}
	list = append(list, tally{at: over.end})
	for i := 1; i < len(list); i++ {
		list[i].area = list[i-1].areaAt(list[i].at)
	}
	b.steps += len(list)
	b.tallySpace = list
	return list
}

func (t *tally) areaAt(at instant) wide { return t.area.plus(t.level.times(int64(at - t.at))) }

// windows visits each window that can be the fullest once a stretch is booked, with the area that it has left. Those are the
// ones that have an edge where the curve changes, or on an edge of the stretch.
func (b *Book) windows(a *average, h heading, stretch span, visit func(window span, left wide)) {
	list := b.tallies(a.used, h, stretch.widened(a.window))
	edges := []instant{stretch.start, stretch.end - a.window, stretch.end}
	tail, head := 0, 0
	for start := stretch.start - a.window; start <= stretch.end; {
		end := start + a.window
		for list[tail+1].at <= start {
			tail++
		}
		for head+1 < len(list) && list[head+1].at <= end {
			head++
		}
		visit(span{start, end}, a.area.minus(list[head].areaAt(end)).plus(list[tail].areaAt(start)))
		next := list[tail+1].at
		if head+1 < len(list) {
			next = min(next, list[head+1].at-a.window)
		}
		for _, edge := range edges {
			if edge > start {
				next = min(next, edge)
			}
		}
		start = next
	}
}

// roomOnAverage is how many tasks can be booked over a span, up to some number.
func (b *Book) roomOnAverage(averages []average, over span, most int) int {
	room := most
	for i := range averages {
		a := &averages[i]
		b.windows(a, forward, over, func(window span, left wide) {
			if each := widen(a.need.Amount).times(int64(window.within(over).length())); left.hi < 0 {
				room = 0
			} else if each.positive() && left.atMost(a.area).less(each.times(int64(room))) {
				room = int(left.holds(each, int64(room)))
			}
		})
	}
	b.limited = b.limited || room < most
	return room
}

// skipOverdrawn moves a probe on, if some tasks would overdraw a window there, to where they would overlap it little enough.
func (b *Book) skipOverdrawn(averages []average, p *probe, tasks int) {
	for i := 0; i < len(averages) && !p.failed(); i++ {
		a, stretch := &averages[i], span{p.at, p.at + p.length}
		rate := amountOf(a.need, tasks)
		b.windows(a, p.heading, stretch, func(window span, left wide) {
			if left.less(rate.times(int64(window.within(stretch).length()))) {
				p.skipTo(max(stretch.start+1, window.end-instant(left.holds(rate, int64(a.window)))))
				b.limited = true
			}
		})
	}
}

// areaUnder is that of a curve over a span.
func (b *Book) areaUnder(c *curve, over span) wide {
	list := b.tallies(c, forward, over)
	return list[len(list)-1].area
}
