package jobs

import (
	"fmt"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/words"
)

// whyUndrawn says what a job's reservation does for the tasks that have not started, or is empty.
func (j *job) whyUndrawn() string {
	p, s := j.pact, &j.status
	switch {
	case p == nil || s.Draw == nil || s.Outcome != "" || s.Waiting+j.marked == 0 && !j.dormant:
		return ""
	case p.inForce == nil && p.pending:
		return fmt.Sprintf("reservation %v has yet to be judged", p.id)
	case p.inForce == nil:
		return fmt.Sprintf("reservation %v does not exist, or was refused", p.id)
	case j.dormant && s.Draw.Expires.IsZero():
		return fmt.Sprintf("reservation %v has no occurrence left to run for", p.id)
	case j.dormant:
		return fmt.Sprintf("it runs for the occurrence of reservation %v that arrives at %s", p.id, s.Draw.Arrival.Format(time.RFC3339))
	case j.queueName() != s.Draw.Queue:
		return fmt.Sprintf("it cannot draw on reservation %v, which is in queue %s", p.id, s.Draw.Queue)
	}
	waits := func(g *group) bool { return g.awaits == nil && g.idle() > 0 }
	if at := slices.IndexFunc(j.groups, func(g *group) bool { return waits(g) && len(g.stages) == 0 }); at >= 0 {
		return fmt.Sprintf("group %s cannot draw on reservation %v: %s", j.groups[at].name, p.id, p.inForce.Spec().WhyNoStage(j.groups[at].spec))
	}
	return j.whyNoBooking(slices.DeleteFunc(slices.Clone(p.holds), func(h *hold) bool {
		return !slices.ContainsFunc(j.groups, func(g *group) bool { return (waits(g) || g.marked > 0) && h.serves(g) })
	}))
}

// whyNoBooking is given those that are due for the groups that wait.
func (j *job) whyNoBooking(holds []*hold) string {
	p := j.pact
	marked := slices.IndexFunc(holds, func(h *hold) bool {
		return slices.ContainsFunc(h.marks, func(m *mark) bool { return m.group.job == j })
	})
	switch {
	case marked >= 0:
		return fmt.Sprintf("reservation %v holds room for %s, from %s", p.id, words.Count(j.marked, "task"), holds[marked].Start.Format(time.RFC3339))
	case slices.ContainsFunc(holds, func(h *hold) bool { return h.short }):
		return fmt.Sprintf("reservation %v has room booked that is missing, or that the job's own rules cannot use", p.id)
	case len(holds) > 0 && j.spec.Gang:
		return fmt.Sprintf("what is left of reservation %v's bookings is too little for the whole gang", p.id)
	case len(holds) > 0:
		return fmt.Sprintf("all that reservation %v has booked for now is in use", p.id)
	case !p.next.IsZero():
		return fmt.Sprintf("the next booking of reservation %v starts at %s", p.id, p.next.Format(time.RFC3339))
	}
	return fmt.Sprintf("reservation %v has no booking left for it", p.id)
}
