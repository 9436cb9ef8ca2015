package reservation

import (
	"math"
	"slices"
)

// A shoving seats a booking by taking the seats of others, which then do the same, until all have found free ones.
// A party looks for room at its pivot, and shoves what is wholly before that or after it. So the changes spread outward in
// time, both ways, which by itself is enough if all tasks are of one size. Where the room at a pivot is in scraps, smaller tasks
// are shoved into those. Each shove makes a booking dearer to shove again, which leads the search out of circles.
// Tasks stay in their pools.
type shoving struct {
	*board
	bidder           bidder
	waiting, changed []*party
	bids             []bid
	// full are the lanes that have no room even at the pivot of the party whose turn it is.
	full  []*lane
	turns int
}

const (
	// mostShoves is how often one booking may give way before the search is taken to be going round in circles.
	mostShoves, mostWildShoves = 20, 120
	// fullBids is how many of the lanes that are full are asked in each turn, unless no other will do.
	fullBids = 24
)

// shoveAgain starts afresh until the steps run out, with prices that are more a matter of chance.
func (b *Book) shoveAgain(k *Booking, liked seating) bool {
	for round := uint64(1); !b.spent(); round++ {
		if b.shove(k, liked, round) {
			return true
		}
	}
	return false
}

// shove leaves the plan as it was, unless it succeeds.
func (b *Book) shove(k *Booking, liked seating, round uint64) bool {
	g := k.gauge()
	s := shoving{board: b.newBoard(k.remainder()), bidder: bidder{wild: round > 0, noise: round << 32}}
	defer s.wipe()
	newcomer := &party{booking: k, span: k.remainder(), size: g.size, fixed: k.anchored(), pivot: k.remainder().start}
	s.changed = []*party{newcomer}
	offers := b.offersFor(g, k.remainder(), liked, k.Count)
	seats, count := b.gather(offers)
	for _, free := range seats {
		if free.count > 0 {
			s.add(&free.worker.lane, newcomer, free.count)
		}
	}
	for i, in := range g.pools {
		more := min(k.Count-count, offers.allowed[i], in.emptyRoom(g, k.Count)-seatsIn(seats, in.name))
		s.stand(newcomer, in.name, more)
		count += more
	}
	if count < k.Count || !s.run(newcomer.pivot) {
		return false
	}
	for _, p := range s.changed {
		b.put(p.booking, s.takeSeating(p))
	}
	return true
}

// emptyRoom is how many tasks the workers of a pool hold in an empty plan, up to some number.
func (in *poolGauge) emptyRoom(g *gauge, most int) (count int) {
	for i := 0; i < len(in.workers) && count < most; i++ {
		count += in.workers[i].vacancies(g.size, span{}, most-count)
	}
	return count
}

func (s *shoving) stand(p *party, pool string, count int) {
	if count <= 0 {
		return
	}
	if len(p.standing) == 0 {
		s.waiting = append(s.waiting, p)
	}
	p.standing = addShare(p.standing, pool, count)
}

// run gives the turn to the party whose pivot is nearest the first.
func (s *shoving) run(origin instant) bool {
	distance := func(p *party) instant { return max(p.pivot-origin, origin-p.pivot) }
	for ; len(s.waiting) > 0; s.turns++ {
		first := 0
		for i, p := range s.waiting {
			if distance(p) < distance(s.waiting[first]) {
				first = i
			}
		}
		p := s.waiting[first]
		s.waiting = slices.Delete(s.waiting, first, first+1)
		if s.cover(p.span); s.spent() || p.shoves > s.patience() {
			return false
		}
		standing := p.standing
		p.shoves++
		p.standing, s.bidder.party = nil, p
		if slices.ContainsFunc(standing, func(in share) bool { return !s.seat(p, in) }) {
			return false
		}
	}
	return true
}

func (s *shoving) patience() int {
	if s.bidder.wild {
		return mostWildShoves
	}
	return mostShoves
}

func (s *shoving) spent() bool {
	const visitsPerStep = 16
	s.book.steps += s.bidder.visits / visitsPerStep
	s.bidder.visits %= visitsPerStep
	return s.book.spent()
}

func (s *shoving) seat(p *party, in share) bool {
	left := s.takeFree(p.booking.gauge().pool(in.pool).workers, in.count)
	if left > 0 {
		s.askFull(fullBids)
	}
	for left > 0 && !s.spent() {
		best := s.cheapest()
		if best == nil && len(s.full) == 0 {
			return false
		} else if best == nil {
			s.askFull(fullBids + left)
			continue
		}
		taken := s.bidder.bid(best.lane, left)
		s.accept(taken)
		if left -= taken.count; left > 0 {
			*best = s.bidder.bid(best.lane, left)
		}
	}
	return left == 0
}

// takeFree takes the free seats, and the bids of the lanes that have room at the party's pivot. It returns how many still stand.
func (s *shoving) takeFree(workers []*worker, left int) int {
	s.bids, s.full = s.bids[:0], s.full[:0]
	for i := 0; i < len(workers) && left > 0 && !s.spent(); i++ {
		l := &workers[i].lane
		for left > 0 && !l.worker.splitsDevice(s.bidder.size) {
			if !s.bidder.fitsAtPivot(l) {
				s.full = append(s.full, l)
				break
			}
			next := s.bidder.bid(l, left)
			if next.cost > 0 {
				s.bids = append(s.bids, next)
				break
			}
			s.accept(next)
			left -= next.count
		}
	}
	return left
}

func (s *shoving) askFull(lanes int) {
	for ; lanes > 0 && len(s.full) > 0; lanes-- {
		last := len(s.full) - 1
		at := scramble(uint64(s.turns+last)) % uint64(last+1)
		s.bids = append(s.bids, s.bidder.bid(s.full[at], 1))
		s.full[at], s.full = s.full[last], s.full[:last]
	}
}

// cheapest returns nil if all are impossible.
func (s *shoving) cheapest() (best *bid) {
	cost := math.Inf(1)
	for i := range s.bids {
		if s.bids[i].cost < cost {
			best, cost = &s.bids[i], s.bids[i].cost
		}
	}
	s.bidder.visits += len(s.bids) / 4
	return best
}

// accept is for the bid that was made last.
func (s *shoving) accept(last bid) {
	for _, on := range s.bidder.shoved {
		if on.party.shoves == 0 && len(on.party.standing) == 0 {
			s.changed = append(s.changed, on.party)
		}
		on.party.pivot = min(max(s.bidder.pivot, on.span.start), on.span.end-1)
		s.add(last.lane, on.party, -on.count)
		s.stand(on.party, last.lane.worker.pool, on.count)
	}
	s.add(last.lane, s.bidder.party, last.count)
}
