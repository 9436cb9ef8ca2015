package reservation

import "github.com/coordinator/coordinator/model"

// A gauge has all that bounds the bookings of one stage. It is good until the next commit.
type gauge struct {
	*stage
	length, step instant
	// inQueue hold wherever the tasks are seated. overall adds those of the pool, if the stage has only one.
	inQueue, overall []ceiling
	averages         []average
	pools            []poolGauge
	// atOnce is how many of its tasks could run together in an empty plan, in whole gangs. It is negative until it is needed.
	atOnce int
}

type poolGauge struct {
	name    string
	workers roster
	// first is where in workers a search for seats begins. It is negative until it is needed.
	first int
	// totals only save looking at the workers of a pool that is full.
	totals, limits []ceiling
}

func (b *Book) forgetGauges() {
	const few = 8
	if len(b.gauges) > few {
		b.gauges = map[*stage]*gauge{}
	}
	clear(b.gauges)
}

func (b *Book) gauge(r *Reservation, index int) *gauge {
	s, a := &r.stages[index], r.account
	if g := b.gauges[s]; g != nil {
		return g
	}
	g := &gauge{stage: s, step: a.queue.step(), length: instant(s.Duration).up(a.queue.step()), atOnce: -1}
	b.gauges[s] = g
	b.steps += 10
	g.inQueue = make([]ceiling, 0, 2*len(s.size))
	for _, need := range s.size {
		most := widen(a.queue.terms.Capacity[need.Name.Value()])
		g.inQueue = append(g.inQueue, ceiling{rule: queueCapacity, owner: a.queue.name, need: need, most: most, used: a.queue.booked.of(need.Name)})
	}
	if !b.lax {
		g.addShares(a)
	}
	for _, name := range s.PoolNames() {
		if g.pool(name) == nil {
			g.pools = append(g.pools, b.poolGauge(s, a, name))
		}
	}
	if g.overall = g.inQueue; len(g.pools) == 1 {
		g.overall = append(append(g.overall, g.pools[0].totals...), g.pools[0].limits...)
	}
	return g
}

func (k *Booking) gauge() *gauge { return k.book().gauge(k.of.of, k.Stage) }

func (g *gauge) addShares(a *account) {
	terms := &a.queue.terms
	for _, need := range g.size {
		capacity := terms.Capacity[need.Name.Value()]
		if terms.UserMax < 1 {
			g.inQueue = append(g.inQueue,
				ceiling{rule: userShare, owner: a.user.name, need: need, most: shareOf(capacity, terms.UserMax, 1), used: a.booked.of(need.Name)})
		}
		if window := a.queue.memory(); window > 0 {
			g.averages = append(g.averages, average{need, a.booked.of(need.Name), window, shareOf(capacity, terms.UserAverage, window)})
		}
	}
}

func (g *gauge) pool(name string) *poolGauge {
	for i := range g.pools {
		if g.pools[i].name == name {
			return &g.pools[i]
		}
	}
	return nil
}

func (b *Book) poolGauge(s *stage, a *account, name string) poolGauge {
	p := b.pools[name]
	in := poolGauge{name: name, workers: p.matching(s), first: -1, totals: make([]ceiling, 0, len(s.size))}
	for _, need := range s.size {
		total := ceiling{rule: poolRoom, pool: name, need: need, most: p.roomFor(need.Name)}
		if total.most.positive() {
			total.used = &b.root.floor(asset{name, need.Name}).used
		}
		if in.totals = append(in.totals, total); !b.lax {
			in.addCaps(a, need)
			in.addGuarantees(b.root, a.queue, total)
		}
	}
	return in
}

func (in *poolGauge) firstChoice() int {
	if in.first < 0 {
		in.first = in.workers.pastCrowded()
	}
	return in.first
}

func (in *poolGauge) addCaps(a *account, need model.Need) {
	add := func(r rule, owner string, c caps) {
		if limit := c[asset{in.name, need.Name}]; limit != nil {
			in.limits = append(in.limits, ceiling{rule: r, owner: owner, pool: in.name, need: need, most: widen(limit.most), used: &limit.used})
		}
	}
	for q := range a.queue.lineage() {
		add(queueMax, q.name, q.caps)
	}
	add(userMax, a.user.name, a.user.caps)
}

func (in *poolGauge) addGuarantees(root, own *queue, c ceiling) {
	of := asset{in.name, c.need.Name}
	all := root.floors[of]
	if all == nil || !all.beneath.positive() {
		return
	}
	c.rule, c.owner, c.most = othersMin, own.name, c.most.beyond(all.beneath)
	for q := range own.lineage() {
		if f := q.spareFloor(of); f != nil {
			c.floors = append(c.floors, f)
		}
	}
	in.limits = append(in.limits, c)
}

// seatable is how many of its tasks the workers could hold together in an empty plan, up to some number.
func (b *Book) seatable(g *gauge, most int) int {
	_, count := b.gather(b.offersFor(g, span{}, seating{}, most))
	return count
}

func (b *Book) atOnce(g *gauge) int {
	if g.atOnce < 0 {
		g.atOnce = g.wholeGangs(b.seatable(g, b.roomUnder(g.overall, span{}, g.Tasks())))
	}
	return g.atOnce
}

// overdraws returns an average that one gang would break by itself, if there is one.
func (g *gauge) overdraws() *average {
	for i, a := range g.averages {
		if a.area.less(amountOf(a.need, g.GangSize()).times(int64(min(g.length, a.window)))) {
			return &g.averages[i]
		}
	}
	return nil
}
