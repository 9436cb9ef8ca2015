package reservation

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// refusal explains a failed trial, and offers a deadline that would do.
func (b *Book) refusal(r *Reservation, t *trial) *model.Refusal {
	if t.tooLarge {
		return &model.Refusal{Cause: model.Limit, Reason: tooLarge + ". No deadline would do"}
	}
	refusal, s := &model.Refusal{Cause: model.Infeasible}, t.shortfall
	b.allow(offerSteps)
	if t.doubtful {
		refusal.Cause = model.Unknown
	} else if b.limited {
		refusal.Cause, s = b.causeOf(r, s)
	}
	if s.of == nil {
		refusal.Reason = "older reservations that repeat left it no room for as far ahead as they were followed"
	} else {
		limited := refusal.Cause == model.Limit || refusal.Cause == model.Unknown && s.limitIsTighter()
		at, resource := s.tightest(limited)
		refusal.Reason, refusal.TightestTime, refusal.TightestResource = s.describe(limited), at.time(), resource
		if r.count > 1 {
			refusal.Reason = fmt.Sprintf("in %s, %s", s.of.name(), refusal.Reason)
		}
	}
	if t.doubtful {
		refusal.Reason = "the search reached its limit without finding a way: " + refusal.Reason
	}
	refusal.Reason += ". " + b.offerDeadline(r, t, refusal)
	return refusal
}

// causeOf finds out whether a request would fit but for limits, and if not, what else it lacks.
func (b *Book) causeOf(r *Reservation, strict shortfall) (model.Cause, shortfall) {
	start, t := b.mark(), &trial{hasty: true}
	b.relax(true)
	fits := b.within(offerSteps/4, func() bool { return b.attempt(r, t) })
	b.undoFreely(start)
	b.relax(false)
	if fits || t.doubtful || t.tooLarge {
		return model.Limit, strict
	}
	return model.Infeasible, t.shortfall
}

func (b *Book) relax(lax bool) {
	b.lax = lax
	b.forgetGauges()
}
