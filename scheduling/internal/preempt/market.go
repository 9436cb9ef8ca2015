package preempt

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/coordinator/coordinator/scheduling/place"
)

// A market holds the best offer of each of some workers, for one group.
type market struct {
	*clearing
	group  *place.Group
	offers offers
	next   int // victim whose workers are to be asked
	stalls map[place.Worker]*stall
	spent  int // offers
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
		if m.Quick && m.On == nil && len(m.stalls)-len(m.offers) > window+m.spent {
			return
		}
		if want == 1 && len(m.offers) > 0 && m.offers[0].stops == 1 && m.offers[0].last < v.position {
			return
		}
		if len(v.Tasks) == 1 && m.stalls[v.Tasks[0].Seat.Worker] != nil || !m.considers(v) {
			continue
		}
		for _, t := range v.Tasks {
			if w := t.Seat.Worker; m.stalls[w] == nil {
				m.stalls[w] = m.setUp(w)
				if o := m.ask(w, want); o != nil {
					o.serial = len(m.stalls)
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

// A stall is what one worker has to give, in two orders.
type stall struct{ youngest, largest []part }

func (m *market) setUp(w place.Worker) *stall {
	if !m.trial.Suits(m.group, w) {
		return &stall{}
	}
	parts := slices.DeleteFunc(slices.Clone(m.parts[w]), func(p part) bool { return !m.considers(p.victim) })
	for i := range parts {
		parts[i].worth, parts[i].bulk = m.worth(parts[i])
	}
	return &stall{parts, slices.SortedStableFunc(slices.Values(parts), func(a, b part) int {
		return cmp.Or(cmp.Compare(a.victim.Tier, b.victim.Tier), cmp.Compare(b.worth, a.worth), cmp.Compare(b.bulk, a.bulk))
	})}
}

// triedAlone is how many of a worker's victims, from each order, are tried by themselves.
const triedAlone = 8

// ask finds a worker's best offer among some victims alone, the youngest few, and the largest few.
func (m *market) ask(w place.Worker, want int) (best *offer) {
	consider := func(o *offer) {
		if o != nil && (best == nil || o.compare(best) < 0) {
			best, o.epoch, o.want = o, m.epoch, want
		}
	}
	s := m.stalls[w]
	for _, parts := range []*[]part{&s.youngest, &s.largest} {
		for len(*parts) > 0 && (*parts)[0].victim.lifted {
			*parts = (*parts)[1:]
		}
		for i := 0; i < min(len(*parts), triedAlone) && (best == nil || best.stops > 1 || best.seats < want); i++ {
			consider(m.take(w, (*parts)[i:i+1], want))
		}
	}
	if len(s.youngest) > 1 && (best == nil || best.stops > 1 || best.tier > s.youngest[0].victim.Tier) {
		consider(m.take(w, s.youngest, want))
		consider(m.take(w, s.largest, want))
	}
	return best
}

// worth is how much of one of the group's tasks a part makes room for, and bulk how much of any number, for each task that would stop.
func (m *market) worth(p part) (worth, bulk float64) {
	for _, need := range m.group.Size() {
		freed := 0.0
		for _, t := range p.tasks {
			freed += float64(t.Seat.Size().Of(need.Name)) / float64(need.Amount)
		}
		worth, bulk = worth+min(1, freed), bulk+freed
	}
	stops := float64(len(p.victim.Tasks))
	return worth / stops, bulk / stops
}

// take lifts parts in order until a task has room, and offers those of them that it needs. It leaves all as it was.
func (m *market) take(w place.Worker, parts []part, want int) *offer {
	var lifted []part
	seats := 0
	for i := 0; i < len(parts) && seats == 0; i++ {
		if p := parts[i]; len(lifted) == 0 && m.considers(p.victim) || len(lifted) > 0 && m.mayPick(p.victim) {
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
