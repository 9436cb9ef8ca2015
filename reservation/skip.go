package reservation

import (
	"cmp"
	"slices"
)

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
