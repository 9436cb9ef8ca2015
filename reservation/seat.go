package reservation

import (
	"cmp"
	"slices"
)

// offers lists the room for a booking, worker by worker, as far as it is asked to. Seats that it would like come first, and
// then the workers by name, from the pool's first choice, which packs them and leaves the last ones whole.
type offers struct {
	gauge *gauge
	over  span
	liked seating
	most  int
	// allowed is what the limits of each of the gauge's pools leave.
	allowed []int
	list    []offer
	// nextLiked, pool and worker say how far it has looked.
	nextLiked, pool, worker int
	likedAt                 map[*worker]int
}

type offer struct {
	seat
	inPool int
	// before is the sum of the earlier offers. tops is an earlier one of the same worker, or negative.
	before, tops int
}

func (b *Book) offersFor(g *gauge, over span, liked seating, most int) *offers {
	o := &offers{gauge: g, over: over, liked: liked, most: most, allowed: make([]int, len(g.pools))}
	for i := range g.pools {
		o.allowed[i] = b.roomUnder(g.pools[i].limits, over, most)
	}
	return o
}

func (o *offers) sum() int {
	if len(o.list) == 0 {
		return 0
	}
	last := &o.list[len(o.list)-1]
	return last.before + last.count
}

func (o *offers) complete() bool { return o.pool == len(o.gauge.pools) }

// offerAt returns nil if there are not so many.
func (b *Book) offerAt(o *offers, i int) *offer {
	for len(o.list) <= i && o.nextLiked < len(o.liked.seats) {
		b.steps += 1 + len(o.gauge.size)
		o.lookAtLiked()
	}
	for len(o.list) <= i && !o.complete() {
		b.steps += o.stepsPerWorker()
		o.lookAtNext()
	}
	if i < len(o.list) {
		return &o.list[i]
	}
	return nil
}

func (o *offers) stepsPerWorker() int {
	if o.over.empty() {
		return 1
	}
	return 3
}

func (o *offers) lookAtLiked() {
	s := o.liked.seats[o.nextLiked]
	o.nextLiked++
	if !s.worker.suits(o.gauge.stage) {
		return
	}
	if s.pool, s.count = s.worker.pool, s.worker.vacancies(o.gauge.size, o.over, s.count); s.count > 0 {
		if o.likedAt == nil {
			o.likedAt = map[*worker]int{}
		}
		s.chosen, o.likedAt[s.worker] = min(s.chosen, s.count), len(o.list)
		o.list = append(o.list, offer{s, slices.IndexFunc(o.gauge.pools, func(in poolGauge) bool { return in.name == s.pool }), o.sum(), -1})
	}
}

func (o *offers) lookAtNext() {
	in := &o.gauge.pools[o.pool]
	if o.worker == len(in.workers) {
		o.pool, o.worker = o.pool+1, 0
		return
	}
	w := in.workers[(in.firstChoice()+o.worker)%len(in.workers)]
	o.worker++
	next := offer{seat{worker: w, pool: in.name, count: w.vacancies(o.gauge.size, o.over, o.most)}, o.pool, o.sum(), -1}
	if at, liked := o.likedAt[w]; liked {
		next.count, next.tops = next.count-o.list[at].count, at
	}
	if next.count > 0 {
		o.list = append(o.list, next)
	}
}

// gather takes the offers in order, until it has all that are wanted or there are no more.
func (b *Book) gather(o *offers) (seats []seat, count int) {
	for i := 0; count < o.most && slices.Max(o.allowed) > 0; i++ {
		next := b.offerAt(o, i)
		if next == nil {
			break
		}
		s := next.seat
		s.count = min(s.count, o.most-count, o.allowed[next.inPool])
		s.chosen = min(s.chosen, s.count)
		o.allowed[next.inPool] -= s.count
		seats, count = append(seats, s), count+s.count
	}
	return seats, count
}

// firstSeats cuts a list short by some number of tasks.
func firstSeats(seats []seat, excess int) []seat {
	for i := len(seats) - 1; excess > 0; i-- {
		cut := min(excess, seats[i].count)
		seats[i].count -= cut
		excess -= cut
	}
	return seats
}

// seatQuickly puts a booking in the plan if there are seats for it as things stand.
func (b *Book) seatQuickly(k *Booking, liked seating) bool {
	return b.seatOn(k, b.offersFor(k.gauge(), k.remainder(), liked, k.Count))
}

func (b *Book) seatOn(k *Booking, o *offers) bool {
	seats, count := b.gather(o)
	if count == k.Count {
		b.put(k, seatingOf(seats))
	}
	return count == k.Count
}

// seat puts a booking in the plan if there is any way to seat it. Its queue must have room for it.
func (b *Book) seat(k *Booking, liked seating) bool {
	return b.seatQuickly(k, liked) || b.repack(k, liked)
}

// A gain is the most seats that a worker or a pool can add, and the first start at which it can add any.
type gain struct {
	at    instant
	seats int
}

// skipUnseated moves a probe on to the first start at which enough workers and pools have more room than now to make up a gang.
// It looks no further than some way ahead, since the queue's one curve rules out far times more cheaply than all the workers' do.
func (b *Book) skipUnseated(g *gauge, p *probe, ahead instant) {
	here, gang := p.stretch(), g.GangSize()
	p.at += p.step
	near := *p
	near.last = p.at + min(ahead, p.last-p.at)
	var gains []gain
	consider := func(seats int, fit func(*probe)) {
		if trial := near; seats > 0 {
			fit(&trial)
			gains = append(gains, gain{min(trial.at, (near.last + 1).up(p.step)), seats})
		}
	}
	lacking := gang
	for _, in := range g.pools {
		allowed, seats := b.roomUnder(in.limits, here, gang), 0
		consider(gang-allowed, func(trial *probe) { b.fitUnder(in.limits, trial, allowed+1) })
		for i := 0; allowed > 0 && i < len(in.workers) && !b.spent(); i++ {
			w := in.workers[i]
			free := w.vacancies(g.size, here, gang)
			consider(w.vacancies(g.size, span{}, gang)-free, func(trial *probe) { b.fitOn(w, g.stage, trial, free+1) })
			seats += free
			b.steps += 1 + len(g.size)
		}
		lacking -= min(seats, allowed)
	}
	slices.SortFunc(gains, func(x, y gain) int { return cmp.Compare(x.at, y.at) })
	for ; lacking > 0 && len(gains) > 0; gains = gains[1:] {
		p.at, lacking = gains[0].at, lacking-gains[0].seats
	}
	if lacking > 0 {
		p.at = never
	}
}

// fitOn moves a probe on, but not past where a worker has room for some tasks.
func (b *Book) fitOn(w *worker, s *stage, p *probe, tasks int) {
	b.steps += w.booked.fit(p, w.room, s.size, tasks)
	if w.spec.Slots != nil {
		b.steps += w.slots.fit(p, wide{lo: uint64(*w.spec.Slots)}.minus(widen(1)))
	}
}
