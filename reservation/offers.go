package reservation

import "slices"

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
