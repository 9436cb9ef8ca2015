package balance

import (
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
)

// A stock is one resource that some set needs, by worker.
type stock struct {
	capacity []model.Amount
	used     []usage
	layouts  int // that need it
}

// A usage has 128 bits, since the seats that are put may ask for far more than there is.
type usage struct{ high, low uint64 }

func (u usage) plus(amount model.Amount, times int32) usage {
	high, low := bits.Mul64(uint64(amount), uint64(times))
	if times < 0 {
		high -= uint64(amount)
	}
	low, carry := bits.Add64(u.low, low, 0)
	return usage{u.high + high + carry, low}
}

func (u usage) amount() model.Amount {
	if u.high > 0 {
		return math.MaxInt64
	}
	return model.Amount(min(u.low, math.MaxInt64))
}

// free is negative on a worker that holds too much.
func (s *stock) free(w Worker) model.Amount { return s.capacity[w] - s.used[w].amount() }

func (s *stock) setCapacity(w Worker, capacity model.Amount) {
	s.capacity, s.used = extend(s.capacity, int(w)+1), extend(s.used, int(w)+1)
	s.capacity[w] = capacity
}

// supplies is what all the workers have of each.
func (f *fleet) supplies() map[*stock]float64 {
	supplies := map[*stock]float64{}
	for _, s := range f.stocks {
		var total float64
		for _, w := range f.members {
			total += float64(s.capacity[w])
		}
		supplies[s] = total
	}
	return supplies
}

// A size is what one replica takes, in the order of the resources' names.
type size []need

type need struct {
	*stock
	amount model.Amount
}

// newSize keeps a stock of each of its resources until it is released.
func (f *fleet) newSize(resources model.Resources) (s size) {
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		if resources[name] <= 0 {
			continue
		}
		if f.stocks[name] == nil {
			f.stocks[name] = &stock{}
			f.stocked = append(f.stocked, f.stocks[name])
			for w := range f.workers {
				f.stocks[name].setCapacity(Worker(w), f.workers[w].capacity[name])
			}
		}
		f.stocks[name].layouts++
		s = append(s, need{f.stocks[name], resources[name]})
	}
	return s
}

func (f *fleet) release(s size) {
	for _, n := range s {
		n.layouts--
	}
	maps.DeleteFunc(f.stocks, func(_ string, s *stock) bool { return s.layouts == 0 })
	f.stocked = slices.Collect(maps.Values(f.stocks))
}

// bulk is the largest part that a replica takes of any of the supplies.
func (s size) bulk(supplies map[*stock]float64) (bulk float64) {
	for _, n := range s {
		bulk = max(bulk, float64(n.amount)/max(supplies[n.stock], 1))
	}
	return bulk
}

// charge adds some replicas to what a worker uses, or takes them off.
func (s size) charge(w Worker, replicas int32) {
	for _, n := range s {
		n.used[w] = n.used[w].plus(n.amount, replicas)
	}
}

// fitsEmpty is how many replicas a worker has room for if it holds nothing else.
func (s size) fitsEmpty(w Worker) int32 {
	room := model.Amount(unlimited)
	for _, n := range s {
		room = min(room, n.capacity[w]/n.amount)
	}
	return int32(room)
}

// fits is how many replicas a worker has room for, counting some that it holds.
func (s size) fits(w Worker, held int32) int32 {
	room := model.Amount(unlimited)
	for _, n := range s {
		room = min(room, max(0, n.capacity[w]-n.used[w].plus(n.amount, -held).amount())/n.amount)
	}
	return int32(room)
}

// overdraws reports whether replicas of the size take some resource that a worker has too little of.
func (s size) overdraws(w Worker) bool {
	return slices.ContainsFunc(s, func(n need) bool { return n.free(w) < 0 })
}

// roomByCount is fits for maxReplicas and the cordon.
func (b *Balancer) roomByCount(w Worker, held int32) int32 {
	room, m := int32(unlimited), &b.fleet.workers[w]
	if m.most != unlimited {
		room = m.most - (b.replicas.load[w] - held)
	}
	if m.closed {
		return min(room, held)
	}
	return room
}

// room is the most replicas of a size that a worker may have, counting some that it holds.
func (b *Balancer) room(w Worker, s size, held int32) int32 {
	return min(b.roomByCount(w, held), s.fits(w, held))
}

// Holds gives what a worker has in the last answer.
func (b *Balancer) Holds(w Worker) (replicas int, used model.Resources) {
	for name, s := range b.fleet.stocks {
		if amount := s.used[w].amount(); amount > 0 {
			if used == nil {
				used = model.Resources{}
			}
			used[name] = amount
		}
	}
	return int(b.replicas.load[w]), used
}

// TakeReloaded lists the workers for which Holds may have changed since the last call, in no fixed order.
func (b *Balancer) TakeReloaded() []Worker {
	for _, w := range b.fleet.reloaded {
		b.fleet.isReloaded[w] = false
	}
	return lists.Take(&b.fleet.reloaded)
}

func (f *fleet) charge(w Worker, s size, replicas int32) {
	if s.charge(w, replicas); !f.isReloaded[w] {
		f.isReloaded[w], f.reloaded = true, append(f.reloaded, w)
	}
}
