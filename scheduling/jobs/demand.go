package jobs

import (
	"time"

	"github.com/coordinator/coordinator/scheduling/place"
)

// demand tells placement how many of each group's tasks are due.
func (b *Book) demand(j *job) {
	j.noteDue()
	open := b.reviewGang(j) && j.status.Outcome == "" && j.refusal == nil && j.trespass == nil && !j.dormant && j.stranded == 0
	j.wanted = 0
	for _, g := range j.groups {
		wanted := g.idle() * one(open && g.awaits == nil)
		if open && j.status.Repairing {
			wanted = g.missing()
		}
		if wanted = max(0, wanted-g.marked); g.marked > 0 && len(g.spec.MinDomains)+len(g.spec.Locality) > 0 {
			wanted = 0 // the others would count on the earmarks to meet its rules
		}
		if j.wanted += wanted; wanted != g.wanted || g.newDemand || wanted > 0 && len(g.suspects) > 0 {
			b.want(g, wanted)
		}
	}
	if j.wanted > 0 && j.status.WaitingSince.IsZero() {
		j.status.WaitingSince = b.now.UTC()
	}
	j.placed.Share().Since = j.status.WaitingSince
}

func (b *Book) want(g *group, wanted int) {
	if wanted == 0 || b.planning {
		g.since = time.Time{}
	} else if g.since.IsZero() {
		g.since = b.now
	}
	g.wanted, g.newDemand, g.job.staleWhy = wanted, false, true
	shun, bar := b.reviewSuspects(g)
	g.placed.Want(place.Demand{Count: wanted, Since: g.since, Done: g.draws, Shun: shun, Bar: bar})
	b.stir()
}

// noteDue finds what each group waits for.
func (j *job) noteDue() {
	for _, g := range j.groups {
		g.awaits, g.ordered = nil, false
	}
	for _, g := range j.groups {
		g.order()
	}
}

func (g *group) order() {
	if g.ordered || g.spec == nil {
		return
	}
	g.ordered = true
	for _, name := range g.spec.After {
		earlier := g.job.byName[name]
		if !earlier.hasSucceeded() {
			g.awaits = earlier
		} else if earlier.size == 0 {
			earlier.order() // scaling a group to nothing does not undo the order of the others
			g.awaits = earlier.awaits
		}
		if g.awaits != nil {
			return
		}
	}
}
