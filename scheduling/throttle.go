package scheduling

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// A throttle holds the partitions that wait for a worker.
type throttle struct {
	awaited   map[*worker]bool // have queues
	cramped   map[*set]bool    // have partitions that wait for room
	departing int32            // replicas, over all workers
}

// A gate is a worker's queues.
type gate struct {
	forRoom, forTurn, forRecovery queue
	freed                         bool // it may have more room than when forRoom was last served
	// pressed counts the replicas that wait for its room and are not merely moving. So many moves away do not wait their turn.
	pressed   int32
	pressedAt time.Time
}

type urgency int

const (
	exiting urgency = iota
	routine
	urgencies
)

func newThrottle() throttle { return throttle{awaited: map[*worker]bool{}, cramped: map[*set]bool{}} }

// A queue holds each partition once. One that no longer waits does no harm there.
type queue struct {
	order  []*partition
	queued map[*partition]bool
}

func (q *queue) add(part *partition) {
	if q.queued == nil {
		q.queued = map[*partition]bool{}
	}
	if !q.queued[part] {
		q.queued[part], q.order = true, append(q.order, part)
	}
}

func (q *queue) pop() *partition {
	part := q.order[0]
	if q.order = q.order[1:]; len(q.order) == 0 {
		*q = queue{}
	}
	delete(q.queued, part)
	return part
}

func (s *set) maxMoving() int32 { return int32(cmp.Or(s.spec.MaxMoving, (s.target.Wanted()+9)/10)) }

func (p *Planner) awaitRoom(part *partition, w *worker, urgent bool) {
	part.waits |= forRoom
	urgent = urgent && !w.forRoom.queued[part]
	w.forRoom.add(part)
	p.awaited[w], p.cramped[part.set] = true, true
	if w.pressed += one(urgent); urgent && w.isPressed() && !w.pressedAt.Equal(p.now) {
		w.pressedAt = p.now
		for held := range w.partitions() {
			if held.waits != 0 {
				p.touch(held)
			}
		}
	}
}

func (w *worker) isPressed() bool { return w.pressed > w.departing }

func (p *Planner) awaitWorker(part *partition, w *worker, reason waits) {
	part.waits |= reason
	if p.awaited[w] = true; reason == forRecovery {
		w.forRecovery.add(part)
	} else {
		w.forTurn.add(part)
	}
}

func (p *Planner) free(w *worker) { w.freed = true }

func (p *Planner) freeAll() {
	for w := range p.awaited {
		p.free(w)
	}
}

// serveQueues steps the partitions whose turn may have come.
func (p *Planner) serveQueues(token model.Token) (err error) {
	serve := func(q *queue, open func() bool) {
		for range q.order { // one that is queued again waits for the next cycle
			if err != nil || !open() {
				return
			}
			if part := q.pop(); part.waits != 0 && !part.dirty {
				p.touchSet(part.set)
				err = p.step(part, token)
			}
		}
	}
	for _, w := range slices.SortedFunc(maps.Keys(p.awaited), byName) {
		if w.freed || w.gone {
			w.freed, w.pressed = false, 0
			serve(&w.forRoom, func() bool { return true })
		}
		serve(&w.forRecovery, func() bool { return w.gone || w.repairing < w.recoveryLimit() })
		serve(&w.forTurn, func() bool { return w.gone || w.MaxMoving == 0 || int(w.arriving) < w.MaxMoving })
		if len(w.forRoom.order)+len(w.forRecovery.order)+len(w.forTurn.order) == 0 {
			delete(p.awaited, w)
		}
	}
	for _, s := range p.dirtySets {
		for urgency := range s.turns {
			serve(&s.turns[urgency], func() bool { return s.spec == nil || s.tally.underWay < s.maxMoving() })
		}
	}
	for s := range p.cramped {
		if p.touchSet(s); s.tally.awaiting(forRoom) == 0 {
			delete(p.cramped, s)
		}
	}
	return err
}
