package reservation

// A rigour says which rules a pass keeps.
type rigour int

const (
	// relaxed ignores workers, averages and gaps. For a chain, or one stage, such a pass succeeds if anything can.
	relaxed rigour = iota
	// sketched ignores only workers.
	sketched
	seated
)

// A pass books stages one after another, each as soon as it can, in the time of its heading, with as many gangs as fit.
type pass struct {
	*course
	heading heading
	rigour  rigour
	// tinkering is how many steps it may still spend on seating other bookings elsewhere.
	tinkering int
	// first and reach are its first start and last end, and gap is by how much it failed to join on.
	first, reach, gap instant
	// sketch has the bookings of a pass that ignores workers. They are in the plan only if others could overlap them.
	sketch []*Booking
}

// run leaves the plan as it was, unless it succeeds. A chain that comes apart is slid along by the gap, and tried again.
func (p *pass) run(wants []want) bool {
	for start := p.heading.view(p.window).start; ; start = p.first + p.gap {
		p.first, p.reach, p.gap, p.sketch = never, p.course.reach, 0, p.sketch[:0]
		if p.try(func() bool { return p.bookFrom(start, wants) }) {
			return true
		} else if p.gap == 0 || p.course.reach != noReach || p.pastAll(p.heading, p.first) || p.spent() {
			return false
		}
	}
}

func (p *pass) bookFrom(start instant, wants []want) bool {
	for i, w := range wants {
		if !p.fill(w, p.probe(p.heading, w, start, wants[i+1:]), i+1 == len(wants)) {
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

func (p *pass) fill(w want, at probe, last bool) bool {
	ahead, skipped := at.length, noReach
	for liked := p.liked(w.gauge); p.findStart(w.gauge, &at); p.giveUpIfSpent(&at) {
		wanted, count := p.room(w, at.stretch()), 0
		if p.rigour == seated {
			count, liked = p.seatWave(w, at.stretch(), wanted, liked)
		} else if count = wanted; !p.sketchWave(w, at.stretch(), count, last) {
			return false
		}
		if count > 0 {
			p.first, p.reach = min(p.first, at.at), max(p.reach, at.at+at.length)
			if w.tasks -= count; p.crowded() || w.tasks == 0 {
				return !p.crowded()
			}
		}
		if count < wanted {
			if ahead = ahead.repeated(2); at.at != skipped {
				ahead = at.length
			}
			p.skipUnseated(w.gauge, &at, ahead)
			skipped = at.at
		} else {
			at.at += at.step
		}
	}
	return false
}

func (p *pass) findStart(g *gauge, at *probe) bool {
	if p.rigour == relaxed {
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

// room is for a span that is known to have room for one gang.
func (p *pass) room(w want, over span) int {
	if w.tasks == w.GangSize() {
		return w.tasks
	}
	room := w.wholeGangs(p.roomUnder(w.overall, over, w.tasks))
	if p.rigour == relaxed {
		return room
	}
	allowed := w.wholeGangs(p.roomOnAverage(w.averages, over, room))
	p.hampered = p.hampered || allowed < room
	return allowed
}

// sketchWave fails if it is plain that there can't be seats.
func (p *pass) sketchWave(w want, over span, count int, last bool) bool {
	if p.rigour == sketched && count > p.atOnce(w.gauge) {
		p.hampered = true
		return false
	}
	k := p.newBooking(p.of, w.index, over, count)
	if p.sketch = append(p.sketch, k); count < w.tasks || !last && (!p.chained || len(w.averages) > 0) {
		var nowhere seating
		if len(w.pools) == 1 {
			nowhere.shares = []share{{w.pools[0].name, count}}
		}
		p.put(k, nowhere)
	}
	return true
}

// seatSketch puts the bookings of a sketch in the plan, which must not have them yet, or none of them.
func (p *pass) seatSketch() bool {
	// Bookings that can't overlap need no seats just to show that they could have them.
	dry := p.trial.dry && p.chained && len(p.sketch) == len(p.wants)
	return p.try(func() bool {
		var liked seating
		for i, k := range p.sketch {
			g := k.gauge()
			if i == 0 || p.sketch[i-1].Stage != k.Stage {
				liked = p.liked(g)
			}
			k.seating = seating{}
			quickly := func() bool { return dry && p.hasSeats(g, k, liked) || p.seatQuickly(k, liked) }
			if !p.freeIfDone(quickly) && !p.repack(k, liked) || p.crowded() {
				return false
			}
			liked = k.seating
		}
		return true
	})
}

func (b *Book) hasSeats(g *gauge, k *Booking, liked seating) bool {
	_, count := b.gather(b.offersFor(g, k.span, liked, k.Count))
	return count == k.Count
}

// seatWave books as many gangs over a span as it finds seats for, up to some number of tasks.
func (p *pass) seatWave(w want, over span, wanted int, liked seating) (int, seating) {
	seats, found := p.gather(p.offersFor(w.gauge, over, liked, wanted))
	count := w.wholeGangs(found)
	k := p.squeeze(w, over, liked, count, min(wanted, p.atOnce(w.gauge)))
	if k == nil && count == 0 {
		return 0, liked
	} else if k == nil {
		k = p.newBooking(p.of, w.index, over, count)
		p.put(k, seatingOf(firstSeats(seats, found-count)))
	}
	return k.Count, k.seating
}

// squeeze tries for more tasks than there are seats for as things stand.
func (p *pass) squeeze(w want, over span, liked seating, seated, wanted int) *Booking {
	for ; wanted > seated && p.tinkering > nearSteps/8; wanted = seated + w.wholeGangs((wanted-seated)/2) {
		k, before := p.newBooking(p.of, w.index, over, wanted), p.used()
		found := p.within(p.tinkering/6, func() bool { return p.repack(k, liked) })
		if p.tinkering -= 1 + max(0, p.used()-before)/p.scale; found {
			return k
		}
	}
	return nil
}
