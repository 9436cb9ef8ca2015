package balance

import (
	"math"
	"slices"
)

// A toll is what a plan costs. Each part outweighs any amount of those after it.
type toll struct {
	harm, own   int64 // the rule cost to the replicas that are shifted, and to the newcomer
	moves, bulk int64 // of the settled ones
	shifts      int64 // of all
}

var endlessToll = toll{harm: math.MaxInt64}

func (t toll) plus(u toll) toll {
	return toll{t.harm + u.harm, t.own + u.own, t.moves + u.moves, t.bulk + u.bulk, t.shifts + u.shifts}
}

func (t toll) compare(u toll) int {
	return slices.Compare([]int64{t.harm, t.own, t.moves, t.bulk, t.shifts}, []int64{u.harm, u.own, u.moves, u.bulk, u.shifts})
}

// A shift is one step of a plan. It drops the replica if it is to Nobody.
type shift struct {
	*resident
	to   Worker
	harm int64
}

// A trial searches for a plan by branch and bound. It seats a newcomer on a host that has no room,
// and then, for as long as some worker is overfull, shifts one of that worker's replicas.
type trial struct {
	*floorplan
	harm  int64 // the most that a shift may do
	steps int

	plan     []shift
	touched  []Worker // the targets of the plan
	best     []shift
	bestToll toll
}

const (
	// Where many workers have room for a replica, it goes to the best of this many.
	targetsCompared = 8
	stepsPerShift   = 4 * targetsCompared
)

// try looks for a better plan than the best, and returns the steps that it took.
func (t *trial) try(newcomer *resident, host Worker, detours, steps int) int {
	paid := toll{own: newcomer.t.holdCost(newcomer.p, host, Nobody).rule}
	if newcomer.from != Nobody && newcomer.from != host {
		paid.moves, paid.bulk = 1, newcomer.shape.bulk // it is running, and lost its seat in this solve
	}
	t.steps = steps
	t.extend(shift{resident: newcomer, to: host}, 0, detours, paid)
	return steps - t.steps
}

// extend adds a shift to the plan, searches on from there, and takes it back. If the
// worker that it leaves is still overfull, the search goes on from the same one of its stacks.
func (t *trial) extend(s shift, number, detours int, paid toll) {
	from := s.at
	t.relocate(s.resident, s.to)
	touched := len(t.touched)
	if s.to != Nobody && !slices.Contains(t.touched, s.to) {
		t.touched = append(t.touched, s.to)
	}
	s.shifted, t.plan = true, append(t.plan, s)

	least, overfull := paid, Nobody
	for _, w := range t.touched {
		if t.sites[w].free.isShort() {
			if least = least.plus(t.leastToll(w)); overfull == Nobody || w == from {
				overfull = w
			}
		}
	}
	if t.steps--; least.compare(t.bestToll) < 0 && overfull != Nobody {
		t.relieve(overfull, number*int(count(overfull == from)), detours, paid)
	} else if least.compare(t.bestToll) < 0 {
		passable, steps := t.isPassable(t.touched)
		if t.steps -= steps; passable {
			t.best, t.bestToll = slices.Clone(t.plan), paid
		}
	}

	s.shifted, t.plan, t.touched = false, t.plan[:len(t.plan)-1], t.touched[:touched]
	t.relocate(s.resident, from)
}

// leastToll is no more than it would cost to relieve a worker.
func (f *floorplan) leastToll(w Worker) (least toll) {
	site := &f.sites[w]
	for d, free := range site.free {
		if free >= 0 {
			continue
		}
		largest := int64(1)
		for _, l := range site.stacks {
			largest = max(largest, int64(l.shape.size[d]))
		}
		least.shifts = max(least.shifts, min((-int64(free)-1)/largest+1, unlimited))
		least.bulk = max(least.bulk, int64(min(float64(-free)*f.unit[d], wholeBulk)))
	}
	if len(site.stacks) > 0 && !site.stacks[0].settled {
		return toll{shifts: least.shifts}
	} else if len(site.stacks) > 0 && least.shifts <= int64(f.replicas.load[w]) {
		least.bulk = max(least.bulk, least.shifts*site.stacks[len(site.stacks)-1].shape.bulk)
	}
	least.moves = least.shifts
	return least
}

