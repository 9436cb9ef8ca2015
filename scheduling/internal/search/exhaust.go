package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/coordinator/coordinator/internal/words"
)

// Beyond these sizes a complete search could not finish even one descent in good time.
const (
	exhaustCells = 1 << 18
	exhaustTasks = 1 << 13
)

// troublePerDeadEnd is in units of the difficulty of the mean task.
const troublePerDeadEnd = 0.1

// An exhauster is a complete search. It takes the group that has the fewest choices for the trouble it has given,
// and either puts a task of it on a worker or bars the rest of it from there, and from the untouched workers like it.
// So no two orders of alike tasks, and no two namings of alike workers, are both tried.
type exhauster struct {
	*state
	classOf [][]int
	// seats bounds how many more tasks of a group each worker can take; totals and choices sum them, and count them.
	seats           [][]int32
	totals, choices []int
	trail           []seatChange
	barredSlots     map[[2]int]bool
	waiting         []int
	// takers counts the groups that a worker has seats for, and residents its tasks.
	takers, residents []int
	// demand is that of the tasks that are waiting.
	demand []float64
	// kin are the groups that a task can affect on workers other than its own.
	kin     [][]int
	trouble []float64
	// patience is the number of dead ends left before the search starts again, with what it has learnt of trouble.
	patience, deadEnds int64
}

type seatChange struct {
	group, worker int
	was           int32
}

func (in *instance) exhaust(m *meter) finding {
	if len(in.active)*len(in.Workers) > exhaustCells || len(in.groupOf) > exhaustTasks {
		return finding{}
	}
	e := newExhauster(newState(in, m))
	for patience := int64(64); ; patience += patience / 2 {
		if e.patience = patience; e.descend(len(e.at)) {
			return finding{placed: e.state}
		} else if e.patience >= 0 {
			return finding{proof: e.proof(), opaque: true}
		}
	}
}

func newExhauster(s *state) *exhauster {
	groups, workers := len(s.groups), len(s.Workers)
	e := &exhauster{
		state: s, classOf: make([][]int, workers), seats: make([][]int32, groups), totals: make([]int, groups),
		choices: make([]int, groups), barredSlots: map[[2]int]bool{}, waiting: make([]int, groups), takers: make([]int, workers),
		residents: make([]int, workers), kin: make([][]int, groups), trouble: make([]float64, groups),
	}
	for _, class := range s.alikeWorkers(s.meter) {
		for _, w := range class {
			e.classOf[w] = class
		}
	}
	for _, res := range s.resources {
		e.demand = append(e.demand, res.demand)
	}
	seen := newMarks(groups)
	for _, g := range s.active {
		e.waiting[g], e.seats[g], e.trouble[g] = s.groups[g].count, make([]int32, workers), 1+s.difficulty(g)
		for _, w := range s.groups[g].domain.workers {
			e.setSeats(g, w, int32(s.headroom(g, w, e.waiting[g])))
		}
		seen.reset()
		for _, id := range s.groups[g].laws {
			if l := &s.laws[id]; !l.local() {
				s.spend(len(l.groups))
				e.kin[g] = append(e.kin[g], slices.DeleteFunc(slices.Clone(l.groups), func(h int) bool { return !seen.first(h) })...)
			}
		}
	}
	return e
}

func (e *exhauster) setSeats(g, w int, n int32) {
	was := e.seats[g][w]
	change := int(min(n, 1) - min(was, 1))
	e.seats[g][w] = n
	e.totals[g] += int(n - was)
	e.choices[g] += change
	e.takers[w] += change
}

func (e *exhauster) lowerSeats(g, w int, n int32) {
	if was := e.seats[g][w]; n < was {
		e.trail = append(e.trail, seatChange{g, w, was})
		e.setSeats(g, w, n)
	}
}

func (e *exhauster) undo(mark int) {
	e.spend(2 * (len(e.trail) - mark))
	for _, change := range slices.Backward(e.trail[mark:]) {
		e.setSeats(change.group, change.worker, change.was)
	}
	e.trail = e.trail[:mark]
}

func (e *exhauster) recheck(g, w int) {
	if e.waiting[g] > 0 && e.seats[g][w] > 0 {
		e.lowerSeats(g, w, int32(e.headroom(g, w, e.waiting[g])))
	}
}

