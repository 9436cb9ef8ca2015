package preempt

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/coordinator/coordinator/scheduling/place"
)

// An offer is victims that make room on one worker, none of which could be left out.
type offer struct {
	worker  place.Worker
	victims []*Victim
	// stops counts their tasks, wherever those are, and seats those of the group that would then fit.
	stops, seats int
	// tier and last are of the one that is least to be stopped.
	tier, last int
	serial     int
	// It was made in an epoch, for so many tasks. Spent says that its worker has given some already.
	epoch, want int
	spent       bool
}

// compare puts first:
//  1. the offer that stays in the lower tier;
//  2. the one that stops fewer tasks for each seat;
//  3. the one whose oldest victim is younger;
//  4. the worker that was come to first.
func (o *offer) compare(other *offer) int {
	return cmp.Or(cmp.Compare(o.tier, other.tier), cmp.Compare(o.stops*other.seats, other.stops*o.seats), cmp.Compare(o.last, other.last), cmp.Compare(o.serial, other.serial))
}

type offers []*offer

func (h offers) Len() int           { return len(h) }
func (h offers) Less(i, j int) bool { return h[i].compare(h[j]) < 0 }
func (h offers) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *offers) Push(o any)        { *h = append(*h, o.(*offer)) }

func (h *offers) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// A market holds the best offer of each of some workers, for one group.
type market struct {
	*clearing
	group  *place.Group
	offers offers
	next   int // victim whose workers are to be asked
	seen   map[place.Worker]bool
	spent  int // offers
}

type marketKey struct {
	likeness place.Likeness
	group    *place.Group
}

// spend notes that an offer has been taken. What its worker has left is dearer, so one more worker is asked.
func (m *market) spend(o *offer) {
	if m.epoch++; !o.spent {
		o.spent, m.spent = true, m.spent+1
	}
}

// gather asks more workers, until it has enough offers or one that no other can beat.
func (m *market) gather(want int) {
	for ; m.next < len(m.among) && len(m.offers) < window+m.spent; m.next++ {
		v := m.among[m.next]
		if want == 1 && len(m.offers) > 0 && m.offers[0].stops == 1 && m.offers[0].last < v.position {
			return
		}
		if len(v.Tasks) == 1 && m.seen[v.Tasks[0].Seat.Worker] || !m.considers(v) {
			continue
		}
		for _, t := range v.Tasks {
			if w := t.Seat.Worker; !m.seen[w] {
				m.seen[w] = true
				if o := m.ask(w, want); o != nil {
					o.serial = len(m.seen)
					heap.Push(&m.offers, o)
				}
			}
		}
	}
}

// renew asks the worker of the best offer again.
func (m *market) renew(want int) {
	if o := m.ask(m.offers[0].worker, want); o == nil {
		heap.Pop(&m.offers)
	} else {
		o.serial, o.spent, m.offers[0] = m.offers[0].serial, m.offers[0].spent, o
		heap.Fix(&m.offers, 0)
	}
}

// ask finds a worker's best offer among each victim alone, the youngest few, and the largest few.
func (m *market) ask(w place.Worker, want int) (best *offer) {
	if !m.trial.Suits(m.group, w) {
		return nil
	}
	parts := slices.DeleteFunc(slices.Clone(m.parts[w]), func(p part) bool { return !m.considers(p.victim) })
	consider := func(o *offer) {
		if o != nil && (best == nil || o.compare(best) < 0) {
			best, o.epoch, o.want = o, m.epoch, want
		}
	}
	for i := 0; i < len(parts) && (best == nil || best.stops > 1 || best.seats < want); i++ {
		consider(m.take(w, parts[i:i+1], want))
	}
	if len(parts) < 2 || best != nil && best.stops == 1 && best.tier == parts[0].victim.Tier {
		return best
	}
	consider(m.take(w, parts, want))
	slices.SortStableFunc(parts, func(a, b part) int {
		return cmp.Or(cmp.Compare(a.victim.Tier, b.victim.Tier), cmp.Compare(m.worth(b), m.worth(a)))
	})
	consider(m.take(w, parts, want))
	return best
}

// worth is how much of one of the group's tasks a part makes room for, for each task that would stop.
func (m *market) worth(p part) (worth float64) {
	for _, need := range m.group.Size() {
		freed := 0.0
		for _, t := range p.tasks {
			freed += float64(t.Seat.Size().Of(need.Name))
		}
		worth += min(1, freed/float64(need.Amount))
	}
	return worth / float64(len(p.victim.Tasks))
}

// take lifts parts in order until a task has room, and offers those of them that it needs. It leaves all as it was.
func (m *market) take(w place.Worker, parts []part, want int) *offer {
	var lifted []part
	seats := 0
	for i := 0; i < len(parts) && seats == 0; i++ {
		if p := parts[i]; len(lifted) == 0 || m.Spares(p.victim) {
			m.liftTasks(p.tasks)
			lifted, seats = append(lifted, p), m.trial.Room(m.group, w, want)
		}
	}
	for i := len(lifted) - 2; i >= 0 && seats > 0; i-- {
		if m.restoreTasks(lifted[i].tasks); m.trial.Room(m.group, w, want) < seats {
			m.liftTasks(lifted[i].tasks)
		} else {
			lifted = slices.Delete(lifted, i, i+1)
		}
	}
	o := &offer{worker: w, seats: seats}
	for _, p := range lifted {
		m.restoreTasks(p.tasks)
		v := p.victim
		o.victims, o.stops, o.tier, o.last = append(o.victims, v), o.stops+len(v.Tasks), max(o.tier, v.Tier), max(o.last, v.position)
	}
	if seats == 0 {
		return nil
	}
	return o
}
