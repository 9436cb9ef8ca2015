package bench_test

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// greedy is the baseline for reservations. It places stages backwards from the deadline, scanning a table that has an entry for
// each step, and never goes back on a choice. It knows the queue's limits, and not the workers' sizes.
type greedy struct {
	venue
	free []bulk
	// allowed is what userMax leaves each user. It is kept only if users have limits.
	allowed map[string][]bulk
}

func newGreedy(v venue) *greedy {
	return &greedy{venue: v, free: slices.Repeat([]bulk{v.capacity()}, int(v.span/v.step)), allowed: map[string][]bulk{}}
}

func (g *greedy) stepOf(t time.Time) int { return int(t.Sub(origin) / g.step) }

func (g *greedy) stepsIn(d time.Duration) int { return int((d + g.step - 1) / g.step) }

func (g *greedy) timeOf(step int) time.Time { return origin.Add(time.Duration(step) * g.step) }

func (g *greedy) allowance(user string) []bulk {
	if g.allowed[user] == nil && min(g.userMax, g.userAverage) < 1 {
		g.allowed[user] = slices.Repeat([]bulk{g.perUser()}, len(g.free))
	}
	return g.allowed[user]
}

// enter adds bookings to the tables, or with -1 takes them out.
func (g *greedy) enter(r *model.Reservation, bookings []model.Booking, times int) {
	for _, k := range bookings {
		taken := bulkOf(r.Stages[k.Stage].Resources).times(k.Count * times)
		for _, table := range [][]bulk{g.free, g.allowance(r.User)} {
			if table == nil {
				continue
			}
			steps := table[g.stepOf(k.Start):g.stepOf(k.End)]
			for i := range steps {
				steps[i] = steps[i].less(taken)
			}
		}
	}
}

func (g *greedy) admit(r *model.Reservation) (bookings []model.Booking) {
	deadline, whole := g.stepOf(r.Deadline), true
	for stage := len(r.Stages) - 1; stage >= 0 && whole; stage-- {
		placed := g.place(r, stage, deadline)
		switch bookings = append(bookings, placed...); {
		case r.Order == model.AnyStage && placed != nil && g.keepsAverage(r):
			return placed
		case r.Order == model.AnyStage:
			g.enter(r, placed, -1)
			bookings = nil
		case placed == nil:
			whole = false
		case r.Order != model.AllStages:
			last := placed[0].End
			whole = r.Order != model.NoGap || isUnbroken(placed) && (stage == len(r.Stages)-1 || last.Equal(g.timeOf(deadline)))
			deadline = g.stepOf(placed[len(placed)-1].Start)
		}
	}
	if whole && bookings != nil && g.keepsAverage(r) {
		return bookings
	}
	g.enter(r, bookings, -1)
	return nil
}

// isUnbroken is for bookings of one length, the latest first.
func isUnbroken(bookings []model.Booking) bool {
	for i := 1; i < len(bookings); i++ {
		if bookings[i].End.Before(bookings[i-1].Start) {
			return false
		}
	}
	return true
}

// place books as many gangs as fit just before a step, and the rest before the step that held those back. It enters all or none.
func (g *greedy) place(r *model.Reservation, stage, end int) (placed []model.Booking) {
	s, allowed := &r.Stages[stage], g.allowance(r.User)
	gang, left := bulkOf(s.Resources).times(s.GangSize()), s.Tasks()/s.GangSize()
	length, first := g.stepsIn(time.Duration(s.Duration)), g.stepsIn(r.Arrival.Sub(origin))
	for left > 0 && end-length >= first {
		gangs, tightest := g.scan(allowed, gang, left, end-length, end)
		if gangs > 0 {
			placed = append(placed, model.Booking{Stage: stage, Start: g.timeOf(end - length), End: g.timeOf(end), Count: gangs * s.GangSize()})
			g.enter(r, placed[len(placed)-1:], 1)
		}
		left, end = left-gangs, tightest
	}
	if left > 0 {
		g.enter(r, placed, -1)
		return nil
	}
	return placed
}

// scan finds how many gangs fit in some steps, and the earliest step that has room for no more. It stops at one that has room for none.
func (g *greedy) scan(allowed []bulk, gang bulk, most, from, to int) (gangs, tightest int) {
	gangs, tightest = most, from
	needed, oneMore := gang.times(most), gang.times(most+1)
	for step := to - 1; step >= from; step-- {
		room := g.free[step]
		if allowed != nil {
			room = bulk{min(room.cpu, allowed[step].cpu), min(room.memory, allowed[step].memory)}
		}
		switch {
		case room.holds(oneMore):
			continue
		case !room.holds(gang):
			return 0, g.pastBlocked(gang, from, step)
		case !room.holds(needed):
			gangs = int(min(room.cpu/gang.cpu, room.memory/gang.memory))
			needed, oneMore = gang.times(gangs), gang.times(gangs+1)
		}
		tightest = step
	}
	return gangs, tightest
}

// pastBlocked goes back over steps that are too full for one gang, in a loop that has nothing else to do.
func (g *greedy) pastBlocked(gang bulk, from, step int) int {
	for step > from && !g.free[step-1].holds(gang) {
		step--
	}
	return step
}

// keepsAverage slides the window over all the steps that a request may have changed.
func (g *greedy) keepsAverage(r *model.Reservation) bool {
	if g.userAverage == 1 {
		return true
	}
	allowed, window, most := g.allowance(r.User), g.stepsIn(g.window), g.perUser()
	from, to := max(0, g.stepOf(r.Arrival)-window), min(len(allowed), g.stepOf(r.Deadline)+window)
	var used bulk
	for step, budget := from, g.capacity().times(window).share(g.userAverage); step < to; step++ {
		if used = used.plus(most.less(allowed[step])); step-window >= from {
			used = used.less(most.less(allowed[step-window]))
		}
		if !budget.holds(used) {
			return false
		}
	}
	return true
}
