package balance

// An offer is a worker that could take a partition.
type offer struct {
	worker Worker
	cost   cost
	// need is 0 if the worker would have a surplus, 1 if it can round up, and otherwise more, the shorter its zone is.
	need int32
}

func (o offer) beats(other offer) bool {
	return o.cost.less(other.cost) || o.cost == other.cost && o.need > other.need
}

// Where there are many zones, the neediest of this many will do.
const zonesCompared = 8

// bestOffer finds the cheapest worker to add to a partition's holders, or to put in the place of one.
func (d *dealer) bestOffer(p int32, but Worker) offer {
	t, s := d.t, d.t.shares
	best := offer{worker: Nobody, cost: endless}
	t.known(p, func(w Worker) bool {
		if o := (offer{w, d.pays(p, w, but), count(d.canTake(t, w))}); o.beats(best) {
			best = o
		}
		return true
	})
	entry := cost{move: t.set.moveCost * int64(count(!s.starved))}
	s.turn++
	for i := range s.zones {
		zone := int32((s.turn + i) % len(s.zones))
		least := s.quotas[zone].price.plus(entry)
		least.rule += int64(s.sharing(t.holders(p), zone, but))
		if hope := (offer{cost: least, need: 1 + d.zones[zone].need}); hope.beats(best) {
			if o := d.zoneOffer(p, zone, but, least); o.beats(best) {
				best = o
			}
		}
		if i >= zonesCompared && best.need > 0 && best.cost == s.cheapest.plus(entry) {
			break
		}
	}
	return best
}

// zoneOffer finds the cheapest stranger in a zone. None costs less than `least`.
func (d *dealer) zoneOffer(p, zone int32, but Worker, least cost) offer {
	t := d.t
	cheapest := func(w Worker) bool {
		return t.isStranger(p, w) && t.entryCost(w).rule == 0 && d.gives(t, w) == keeps
	}
	if z := &d.zones[zone]; z.need > 0 {
		if w := z.draw(d.random, func(w Worker) bool { return d.surplus(t, w) < 0 }, cheapest); w != Nobody {
			return offer{w, least, 1 + z.need}
		}
	}
	if takers := &t.shares.takers[zone]; len(*takers) > 0 && !d.zones[zone].spent {
		spent := true
		w := takers.draw(d.random, func(w Worker) bool { return d.accounts[w].canTake() }, func(w Worker) bool {
			can := d.canRoundUp(t, w)
			spent = spent && !can
			return can && cheapest(w)
		})
		if w != Nobody {
			return offer{w, least, 1}
		}
		d.zone(zone).spent = spent
	}

	best := offer{worker: Nobody, cost: endless}
	members, cursor := t.shares.zones[zone], &t.shares.cursors[zone]
	if d.zones[zone].allGive {
		least.move += moveCost
	}
	allGive := true
	for range members {
		*cursor = (*cursor + 1) % len(members)
		w := members[*cursor]
		if allGive = allGive && d.gives(t, w) != keeps; t.isStranger(p, w) {
			if o := (offer{worker: w, cost: d.pays(p, w, but)}); o.cost == least {
				return o
			} else if o.beats(best) {
				best = o
			}
		}
	}
	d.zone(zone).allGive = allGive && t.set.moveCost == moveCost
	return best
}