// descend places the tasks that are left, or leaves everything as it was.
func (e *exhauster) descend(left int) bool {
	if left == 0 {
		return true
	}
	mark := len(e.trail)
	for g := e.mostPressed(); g != none && e.patience >= 0; g = e.mostPressed() {
		w := e.firstSeat(g)
		if e.tryWorker(g, w, left) {
			return true
		}
		e.lowerSeats(g, w, 0)
		for _, like := range e.classOf[w] {
			if e.residents[w] == 0 && e.residents[like] == 0 {
				e.lowerSeats(g, like, 0)
			}
		}
	}
	e.undo(mark)
	return false
}

func (e *exhauster) tryWorker(g, w, left int) bool {
	var buffer [4]int
	var barred [][2]int
	for _, id := range e.slotChoices(g, w, buffer[:0]) {
		at, bar := spot{w, id}, [2]int{g, id}
		if e.slotsBind && (e.barredSlots[bar] || e.breach(g, at) > 0) {
			continue
		}
		mark := len(e.trail)
		e.tasksOf(g)[e.waiting[g]-1] = at
		e.shift(g, at, 1)
		if e.propagate(g, w); e.descend(left - 1) {
			return true
		}
		e.undo(mark)
		e.shift(g, at, -1)
		if e.backtracks++; e.groups[g].slotted {
			e.barredSlots[bar], barred = true, append(barred, bar)
		}
	}
	for _, bar := range barred {
		delete(e.barredSlots, bar)
	}
	return false
}

func (e *exhauster) shift(g int, at spot, n int) {
	e.count(g, at, n)
	e.waiting[g] -= n
	e.residents[at.worker] += n
	for r, need := range e.size(g) {
		e.demand[r] -= float64(n) * float64(need)
	}
}

// propagate takes away the seats that a new task on a worker has cost.
func (e *exhauster) propagate(g, w int) {
	e.spend(len(e.active) + len(e.kin[g])*len(e.usable))
	for _, h := range e.active {
		e.recheck(h, w)
	}
	for _, h := range e.kin[g] {
		for _, other := range e.usable {
			e.recheck(h, other)
		}
	}
	if e.waiting[g] == 0 && len(e.resources) > 0 {
		for _, other := range e.usable {
			e.lowerSeats(g, other, 0)
		}
	}
}

// mostPressed returns none at a dead end.
func (e *exhauster) mostPressed() int {
	e.spend(8 + len(e.active))
	best, least := none, math.Inf(1)
	for _, g := range e.active {
		if e.waiting[g] == 0 {
			continue
		}
		spare := e.totals[g] - e.waiting[g]
		if spare < 0 {
			e.trouble[g] += troublePerDeadEnd
			return e.deadEnd()
		}
		if ease := float64(min(spare+1, e.choices[g])) / e.trouble[g]; ease < least {
			best, least = g, ease
		}
	}
	if e.shortOfRoom() {
		return e.deadEnd()
	}
	return best
}

func (e *exhauster) deadEnd() int {
	e.patience--
	e.deadEnds++
	return none
}

// shortOfRoom counts only the room of workers that can still take some task.
func (e *exhauster) shortOfRoom() bool {
	e.spend(len(e.rooms))
	for r, demand := range e.demand {
		supply := 0.0
		for _, w := range e.usable {
			if e.takers[w] > 0 {
				supply += float64(e.freeOn(w)[r])
			}
		}
		if e.resources[r].demand < exact && exceeds(demand, supply) {
			return true
		}
	}
	return false
}

// firstSeat is the first worker with a seat for the group.
func (e *exhauster) firstSeat(g int) int {
	e.spend(len(e.Workers) / 2)
	return slices.IndexFunc(e.seats[g], func(n int32) bool { return n > 0 })
}

func (e *exhauster) proof() string {
	troubled := slices.Clone(e.active)
	slices.SortStableFunc(troubled, func(g, h int) int { return cmp.Compare(e.trouble[h], e.trouble[g]) })
	return fmt.Sprintf("a complete search found no way to place %s on %s, after %s; %s; hardest to place: %s",
		words.Count(len(e.at), "task"), words.Count(len(e.usable), "worker"), words.Count(int(e.deadEnds), "dead end"), e.constraints(), e.names(troubled))
}
