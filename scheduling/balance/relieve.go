package balance

import "iter"

// A giver that has had no taker for this many seats in a row is left to the search.
const patience = 64

// relieveAll moves replicas straight from cells that have a surplus, and then from those that can round down.
func (d *dealer) relieveAll() {
	for i := 0; i < len(d.t.over) && d.anyTaker(); i++ {
		d.relieve(d.t.over[i], func(w Worker) bool { return d.surplus(d.t, w) > 0 })
	}
	if d.givers == 0 || !d.anyTaker() {
		return
	}
	canGive := func(w Worker) bool { return d.canGive(d.t, w) }
	for _, w := range d.t.occupied() {
		if d.accounts[w].giver && canGive(w) {
			if d.relieve(w, canGive); !d.anyTaker() {
				return
			}
		}
	}
}

func (d *dealer) anyTaker() bool {
	for zone := 0; d.short == 0 && zone < len(d.t.shares.zones); zone++ {
		if d.hasTaker(int32(zone)) {
			return true
		}
	}
	return d.short > 0
}

func (d *dealer) hasTaker(zone int32) bool {
	z := &d.zones[zone]
	if z.need > 0 || z.spent {
		return z.need > 0
	}
	wanted := func(w Worker) bool { return d.accounts[w].canTake() }
	if d.t.shares.takers[zone].draw(d.random, wanted, func(w Worker) bool { return d.canRoundUp(d.t, w) }) != Nobody {
		return true
	}
	d.zone(zone).spent = true
	return false
}

// relieve moves a worker's replicas away while it has some to spare. It moves primaries while that evens
// them out, and otherwise prefers standbys, so that few roles have to change afterwards.
func (d *dealer) relieve(giver Worker, spares func(Worker) bool) {
	t, zone := d.t, d.t.shares.of(giver)
	if !d.hasTaker(zone) && !t.shares.flexible(int(zone)) {
		return
	}
	if primaries := t.set.primaries; primaries != nil {
		for p, taker := range d.takersOf(primaries, giver, spares, func(p int32) bool { return t.holds(p, giver) }) {
			if !d.evensPrimaries(giver, taker) {
				break
			}
			primaries.install(p, taker)
			t.set.handed = append(t.set.handed, handover{p, giver})
			d.exchange(p, giver, taker)
		}
		for p, taker := range d.takersOf(t.table, giver, spares, func(p int32) bool { return primaries.holder[p] != giver }) {
			d.exchange(p, giver, taker)
		}
	}
	for p, taker := range d.takersOf(t.table, giver, spares, func(int32) bool { return true }) {
		d.exchange(p, giver, taker)
	}
}

// takersOf yields some of a giver's partitions in a table, each with a worker that can take it at no cost.
func (d *dealer) takersOf(in *table, giver Worker, spares func(Worker) bool, chosen func(int32) bool) iter.Seq2[int32, Worker] {
	return func(yield func(int32, Worker) bool) {
		if !spares(giver) {
			return
		}
		misses := 0
		for seat := range in.seatsOf(giver) {
			p := in.partitionOf(seat)
			if !chosen(p) {
				continue
			}
			if best := d.bestOffer(p, giver); best.need == 0 || best.cost != d.pays(p, giver, giver) {
				misses++
			} else if misses = 0; !yield(p, best.worker) || !spares(giver) {
				return
			}
			if misses >= patience && misses >= int(d.surplus(d.t, giver)) || misses == 1 && !d.anyTaker() {
				return
			}
		}
	}
}

func (d *dealer) evensPrimaries(giver, taker Worker) bool {
	primaries, workers := d.t.set.primaries, d.fleet.workers
	beyondShare := func(w Worker) int64 {
		return int64(primaries.cells.get(w).count) - int64(primaries.wanted())*workers[w].weight/d.t.shares.weight
	}
	load := primaries.layer.load
	fuller := int64(load[giver])*workers[giver].step > int64(load[taker]+1)*workers[taker].step
	return beyondShare(giver) > 0 && (beyondShare(taker) < 0 || beyondShare(taker) == 0 && fuller)
}
