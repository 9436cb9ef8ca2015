package reservation

import "slices"

// pencil drops an occurrence only if totals prove that it does not fit beside older ones.
func (b *Book) pencil(r *repair) {
	if !r.stands() {
		return
	}
	b.unpark(r)
	b.allow(greedySteps)
	fix := func() bool { return b.putAllBack(r) || b.rebook(r) }
	switch {
	case fix() || b.patiently(func() bool { return b.nudge(r, fix) }):
		b.finish(r)
	case b.ruledOut(r):
		b.drop(r)
	default:
		b.parkLifted(r)
		b.overhaul.leftOver[r.of] = r
	}
}

func (b *Book) ruledOut(r *repair) bool {
	defer b.undo(b.mark())
	b.allow(greedySteps)
	b.resumeStarted(r)
	return !r.of.of.account.queue.reservable || !slices.ContainsFunc(b.courses(r.of, &trial{}), func(c *course) bool {
		return len(c.wants) == 0 || c.obstacle() == noObstacle && !c.disproved()
	})
}

// pencilIn puts a lifted booking in the plan at its own time if the totals allow, with such seats as it has kept.
func (b *Book) pencilIn(k *Booking) bool {
	g, shares := k.gauge(), k.lastSeating().shares
	if len(g.pools) == 1 {
		shares = []share{{g.pools[0].name, k.Count}}
	}
	lacks := func(in share) bool {
		p := g.pool(in.pool)
		return p == nil || b.roomUnder(p.limits, k.remainder(), b.roomUnder(p.totals, k.remainder(), in.count)) < in.count
	}
	if len(shares) == 0 || !b.queueAdmits(k) || slices.ContainsFunc(shares, lacks) {
		return false
	}
	b.put(k, seating{k.seats, shares})
	return true
}

// pencilAfresh books what an occurrence lacks anywhere in its window, without seats.
func (b *Book) pencilAfresh(o *Occurrence) bool {
	return slices.ContainsFunc(b.courses(o, &trial{}), func(c *course) bool {
		return len(c.wants) == 0 || c.obstacle() == noObstacle && slices.ContainsFunc(c.headings(), func(h heading) bool {
			start, p := b.mark(), pass{course: c, heading: h, rigour: sketched}
			sketched := p.run(c.inOrder(h))
			b.undo(start)
			return sketched && b.putAllBack(&repair{lifted: p.sketch})
		})
	})
}
