package reservation

import (
	"maps"
	"slices"
	"time"
)

const (
	// An overhaul begins if a replanning has taken overhaulSteps, and manyRepairs still wait.
	overhaulSteps, manyRepairs = 3 * advanceSteps, 64
	// imminent is how near the time to take its room back a booking keeps its seats through an overhaul.
	imminent = instant(time.Minute)
)

// An overhaul is for a loss so large that repairs one by one would take minutes. It parks all that is near, pencils it in again
// by totals alone, the oldest first, and then finds the seats in one sweep through time. What that can't settle is repaired as usual.
type overhaul struct {
	// why is what those are told that lost nothing themselves. It is empty until the overhaul begins.
	why   string
	over  span
	pools set[string]
	// known are the repairs that were waiting.
	known       map[*Occurrence]*repair
	unenlisted  []*entry
	enlisted    []*Occurrence
	unpencilled []*repair
	unseated    []*Booking
	// pencilling says that putBack and rebook look for no seats.
	pencilling bool
	// leftOver could be neither booked nor ruled out.
	leftOver map[*Occurrence]*repair
}

func (b *Book) beginOverhaul() {
	h := &b.overhaul
	*h = overhaul{
		why: b.waiting[0].why, over: b.waiting[0].of.window, pools: set[string]{},
		known: map[*Occurrence]*repair{}, leftOver: map[*Occurrence]*repair{}, pencilling: true,
	}
	for _, r := range b.waiting {
		h.known[r.of], h.over = r, h.over.hull(r.of.window)
		for _, s := range r.of.of.stages {
			for _, pool := range s.PoolNames() {
				h.pools.add(pool)
			}
		}
	}
	h.unenlisted = slices.SortedFunc(maps.Values(b.entries), compareAges)
	b.steps += stepsPerChore * (len(b.waiting) + len(b.entries)) / 2
	b.waiting, b.patience = nil, patienceSteps
}

// goOnOverhauling reports whether it got through, as it does if there is no overhaul.
func (b *Book) goOnOverhauling() bool {
	h := &b.overhaul
	if !drain(b, &h.unenlisted, b.enlist) || !drain(b, &h.unpencilled, b.pencil) {
		return false
	}
	if h.pencilling {
		h.pencilling, h.known = false, nil
		for k := range b.agenda.during(allTime) {
			if b.steps++; len(k.seats) == 0 && !k.short {
				h.unseated = append(h.unseated, k)
			}
		}
	}
	if !drain(b, &h.unseated, func(k *Booking) { b.seatInTurn(k); b.clearRisk(k.entry()) }) {
		return false
	}
	if len(h.leftOver) > 0 {
		b.waiting = slices.SortedFunc(maps.Values(h.leftOver), compareRepairs)
		for _, r := range b.waiting {
			r.outranked = r.outranked && len(b.waiting) >= manyRepairs // since a few can be tried in every way
		}
		b.unparked, h.leftOver = slices.Clone(b.waiting), nil
	}
	return true
}

// enlist parks the occurrences of a reservation that are near the loss. That cuts short any grace, since they would
// otherwise keep room from older ones.
func (b *Book) enlist(e *entry) {
	if e.inForce == nil {
		return
	}
	h := &b.overhaul
	near := func(k *Booking) bool {
		return k.live && k.span.meets(h.over) && slices.ContainsFunc(k.shares, func(in share) bool { _, shared := h.pools[in.pool]; return shared })
	}
	for _, o := range e.inForce.upcoming() {
		r := h.known[o]
		if r == nil && !slices.ContainsFunc(o.Bookings, near) {
			continue
		} else if short := o.firstShort(); r == nil && short != nil {
			r = &repair{of: o, why: b.missing(short)}
		} else if r == nil {
			r = &repair{of: o, why: h.why, bystander: true}
		}
		h.enlisted, h.unpencilled = append(h.enlisted, o), append(h.unpencilled, r)
		for _, k := range o.Bookings {
			if k.live && !k.aside {
				b.park(k, !k.short && (k.anchored() || k.span.start < b.now+instant(b.warning.Ample)+imminent))
			}
		}
	}
}
