package reservation

// A pass books stages one after another, each as soon as it can, in the time of its heading, with as many gangs as fit.
type pass struct {
	*course
	heading heading
	// relaxed ignores workers, averages and gaps. For a chain, or one stage, such a pass succeeds if anything can.
	relaxed bool
	// tinkering is how many steps it may still spend on seating other bookings elsewhere.
	tinkering int
	// first and reach are its first start and last end, and gap is by how much it failed to join on.
	first, reach, gap instant
}

// run leaves the plan as it was, unless it succeeds. A chain that comes apart is slid along by the gap, and tried again.
func (p *pass) run(wants []want) bool {
	for start := p.heading.view(p.window).start; ; start = p.first + p.gap {
		p.first, p.reach, p.gap = never, p.course.reach, 0
		if p.try(func() bool { return p.bookFrom(start, wants) }) {
			return true
		} else if p.gap == 0 || p.course.reach != noReach || p.spent() {
			return false
		}
	}
}

func (p *pass) bookFrom(start instant, wants []want) bool {
	for i, w := range wants {
		if !p.fill(w, p.probe(p.heading, w, start, wants[i+1:])) {
			if p.stuck == nil {
				p.stuck = w.gauge
			}
			return false
		}
		if p.chained {
			start = p.reach
		}
	}
	return true
}

func (p *pass) fill(w want, at probe) bool {
	for liked := p.liked(w.gauge); p.findStart(w.gauge, &at); {
		k, unseated := p.wave(w, at.stretch(), liked)
		if k != nil {
			p.first, p.reach, liked = min(p.first, at.at), max(p.reach, at.at+at.length), k.seating
			if w.tasks -= k.Count; p.crowded() || w.tasks == 0 {
				return !p.crowded()
			}
		}
		if unseated {
			p.skipUnseated(w.gauge, &at)
		} else {
			at.at += at.step
		}
		p.giveUpIfSpent(&at)
	}
	return false
}

func (p *pass) findStart(g *gauge, at *probe) bool {
	if p.relaxed {
		p.fitUnder(g.overall, at, g.GangSize())
		return !at.failed()
	}
	if p.seek(g, at) && (len(p.wants) > 1 || p.wants[0].tasks > g.GangSize()) {
		p.hampered = true
	}
	if p.joined && p.reach != noReach && !at.failed() {
		p.gap = max(0, at.at-p.reach)
	}
	return !at.failed() && p.gap == 0
}

// wave books as many gangs as it can over a span, if any. It reports whether more would have fitted but for seats.
func (p *pass) wave(w want, over span, liked seating) (k *Booking, unseated bool) {
	room := w.wholeGangs(p.roomUnder(w.overall, over, w.tasks))
	if p.relaxed {
		var nowhere seating
		if len(w.pools) == 1 {
			nowhere.shares = []share{{w.pools[0].name, room}}
		}
		k = p.newBooking(p.of, w.index, over, room)
		p.put(k, nowhere)
		return k, false
	}
	wanted := w.wholeGangs(p.roomOnAverage(w.averages, over, room))
	seats, found := p.gather(p.offersFor(w.gauge, over, liked, wanted))
	count := w.wholeGangs(found)
	p.hampered = p.hampered || count < room
	if k = p.squeeze(w, over, liked, count, min(wanted, p.atOnce(w.gauge))); k == nil && count > 0 {
		k = p.newBooking(p.of, w.index, over, count)
		p.put(k, seatingOf(firstSeats(seats, found-count)))
	}
	if k != nil {
		count = k.Count
	}
	return k, count < wanted
}

// squeeze tries for more tasks than there are seats for as things stand.
func (p *pass) squeeze(w want, over span, liked seating, seated, wanted int) *Booking {
	for ; wanted > seated && p.tinkering > 0; wanted = seated + w.wholeGangs((wanted-seated)/2) {
		k, before := p.newBooking(p.of, w.index, over, wanted), p.used()
		found := p.within(p.tinkering/2, func() bool { return p.repack(k, liked) })
		if p.tinkering -= 1 + max(0, p.used()-before)/p.scale; found {
			return k
		}
	}
	return nil
}