// relieve tries each way to take one replica off an overfull worker.
func (t *trial) relieve(w Worker, firstStack, detours int, paid toll) {
	for i := firstStack; i < len(t.sites[w].stacks) && t.steps > 0; i++ {
		l, next := t.sites[w].stacks[i], paid.plus(toll{shifts: 1})
		if l.settled {
			next = next.plus(toll{moves: 1, bulk: l.shape.bulk})
		}
		if t.steps--; t.helps(l.shape, w) && next.compare(t.bestToll) < 0 {
			t.shiftFrom(l, i, detours, next)
		}
	}
}

func (t *trial) helps(s *shape, w Worker) bool {
	for d, free := range t.sites[w].free {
		if free < 0 && s.size[d] > 0 {
			return true
		}
	}
	return false
}

// shiftFrom tries workers that have room, then those that have not, and then dropping a standby.
func (t *trial) shiftFrom(l *stack, number, detours int, paid toll) {
	goOn := func() bool { return t.steps > 0 && paid.compare(t.bestToll) < 0 }
	try := func(s shift, detours int) {
		if s.resident != nil && goOn() {
			t.extend(s, number, detours, paid.plus(toll{harm: s.harm}))
		}
	}
	for _, s := range t.directShifts(l) {
		try(s, detours)
	}
	members := l.shape.whole.members
	for i := 0; detours > 0 && i < len(members) && goOn(); i++ {
		// Each host begins with other workers, since none has the steps to try them all in a large fleet.
		w := members[(i+int(t.fleet.workers[t.touched[0]].rank))%len(members)]
		if t.steps--; t.isOpen(l.shape, w) && !t.sites[w].free.holds(l.shape.size) && t.canOwe(w, l.shape.size) {
			try(t.choose(l, w), detours-1)
		}
	}
	if t.harm == dropping {
		try(t.choose(l, Nobody), detours)
	}
}

// canOwe keeps a worker's shortfall from overflowing.
func (t *trial) canOwe(w Worker, size vector) bool {
	for d, free := range t.sites[w].free {
		if free <= math.MinInt64+size[d] {
			return false
		}
	}
	return true
}

// directShifts lists some shifts to workers that have room, the best for balance first.
func (t *trial) directShifts(l *stack) (shifts []shift) {
	s := l.shape
	offer := func(w Worker) {
		if t.steps--; t.sites[w].free.holds(s.size) {
			if chosen := t.choose(l, w); chosen.resident != nil {
				shifts = append(shifts, chosen)
			}
		}
	}
	for _, w := range t.touched {
		if !s.isListed[w] && t.isOpen(s, w) {
			offer(w)
		}
	}
	for i := 0; i < len(s.roomy) && len(shifts) < targetsCompared && t.steps > 0; i++ {
		s.cursor = (s.cursor + 1) % len(s.roomy)
		offer(s.roomy[s.cursor])
	}
	merit := func(s shift) cost {
		step := t.fleet.workers[s.to].step
		return cost{s.harm, int64(2*s.t.cells.get(s.to).count+1) * step, int64(2*t.replicas.load[s.to]+1) * step, int64(t.fleet.workers[s.to].rank)}
	}
	slices.SortFunc(shifts, func(x, y shift) int { return merit(x).compare(merit(y)) })
	return shifts
}

// A stack may be long, and all of it kept from a worker for the same reason.
const residentsCompared = 16

// choose finds the resident of a stack that does the least harm by going to a worker, if any may.
func (t *trial) choose(l *stack, to Worker) (best shift) {
	looked := 0
	for _, r := range slices.Backward(l.inOrder()) {
		if r.shifted {
			continue
		}
		if harm, allowed := r.harmOf(to); allowed && harm > t.harm {
			t.spared = true
		} else if allowed && (best.resident == nil || harm < best.harm) {
			best = shift{r, to, harm}
		}
		if t.steps, looked = t.steps-1, looked+1; looked == residentsCompared || best.resident != nil && (best.harm == 0 || to == Nobody) {
			break
		}
	}
	return best
}

func (r *resident) harmOf(to Worker) (harm int64, allowed bool) {
	if to == Nobody {
		return vacancyCost, r.t.held(r.p) > 1
	}
	return max(0, r.t.holdCost(r.p, to, r.at).rule-r.t.holdCost(r.p, r.at, r.at).rule), r.mayGoTo(to)
}
