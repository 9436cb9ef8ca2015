package balance

import (
	"math/rand/v2"
	"slices"
)

// A dealer makes the choices that plainly belong to a best answer, one table at a time. Among seats that
// cost a partition the same, it prefers a worker that is short, so that little is left for the search.
type dealer struct {
	*flow
	t      *flowTable
	random *rand.PCG
	zones  []dealerZone
	used   []int32 // the zones that are not zero
	short  int32   // the sum of their needs
}

type dealerZone struct {
	deck          // the cells that are short
	need    int32 // by how much
	spent   bool  // no cell can round up
	allGive bool  // no cell is at the zone's own price
	used    bool
}

// A deck is workers that are drawn at random. That scatters a worker's partitions over many
// partners, so that they share the load when it fails.
type deck []Worker

// draw returns a worker that is still wanted and suits, or Nobody. It drops those that are not wanted.
func (d *deck) draw(random *rand.PCG, wanted, suits func(Worker) bool) Worker {
	if len(*d) == 0 {
		return Nobody
	}
	at := below(random, len(*d))
	for unsuited := 0; unsuited < len(*d); {
		if at >= len(*d) {
			at = 0
		}
		switch w, last := (*d)[at], len(*d)-1; {
		case !wanted(w):
			(*d)[at], *d, unsuited = (*d)[last], (*d)[:last], 0
		case suits(w):
			return w
		default:
			at, unsuited = at+1, unsuited+1
		}
	}
	return Nobody
}

func (f *flow) deal() {
	d := dealer{flow: f, random: rand.NewPCG(0, 0)}
	for _, g := range f.groups {
		d.zones, g.takers = extend(d.zones, len(g.zones)), make([]deck, len(g.zones))
	}
	for _, t := range f.tables {
		if t.isBlank() && t.shares.placed > 0 && t.cells.sparse == nil {
			f.fillBlank(t)
		}
	}
	for _, g := range f.groups {
		for _, w := range f.takers {
			if g.admits[w] && !f.fleet.workers[w].closed {
				zone := g.of(w)
				if g.takers[zone] == nil {
					g.takers[zone] = make(deck, 0, min(len(g.zones[zone]), len(f.takers)))
				}
				g.takers[zone] = append(g.takers[zone], w)
			}
		}
	}
	for _, t := range f.tables {
		if t.blank || t.pending.empty() && t.vacant.empty() && len(t.over) == 0 && (f.givers == 0 || len(t.under)+len(f.takers) == 0) {
			continue
		}
		d.turnTo(t)
		for p := range t.pending.each(t.len()) {
			d.choose(p)
		}
		t.forgetFilled()
		d.relieveAll()
		d.fillVacancies()
	}
}

func (d *dealer) turnTo(t *flowTable) {
	for _, zone := range d.used {
		d.zones[zone] = dealerZone{deck: d.zones[zone].deck[:0]}
	}
	d.t, d.used, d.short = t, d.used[:0], 0
	d.random.Seed(t.set.seed, 0)
	for _, w := range t.under {
		d.noteShort(w, -d.surplus(t, w))
	}
}

func (d *dealer) zone(number int32) *dealerZone {
	z := &d.zones[number]
	if !z.used {
		z.used, d.used = true, append(d.used, number)
	}
	return z
}

// noteShort counts a growth in what a cell is short of.
func (d *dealer) noteShort(w Worker, more int32) {
	if more <= 0 || d.fleet.workers[w].closed {
		return
	}
	z := d.zone(d.t.shares.of(w))
	if z.need, d.short = z.need+more, d.short+more; d.surplus(d.t, w) == -more {
		z.deck = append(z.deck, w)
	}
}

func (d *dealer) exchange(p int32, from, to Worker) {
	if to != Nobody && d.surplus(d.t, to) < 0 {
		d.zone(d.t.shares.of(to)).need--
		d.short--
	}
	if d.shift(d.t, p, from, to); from != Nobody {
		d.noteShort(from, count(d.surplus(d.t, from) < 0))
	}
}

// choose gives a partition the seats that are cheapest at the first prices.
func (d *dealer) choose(p int32) {
	t := d.t
	if t.missing(p) > 0 {
		t.vacant.add(p)
	}
	if !t.isRestless(p) && t.inDemand(p) {
		return
	}
	for t.missing(p) < 0 {
		d.exchange(p, d.byDearness(p)[0], Nobody)
	}
	for t.missing(p) > 0 {
		best := d.bestOffer(p, Nobody)
		if !best.cost.less(t.vacancy(p, t.held(p))) {
			break
		}
		d.exchange(p, Nobody, best.worker)
	}
	if len(t.set.biases[p]) > 0 || !t.inDemand(p) || d.paysPenalty(p) {
		for improved := true; improved; {
			improved = d.improve(p)
		}
	}
}

// paysPenalty reports whether a partition has a new holder that is shunned, which another zone might spare it.
func (d *dealer) paysPenalty(p int32) bool {
	return len(d.t.set.shunned) > 0 && slices.ContainsFunc(d.t.holders(p), func(w Worker) bool {
		return w != Nobody && d.t.seatCost(p, w).rule > 0
	})
}

// improve makes one change that lowers what a partition pays, if there is one.
func (d *dealer) improve(p int32) bool {
	t := d.t
	if best := d.bestOffer(p, Nobody); t.missing(p) > 0 && best.cost.less(t.vacancy(p, t.held(p))) {
		d.exchange(p, Nobody, best.worker)
		return true
	}
	for _, w := range d.byDearness(p) {
		best := d.bestOffer(p, w)
		if without := t.vacancy(p, t.held(p)-1); !best.cost.less(without) {
			best = offer{worker: Nobody, cost: without}
		}
		if best.cost.less(d.pays(p, w, w)) {
			d.exchange(p, w, best.worker)
			return true
		}
	}
	return false
}

// pays is what a partition pays for a holder, price and all, beside all its other holders but one.
func (d *dealer) pays(p int32, w, but Worker) cost {
	return d.t.holdCost(p, w, but).plus(d.cellPrice(d.t, w))
}

// byDearness orders a partition's holders: the dearest first, then the one with most to spare, then the highest number.
func (d *dealer) byDearness(p int32) []Worker {
	holders := slices.DeleteFunc(slices.Clone(d.t.holders(p)), func(w Worker) bool { return w == Nobody })
	slices.Reverse(holders)
	slices.SortStableFunc(holders, func(x, y Worker) int {
		if order := d.pays(p, y, y).compare(d.pays(p, x, x)); order != 0 {
			return order
		}
		return int(d.surplus(d.t, y) - d.surplus(d.t, x))
	})
	return holders
}

// fillVacancies uses the room that is left in a starved table, a seat for each partition at a time.
func (d *dealer) fillVacancies() {
	for held := int32(0); d.short > 0 && held < d.t.widest(); held++ {
		for _, p := range d.t.vacant.items {
			if d.short == 0 || d.t.held(p) != held || d.t.missing(p) == 0 {
				continue
			}
			if best := d.bestOffer(p, Nobody); best.need > 0 && best.cost == d.t.vacancy(p, held) {
				d.exchange(p, Nobody, best.worker)
			}
		}
	}
}
