package reservation

import (
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A board is a copy of who sits where, on which seats can be moved about far more cheaply than in the plan.
// It is filled as far in time as it is used. There is one at a time, and its lanes are kept in the workers.
type board struct {
	book    *Book
	covered span
	used    []*lane
}

// A party is a booking on a board, or a pin.
type party struct {
	booking *Booking
	span    span
	size    model.Size
	fixed   bool
	// standing counts its tasks that have no seat, by pool, and shoves how often it has had to give way.
	standing []share
	shoves   int
	// pivot is where it left its last seat free: the instant of its span that is nearest the pivot of the party that shoved it.
	pivot instant
	// joined are the lanes that it has gone to.
	joined []*lane
}

// A lane is one worker's pieces, by start.
type lane struct {
	worker *worker
	pieces []piece
	// longest is the length of the longest piece, and is zero while the lane is not on the board.
	longest instant
}

// A piece is the tasks that a party has on one worker.
type piece struct {
	span  span
	party *party
	count int
}

// newBoard must be followed by wipe.
func (b *Book) newBoard(over span) *board {
	d := &board{book: b, covered: over}
	d.enter(over, span{})
	for p := range b.pins.Before(never) {
		d.add(&p.worker.lane, &party{span: p.span, size: p.size, fixed: true}, 1)
	}
	b.steps += b.pins.Len()
	return d
}

func (d *board) wipe() {
	for _, l := range d.used {
		clear(l.pieces)
		l.pieces, l.longest = l.pieces[:0], 0
	}
}

// cover makes sure that all is on the board that meets a span.
func (d *board) cover(over span) {
	d.enter(span{over.start, d.covered.start}, d.covered)
	d.enter(span{d.covered.end, over.end}, d.covered)
	d.covered = d.covered.hull(over)
}

func (d *board) enter(over, known span) {
	if over.empty() {
		return
	}
	for k := range d.book.agenda.during(over) {
		if k.span.meets(known) {
			continue
		}
		p := &party{booking: k, span: k.remainder(), size: k.stage().size, fixed: k.anchored() || k.short}
		for _, s := range k.seats {
			d.insert(&s.worker.lane, piece{p.span, p, s.count})
		}
		if d.book.steps += 2 + len(k.seats)/2; d.book.spent() {
			return
		}
	}
}

func (d *board) insert(l *lane, next piece) {
	if l.longest == 0 {
		d.used = append(d.used, l)
	}
	at := len(l.pieces)
	for at > 0 && next.precedes(&l.pieces[at-1]) {
		at--
	}
	l.pieces, l.longest = slices.Insert(l.pieces, at, next), max(l.longest, next.span.length())
}

// precedes gives the same order on every leader.
func (p *piece) precedes(other *piece) bool {
	if p.span.start != other.span.start || p.party.booking == nil || other.party.booking == nil {
		return p.span.start < other.span.start
	}
	return compareBookings(p.party.booking, other.party.booking) < 0
}

// from is a place before which every piece has ended by some time.
func (l *lane) from(t instant) int {
	low, high := 0, len(l.pieces)
	for t -= l.longest; low < high; {
		if middle := (low + high) / 2; l.pieces[middle].span.start <= t {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

func (l *lane) find(p *party) int {
	for i := l.from(p.span.start); i < len(l.pieces) && l.pieces[i].span.start <= p.span.start; i++ {
		if l.pieces[i].party == p {
			return i
		}
	}
	return -1
}

// add seats some of a party's tasks, or with a negative number takes them off.
func (d *board) add(l *lane, p *party, count int) {
	if at := l.find(p); at < 0 {
		d.insert(l, piece{p.span, p, count})
		p.joined = append(p.joined, l)
	} else if l.pieces[at].count += count; l.pieces[at].count == 0 {
		l.pieces = slices.Delete(l.pieces, at, at+1)
	}
}

// takeSeating takes a party off the board, and returns where it sat.
func (d *board) takeSeating(p *party) seating {
	var seats []seat
	for _, s := range p.booking.seats {
		p.joined = append(p.joined, &s.worker.lane)
	}
	for _, l := range p.joined {
		if at := l.find(p); at >= 0 {
			count := l.pieces[at].count
			seats = append(seats, seat{l.worker, l.worker.pool, count, min(count, p.booking.seatOn(l.worker.name).chosen)})
			d.add(l, p, -count)
		}
	}
	d.book.steps += len(p.joined)
	return seatingOf(seats)
}
