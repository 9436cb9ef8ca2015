package scheduling

import (
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// waits are the reasons why a partition is not being taken all the way to its seats.
type waits uint8

const (
	forState waits = 1 << iota
	forEviction
	forRoom
	forPlace // a draining worker's replica has nowhere to go
	forResume
	forRecovery
	forWorkerTurn
	forSetTurn
	waitKinds = iota

	// A partition that waits only for these has gone as far as it can.
	settledWaits = forState | forRoom | forPlace | forResume
)

// A reach narrows a partition's target to the part that may be started on now. A seat that may not
// be taken yet stays with the replica that it is to replace. The ledgers must not count the partition.
type reach struct {
	*Planner
	part    *partition
	planned []balance.Worker
	turns   int32 // how many more moves the set may begin
}

func (p *Planner) narrow(part *partition, target *handoff.Target) {
	r := reach{Planner: p, part: part, planned: target.Seats, turns: part.set.maxMoving() - part.set.tally.underWay}
	p.seats = append(p.seats[:0], r.planned...)
	target.Seats = p.seats
	r.countOwnTurns()
	stateless := p.lacksState(part)
	if stateless {
		part.waits |= forState
	}
	running := slices.ContainsFunc(part.copies, func(c handoff.Copy) bool { return c.Active() })
	for number, w := range r.planned {
		if c := handoff.On(part.copies, w); c != nil && (!c.Released || c.Parked && p.byID[w].away()) {
			continue
		}
		source := r.source(number)
		switch {
		case w == balance.Nobody:
			r.keep(number, source)
		case (!stateless || p.hasOnDisk(part, w)) && r.mayStart(p.byID[w], source, running):
			running = true
		case source != nil && source.Active():
			p.seats[number] = source.Worker
		case len(part.copies) == 0 && !running && !stateless && part.waits&forRoom != 0:
			p.seats[number] = r.shelter()
			running = p.seats[number] != balance.Nobody
		default:
			p.seats[number] = balance.Nobody
		}
	}
	r.choosePrimary(target)
	target.MayUpdate = r.isDueForUpdate(target.Params) && r.takeTurn(routine)
}

// countOwnTurns counts each of the partition's moves and updates once: by its new replica, or else by the old.
func (r *reach) countOwnTurns() {
	for i := range r.part.copies {
		c := &r.part.copies[i]
		successor := handoff.On(r.part.copies, c.MovingTo)
		r.turns -= one(c.OnErrand() && c.TakesTurn() || !c.Released && successor != nil && !successor.OnErrand() && slices.Contains(r.planned, c.MovingTo))
	}
}

func (r *reach) isDueForUpdate(params model.Params) (outdated bool) {
	for i := range r.part.copies {
		c := &r.part.copies[i]
		if c.OnErrand() {
			return false
		}
		outdated = outdated || c.Active() && c.Params != params
	}
	return outdated
}

// source finds the replica that a seat is to be taken from.
func (r *reach) source(number int) (best *handoff.Copy) {
	for i := range r.part.copies {
		c := &r.part.copies[i]
		if int(c.Replica) != number || c.Set != r.part.set.incarnation || slices.Contains(r.planned, c.Worker) || r.byID[c.Worker].gone {
			continue
		}
		if (c.Active() || c.MovingTo != balance.Nobody) && (best == nil || !best.Active() || c.Serving() && !best.Serving()) {
			best = c
		}
	}
	return best
}

// keep leaves a replica on a draining worker if there is no other place for it.
func (r *reach) keep(number int, source *handoff.Copy) {
	if source == nil || !source.Active() {
		return
	}
	if w := r.byID[source.Worker]; w.Draining && !w.Leaving {
		r.seats[number] = source.Worker
		r.part.waits |= forPlace
	}
}

func (r *reach) mayStart(w *worker, source *handoff.Copy, running bool) bool {
	part := r.part
	voluntary := source != nil && source.Active() && !part.avoids(r.byID[source.Worker])
	switch {
	case w.away():
		r.replan = true
		part.waits |= forWorkerTurn
	case slices.ContainsFunc(part.copies, func(c handoff.Copy) bool { return r.byID[c.Worker].quarantined }):
		part.waits |= forEviction
	case !w.hasRoomFor(part.set.size):
		r.awaitRoom(part, w, !voluntary)
	case source == nil && running && r.recovering:
		if w.repairing < w.recoveryLimit() {
			return r.start(w, model.Repair)
		}
		r.awaitWorker(part, w, forRecovery)
	case source == nil:
		return true
	case !voluntary || source.MovingTo == w.id || r.byID[source.Worker].isPressed():
		r.turns--
		return r.start(w, model.Move)
	default:
		return r.mayMove(r.byID[source.Worker], w) && r.start(w, model.Move)
	}
	return false
}

func (r *reach) start(w *worker, why model.Errand) bool {
	r.errands = append(r.errands, errand{w.id, why})
	return true
}

// shelter finds a worker that has room now, for a partition that is down while its own waits for moves to make some.
func (r *reach) shelter() balance.Worker {
	s, best := r.part.set, (*worker)(nil)
	if s.unsheltered.Equal(r.now) {
		return balance.Nobody
	}
	for _, w := range r.byID {
		open := w.admitted && !w.Cordoned && !w.away() && s.target.Admits(w.id) && !slices.Contains(r.planned, w.id)
		if open && w.hasRoomFor(s.size) && (best == nil || w.replicas < best.replicas) {
			best = w
		}
	}
	if best == nil {
		s.unsheltered = r.now
		return balance.Nobody
	}
	r.replan = true
	return best.id
}

func (r *reach) mayMove(from, to *worker) bool {
	urgency := routine
	if from.Leaving {
		urgency = exiting
	}
	if to.MaxMoving > 0 && int(to.arriving) >= to.MaxMoving && (!r.paused || urgency == exiting) {
		r.awaitWorker(r.part, to, forWorkerTurn)
		return false
	}
	return r.takeTurn(urgency)
}

// takeTurn queues the partition if its set has no move to spare. A worker that is exiting will not wait for a resume.
func (r *reach) takeTurn(urgency urgency) bool {
	switch {
	case r.paused && urgency != exiting:
		r.part.waits |= forResume
	case r.turns <= 0:
		r.part.waits |= forSetTurn
		r.part.set.turns[urgency].add(r.part)
	default:
		r.turns--
		return true
	}
	return false
}

// choosePrimary finds a stand-in for a primary that cannot take the role yet, or should not be given it during a pause.
func (r *reach) choosePrimary(target *handoff.Target) {
	available := func(w balance.Worker) bool {
		return w != balance.Nobody && slices.Contains(r.seats, w) && !r.byID[w].away()
	}
	if current := handoff.Primary(r.part.copies); current != nil && current.Worker != target.Primary && available(current.Worker) {
		if r.paused && available(target.Primary) {
			r.part.waits |= forResume
		} else if available(target.Primary) {
			return
		}
		target.Primary = current.Worker
	} else if !available(target.Primary) {
		target.Primary = balance.Nobody
		for i := range r.part.copies {
			c := &r.part.copies[i]
			if c.Sound() && available(c.Worker) && (target.Primary == balance.Nobody || r.byID[c.Worker].primaries < r.byID[target.Primary].primaries) {
				target.Primary = c.Worker
			}
		}
	}
}
