package reservation

// A sweep takes a probe along a curve in one walk of its tree. It passes over a subtree that is wholly above the bound or
// wholly within it, and looks at the far end of a stretch first, since what blocks that lets it jump furthest.
type sweep struct {
	probe
	nodes  []node
	visits int
}

// fit moves a probe on to the first stretch over which the curve is within a bound. It returns the steps that this took.
func (c *curve) fit(p *probe, bound wide) int {
	if bound.hi < 0 {
		p.at = never
	}
	if p.failed() || !bound.less(c.summit()) {
		return 0
	}
	s := sweep{probe: *p, nodes: c.nodes}
	s.pass(c.root, never, bound)
	p.at = s.at
	const visitsPerStep = 12
	return 1 + s.visits/visitsPerStep
}

// pass leaves the probe where nothing in a subtree blocks it. The subtree meets the probe's stretch, and its end is in the
// probe's time. Its bound is relative to the value with which it begins in real time.
func (s *sweep) pass(i int32, end instant, bound wide) {
	s.visits++
	n := &s.nodes[i]
	if !bound.less(n.high) {
		return
	} else if bound.less(n.low) {
		s.at = end.up(s.step)
		return
	}
	middle, near, far, nearBound, farBound := n.at, n.child[earlier], n.child[later], bound, bound.minus(n.rise)
	if s.heading == backward {
		middle, near, far, nearBound, farBound = -middle, far, near, farBound, nearBound
	}
	was := s.at
	if middle < was+s.length {
		if s.pass(far, end, farBound); s.at != was || was >= middle {
			return
		}
	}
	if s.pass(near, middle, nearBound); s.at != was && s.at < end && middle < s.at+s.length && !s.failed() {
		s.pass(far, end, farBound)
	}
}
