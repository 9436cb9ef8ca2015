package reservation

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// offerDeadline sets a refusal's earliest deadline, and returns the sentence that says so.
func (b *Book) offerDeadline(r *Reservation, refused *trial, refusal *model.Refusal) string {
	s, step := &refused.shortfall, r.account.queue.step()
	if s.obstacle == gangTooWide {
		return "No deadline would do"
	}
	asked := instantOf(r.request.Deadline)
	t := b.rehearse(r)
	if t.overrun == never {
		return noOffer(t, s)
	}
	enough := max((asked + t.overrun).up(step), (asked + 1).up(step))
	if exact := r.count == 1 && !t.inexact && t.overrun > 0; !exact {
		enough = b.narrow(r, asked.down(step), enough)
	}
	if enough > lastInstant {
		return "No deadline that would do was found"
	}
	refusal.EarliestDeadline = enough.time()
	return "The earliest deadline that would be accepted is " + enough.String()
}

func noOffer(endless *trial, refused *shortfall) string {
	switch s := &endless.shortfall; {
	case endless.tooLarge:
		return "No deadline would do, since " + tooLarge
	case endless.doubtful || s.of == nil:
		return "No deadline that would do was found"
	case s.obstacle == gangTooWide && refused.obstacle != gangTooWide:
		return fmt.Sprintf("No deadline would do, since %s", s.describe(s.limitIsTighter()))
	}
	return "No deadline would do"
}

// rehearse books a request as early as it can be, whatever its deadline. The overrun is never if even that fails.
func (b *Book) rehearse(r *Reservation) *trial {
	start, t := b.mark(), &trial{endless: true, dry: r.count == 1 && b.frontiers.Len() == 0}
	if !b.attempt(r, t) {
		t.overrun = never
	}
	b.undoFreely(start)
	return t
}

// narrow finds the least deadline that is accepted, given one that is not and one that should be. It returns only what it has
// seen accepted, or never.
func (b *Book) narrow(r *Reservation, refused, enough instant) instant {
	const doublings = 8
	asked, step := refused, r.account.queue.step()
	for tries := 0; !b.wouldAccept(r, enough, b.undoFreely); tries++ {
		if tries == doublings || enough-asked > lastInstant-enough || b.spent() {
			return never
		}
		refused, enough = enough, enough+(enough-asked)
	}
	// The first guess is most often right, which one try can show.
	for middle := enough - step; middle > refused && !b.spent(); middle = (refused + (enough-refused)/2).down(step) {
		if b.within(offerSteps/2, func() bool { return b.wouldAccept(r, middle, b.undo) }) {
			enough = middle
		} else {
			refused = middle
		}
	}
	return enough
}

func (b *Book) wouldAccept(r *Reservation, deadline instant, undo func(mark)) bool {
	start, asked := b.mark(), r.deadline
	r.deadline = deadline.time()
	accepted := deadline <= lastInstant && b.attempt(r, &trial{hasty: true})
	undo(start)
	r.deadline = asked
	return accepted
}
