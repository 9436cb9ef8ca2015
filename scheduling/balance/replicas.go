package balance

import (
	"math/rand/v2"
	"slices"
)

// placeReplicas makes the moves that plainly belong to a best answer: each takes one replica
// straight from where there is a surplus to where there is a shortfall.
func (f *flow) placeReplicas() {
	f.roundQuotas()
	for _, t := range f.tables {
		if len(t.pending) == 0 && len(t.over) == 0 {
			continue
		}
		d := dealer{
			flow: f, t: t, random: rand.NewPCG(t.set.seed, 0),
			takers: newRanking(t.under, func(w Worker) int32 { return -f.surplus(t, w) }),
		}
		for _, p := range t.pending {
			d.fill(p)
		}
		for _, w := range t.over {
			d.relieve(w)
		}
	}
}

// A dealer hands one table's replicas to the workers that are short of them.
type dealer struct {
	*flow
	t      *flowTable
	takers *ranking
	random *rand.PCG
}

// taker finds the neediest worker that may hold a partition, and its position in the ranking.
func (d *dealer) taker(p int32) (int32, Worker) {
	for at, w := range d.takers.neediest(d.random) {
		if !d.t.holds(p, w) {
			return at, w
		}
	}
	return 0, Nobody
}

// fill brings a partition to the number of holders that it wants.
func (d *dealer) fill(p int32) {
	missing := d.t.missing(p)
	for ; missing > 0; missing-- {
		at, w := d.taker(p)
		if w == Nobody {
			break
		}
		d.seat(d.t, p, w)
		d.takers.meet(at)
	}
	for ; missing < 0; missing++ {
		d.dropSpare(p)
	}
	if len(d.t.holders(p)) > int(d.t.want[p]) {
		d.t.touched.add(p) // a holder may need a lower number
	}
}

// dropSpare unseats the holder with most to spare; among equals, the one with the highest number.
func (d *dealer) dropSpare(p int32) {
	spare, most := Nobody, int32(0)
	for _, w := range slices.Backward(d.t.holders(p)) {
		if w != Nobody && d.surplus(d.t, w) > most {
			spare, most = w, d.surplus(d.t, w)
		}
	}
	if spare != Nobody {
		d.unseat(d.t, p, spare)
	}
}

// relieve moves a worker's surplus away. It moves primaries while that evens them out, and
// otherwise prefers standbys, so that few roles have to change afterwards.
func (d *dealer) relieve(giver Worker) {
	if d.t.widest > 1 {
		d.movePrimaries(giver)
		d.move(giver, func(p int32) bool { return d.t.set.primaries.holder[p] != giver })
	}
	d.move(giver, func(int32) bool { return true })
}

func (d *dealer) move(giver Worker, chosen func(p int32) bool) {
	if d.surplus(d.t, giver) <= 0 {
		return
	}
	for seat := range d.t.seatsOf(giver) {
		if p := d.t.partition[seat]; chosen(p) {
			if at, taker := d.taker(p); taker != Nobody && !d.pass(p, giver, taker, at) {
				return
			}
		}
	}
}

func (d *dealer) movePrimaries(giver Worker) {
	if d.surplus(d.t, giver) <= 0 {
		return
	}
	primaries := d.t.set.primaries
	for p := range primaries.seatsOf(giver) {
		at, taker := d.taker(p)
		if taker == Nobody || !d.t.holds(p, giver) {
			continue
		}
		if !d.evensPrimaries(giver, taker) {
			return
		}
		primaries.install(p, taker)
		d.t.set.handed = append(d.t.set.handed, handover{p, giver})
		if !d.pass(p, giver, taker, at) {
			return
		}
	}
}

// pass moves one replica, and reports whether the giver has more to spare.
func (d *dealer) pass(p int32, giver, taker Worker, at int32) bool {
	d.unseat(d.t, p, giver)
	d.seat(d.t, p, taker)
	d.takers.meet(at)
	return d.surplus(d.t, giver) > 0
}

func (d *dealer) evensPrimaries(giver, taker Worker) bool {
	primaries := d.t.set.primaries
	share := int32(len(primaries.want)) / d.fleet.size()
	given, taken := primaries.cells.get(giver).count, primaries.cells.get(taker).count
	load := primaries.layer.load
	return given > share && (taken < share || taken == share && load[giver] > load[taker]+1)
}
