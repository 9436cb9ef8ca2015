package balance

import "slices"

// A market lets a search offer each of a table's partitions to every stranger, without going through
// all the workers each time. Strangers ask the same of every partition, but for spread.
type market struct {
	// A walk has offered all zones but those left up to this much.
	offered bid
	left    []int32
	zones   []zoneMarket
	cursor  int

	// For repricing: the zones and workers that a walk did not reach, cheapest first.
	sorted uint32
	asks   [][]ask
}

type zoneMarket struct {
	// A walk has reached all workers that ask up to this much, but those left.
	offered bid
	left    []Worker
	cursor  int
}

type bid struct {
	walk uint32
	most cost
}

// raise reports whether an offer is more than any before it in a walk, and if so remembers it.
func (b *bid) raise(walk uint32, offer cost) bool {
	if b.walk == walk && !b.most.less(offer) {
		return false
	}
	*b = bid{walk, offer}
	return true
}

type ask struct {
	worker Worker
	price  cost
}

// ask is what a stranger asks, but for spread. It reports false if the walk has no use for it.
func (s *search) ask(t *flowTable, w Worker) (to node, price cost, ok bool) {
	a, ok := s.seatArc(t, 0, w, cost{})
	if !ok || s.seen(a.to) || s.fleet.workers[w].closed {
		return 0, price, false
	}
	return a.to, a.cost.plus(t.entryCost(w)).plus(s.price(a.to)), true
}

func (s *search) followStrangers(t *flowTable, p int32, from Worker, saved cost) bool {
	m, zoning, offer := &s.enter(t).market, t.shares.zoning, s.budget.plus(saved)
	m.zones = extend(m.zones, len(zoning.zones))
	if !zoning.spreads {
		return s.offerZone(t, p, 0, offer)
	}
	holders := t.holders(p)
	for _, w := range holders {
		if w == Nobody || w == from {
			continue
		}
		zone := zoning.of(w)
		if !s.offerZone(t, p, zone, offer.minus(cost{rule: int64(zoning.sharing(holders, zone, from))})) {
			return false
		}
	}

	if m.offered.raise(s.walks, offer) {
		m.left = m.left[:0]
		for i := range zoning.zones {
			m.left = append(m.left, int32((m.cursor+i)%len(zoning.zones)))
		}
	}
	left := m.left[:0]
	for _, zone := range m.left {
		if zoning.sharing(holders, zone, from) == 0 && !s.offerZone(t, p, zone, offer) {
			m.cursor = int(zone)
			return false
		}
		if z := &m.zones[zone]; z.offered.walk != s.walks || z.offered.most.less(m.offered.most) || len(z.left) > 0 {
			left = append(left, zone)
		}
	}
	m.left = left
	return true
}

// offerZone reaches the strangers in a zone that ask just so much. It reports whether to go on.
func (s *search) offerZone(t *flowTable, p, zone int32, offer cost) bool {
	z := &t.labels.market.zones[zone]
	workers, start, left := z.left, 0, z.left[:0]
	all := z.offered.raise(s.walks, offer)
	if all {
		// The next shortfall is usually near the last.
		workers, _ = s.strangers(t, zone, offer)
		start = z.cursor * int(count(z.cursor < len(workers)))
	}
	for i := range workers {
		at := start + i
		if at >= len(workers) {
			at -= len(workers)
		}
		w := workers[at]
		to, ask, ok := s.ask(t, w)
		if !ok {
			continue
		}
		if ask == offer && t.isStranger(p, w) {
			if s.reach(s.from, to, passage{t.index, p}) {
				z.cursor = at * int(count(all))
				return false
			}
		} else if !z.offered.most.less(ask) {
			left = append(left, w)
		}
	}
	z.left = left
	return true
}

func (r *repricing) followStrangers(t *flowTable, p int32, from Worker, saved cost) bool {
	offer := r.budget.plus(saved)
	if t.cells.sparse != nil {
		for zone := range int32(len(t.shares.zones)) {
			r.considerZone(t, p, zone, offer.minus(cost{rule: int64(t.shares.sharing(t.holders(p), zone, from))}))
		}
		return r.grain.less(r.least)
	}
	for _, asks := range r.asks(t) {
		if !asks[0].price.minus(offer).less(r.least) {
			break
		}
		spread := cost{rule: int64(t.shares.sharing(t.holders(p), t.shares.of(asks[0].worker), from))}
		for _, a := range asks {
			if slack := a.price.plus(spread).minus(offer); !slack.less(r.least) || t.isStranger(p, a.worker) {
				r.consider(slack)
				break
			}
		}
	}
	return r.grain.less(r.least)
}

// considerZone may find less slack than there is, which only makes for a smaller rise.
func (r *repricing) considerZone(t *flowTable, p, zone int32, offer cost) {
	workers, rest := r.strangers(t, zone, offer)
	if rest.less(endless) {
		r.consider(rest.minus(offer))
	}
	for _, w := range workers {
		if _, price, ok := r.ask(t, w); ok && t.isStranger(p, w) {
			r.consider(price.minus(offer))
		}
	}
}

func (r *repricing) asks(t *flowTable) [][]ask {
	m := &r.enter(t).market
	if m.sorted == r.walks {
		return m.asks
	}
	m.sorted, m.asks = r.walks, m.asks[:0]
	for _, members := range t.shares.zones {
		var asks []ask
		for _, w := range members {
			if _, price, ok := r.ask(t, w); ok {
				asks = append(asks, ask{w, price})
			}
		}
		if slices.SortFunc(asks, func(x, y ask) int { return x.price.compare(y.price) }); len(asks) > 0 {
			m.asks = append(m.asks, asks)
		}
	}
	slices.SortFunc(m.asks, func(x, y []ask) int { return x[0].price.compare(y[0].price) })
	return m.asks
}
