package bench_test

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// A flaw names the rule that some bookings break. It is empty if they are valid.
type flaw string

// An auditor judges bookings by the rules alone. It shares no logic with either planner.
type auditor struct {
	venue
	packer
}

func newAuditor(v venue, menu []bulk) *auditor {
	return &auditor{v, packer{menu: menu, known: map[packing]bool{}}}
}

// A stay is a booking, with whose it is and the size of its tasks.
type stay struct {
	model.Booking
	user string
	size bulk
}

func (p promise) stays() (stays []stay) {
	for _, k := range p.bookings {
		stays = append(stays, stay{k, p.User, bulkOf(p.Stages[k.Stage].Resources)})
	}
	return stays
}

// audit judges a promise beside the others of a plan, which it may be in.
func (a *auditor) audit(p promise, plan promises) flaw {
	near := p.stays()
	for name, other := range plan {
		if name != p.Name && other.Deadline.After(p.Arrival.Add(-a.window)) && other.Arrival.Before(p.Deadline.Add(a.window)) {
			near = append(near, other.stays()...)
		}
	}
	return cmp.Or(a.checkStages(p), checkOrder(p), a.checkAverage(p.User, near), a.checkInstants(p, near))
}

func (a *auditor) checkStages(p promise) flaw {
	counts := map[int]int{}
	for _, k := range p.bookings {
		s := &p.Stages[k.Stage]
		spare := k.End.Sub(k.Start) - time.Duration(s.Duration)
		switch counts[k.Stage] += k.Count; {
		case k.Start.Before(p.Arrival) || k.End.After(p.Deadline):
			return "window"
		case k.Start.UnixNano()%int64(a.step) != 0 || k.End.UnixNano()%int64(a.step) != 0 || spare < 0 || spare >= a.step:
			return "step"
		case k.Count <= 0 || k.Count%s.GangSize() != 0:
			return "gang"
		}
	}
	for stage, count := range counts {
		if count != p.Stages[stage].Tasks() {
			return "count"
		}
	}
	if one := p.Order == model.AnyStage; one && len(counts) != 1 || !one && len(counts) != len(p.Stages) {
		return "stages"
	}
	return ""
}

func checkOrder(p promise) flaw {
	if p.Order != model.Sequence && p.Order != model.NoGap {
		return ""
	}
	for _, k := range p.bookings {
		later, covered := false, false
		for _, other := range p.bookings {
			if other.Stage > k.Stage && other.Start.Before(k.End) {
				return "order"
			}
			later, covered = later || other.End.After(k.End), covered || covers(other, k.End)
		}
		if p.Order == model.NoGap && later && !covered {
			return "gap"
		}
	}
	return ""
}

func covers(k model.Booking, at time.Time) bool { return !k.Start.After(at) && k.End.After(at) }

// checkInstants looks wherever a booking starts within the promise's, since use rises only there.
func (a *auditor) checkInstants(p promise, near []stay) flaw {
	for _, rise := range near {
		if !slices.ContainsFunc(p.bookings, func(k model.Booking) bool { return covers(k, rise.Start) }) {
			continue
		}
		var tasks tally
		var users bulk
		for _, s := range near {
			if !covers(s.Booking, rise.Start) {
				continue
			}
			if tasks[slices.Index(a.menu, s.size)] += int16(s.Count); s.user == p.User {
				users = users.plus(s.size.times(s.Count))
			}
		}
		switch {
		case !a.capacity().holds(a.bulkOf(tasks)):
			return "capacity"
		case !a.perUser().holds(users):
			return "userMax"
		case !a.fits(tasks, a.workers):
			return "workers"
		}
	}
	return ""
}

// checkAverage looks at the windows that start or end with a booking, among which is the fullest.
func (a *auditor) checkAverage(user string, near []stay) flaw {
	own := slices.DeleteFunc(slices.Clone(near), func(s stay) bool { return s.user != user })
	budget := a.capacity().times(int(a.window / a.step)).share(a.userAverage)
	for _, edge := range own {
		for _, from := range []time.Time{edge.Start, edge.End.Add(-a.window)} {
			var used bulk
			for _, s := range own {
				within := min(s.End.Sub(from), a.window) - max(s.Start.Sub(from), 0)
				used = used.plus(s.size.times(s.Count * int(max(0, within)/a.step)))
			}
			if !budget.holds(used) {
				return "userAverage"
			}
		}
	}
	return ""
}
