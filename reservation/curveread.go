package reservation

import "iter"

// A branch is a subtree of a curve, with the time that it covers and the value with which that begins.
type branch struct {
	node int32
	span
	base wide
}

func (c *curve) trunk() branch { return branch{node: c.root, span: allTime} }

func (c *curve) fork(b branch) (before, after branch) {
	n := &c.nodes[b.node]
	return branch{n.child[earlier], span{b.start, n.at}, b.base}, branch{n.child[later], span{n.at, b.end}, b.base.plus(n.rise)}
}

// summit is the most that it ever is.
func (c *curve) summit() wide {
	if c.empty() {
		return wide{}
	}
	return c.nodes[c.root].high
}

// peak is the most that it is over a span, and no less than zero.
func (c *curve) peak(over span) wide {
	if c.empty() || over.empty() {
		return wide{}
	}
	return c.peakUnder(c.trunk(), over, wide{})
}

func (c *curve) peakUnder(b branch, over span, best wide) wide {
	for b.meets(over) {
		high := b.base.plus(c.nodes[b.node].high)
		if !best.less(high) {
			break
		} else if b.node == 0 || b.within(over) == b.span {
			return high
		}
		before, after := c.fork(b)
		switch {
		case !after.meets(over):
			b = before
		case !before.meets(over):
			b = after
		default:
			best, b = c.peakUnder(before, over, best), after
		}
	}
	return best
}

// firstAbove is the first instant of a span at which it exceeds a bound that is not negative, or never.
func (c *curve) firstAbove(over span, bound wide) instant {
	if c.empty() || over.empty() {
		return never
	}
	return c.firstAboveUnder(c.trunk(), over, bound)
}

func (c *curve) firstAboveUnder(b branch, over span, bound wide) instant {
	if !b.meets(over) || !bound.less(b.base.plus(c.nodes[b.node].high)) {
		return never
	} else if b.node == 0 {
		return max(b.start, over.start)
	}
	before, after := c.fork(b)
	if found := c.firstAboveUnder(before, over, bound); found != never {
		return found
	}
	return c.firstAboveUnder(after, over, bound)
}

// levelAt is its value at an instant, and the span over which it has that.
func (c *curve) levelAt(t instant) (span, wide) {
	if c.empty() {
		return allTime, wide{}
	}
	b := c.trunk()
	for b.node != 0 {
		before, after := c.fork(b)
		if b = before; t >= after.start {
			b = after
		}
	}
	return b.span, b.base
}

// levels cuts a span where the curve changes, and yields the pieces in order. The curve must not be changed meanwhile.
func (c *curve) levels(over span) iter.Seq2[span, wide] {
	return func(yield func(span, wide) bool) {
		if c.empty() {
			yield(over, wide{})
		} else {
			c.levelsUnder(c.trunk(), over, yield)
		}
	}
}

func (c *curve) levelsUnder(b branch, over span, yield func(span, wide) bool) bool {
	if !b.meets(over) {
		return true
	} else if b.node == 0 {
		return yield(b.within(over), b.base)
	}
	before, after := c.fork(b)
	return c.levelsUnder(before, over, yield) && c.levelsUnder(after, over, yield)
}
