package reservation

import (
	"math"

	"github.com/coordinator/coordinator/model"
)

// A bid is what it costs to seat some of a party's tasks in a lane. Free seats cost nothing, and impossible ones are infinite.
type bid struct {
	lane  *lane
	count int
	cost  float64
}

// A bidder walks along a lane, for the span of one party, and shoves out what leaves no room for one more of its tasks.
type bidder struct {
	*party
	// noise breaks ties between prices, which would otherwise fall the same way each time round.
	noise uint64
	// wild makes far more of the noise, and nothing of the pivot.
	wild   bool
	worker *worker
	// free is of each resource that the party needs, and present are the pieces, at the instant that the walk has got to.
	free    []model.Amount
	present []piece
	shoved  []piece
	visits  int
}

// pivotPrice multiplies the price of a task that runs at the pivot of the one that shoves it, and bulkPrice does again if it is
// no smaller, since it would then lack just the same room.
const pivotPrice, bulkPrice = 8, 8

// begin goes to an instant, and returns the pieces that start later.
func (d *bidder) begin(l *lane, at instant) []piece {
	d.worker, d.free, d.present, d.shoved = l.worker, d.free[:0], d.present[:0], d.shoved[:0]
	for _, need := range d.size {
		d.free = append(d.free, l.worker.room.Of(need.Name))
	}
	rest := l.pieces[l.from(at):]
	for ; len(rest) > 0 && rest[0].span.start <= at; rest = rest[1:] {
		if d.visits++; rest[0].span.end > at {
			d.arrive(rest[0])
		}
	}
	d.visits += 4
	return rest
}

func (d *bidder) arrive(on piece) {
	d.present = append(d.present, on)
	d.release(on.party, -on.count)
}

func (d *bidder) release(of *party, tasks int) {
	for i, need := range d.size {
		d.free[i] += of.size.Of(need.Name) * model.Amount(tasks)
	}
}

func (d *bidder) leaveBy(t instant) {
	kept := d.present[:0]
	for _, on := range d.present {
		if on.span.end > t {
			kept = append(kept, on)
		} else {
			d.release(on.party, on.count)
		}
	}
	d.present, d.visits = kept, d.visits+2+len(kept)/2
}

// room is how many more of the party's tasks fit at this instant, up to some number.
func (d *bidder) room(most int) int {
	for i, need := range d.size {
		if d.free[i] < need.Amount {
			return 0
		} else if most > 1 {
			most = int(min(model.Amount(most), d.free[i]/need.Amount))
		}
	}
	if d.worker.spec.Slots == nil {
		return most
	}
	others := 0
	for _, on := range d.present {
		if on.count > 0 && on.party != d.party && on.party.booking != nil {
			others++
		}
	}
	return min(most, most*max(0, *d.worker.spec.Slots-others))
}

// fitsAtPivot reports whether a lane has room for one more of the party's tasks at that instant.
func (d *bidder) fitsAtPivot(l *lane) bool {
	d.begin(l, d.pivot)
	return d.room(1) > 0
}

// bid is for as many tasks as have free seats, up to some number, or else for one.
func (d *bidder) bid(l *lane, most int) bid {
	offer, rest := bid{lane: l, count: most}, d.begin(l, d.span.start)
	for {
		for offer.count = d.room(offer.count); offer.count == 0; offer.count = d.room(1) {
			if offer.cost += d.shoveOne(); math.IsInf(offer.cost, 1) {
				return offer
			}
		}
		if len(rest) == 0 || rest[0].span.start >= d.span.end {
			return offer
		}
		t := rest[0].span.start
		for d.leaveBy(t); len(rest) > 0 && rest[0].span.start == t; rest = rest[1:] {
			d.arrive(rest[0])
		}
	}
}

// shoveOne takes off what gives the most of what is lacking for its price, and returns that.
func (d *bidder) shoveOne() float64 {
	var best *piece
	count, price, worth := 0, math.Inf(1), 0.0
	for i := range d.present {
		on := &d.present[i]
		if on.count == 0 || on.party.fixed || on.party == d.party {
			continue
		}
		relief, tasks := d.relief(on)
		// The conversion forbids fusing the product with a sum, which would round differently on some machines.
		if each := float64(d.price(on.party) * float64(tasks)); relief/each > worth {
			best, count, price, worth = on, tasks, each, relief/each
		}
	}
	if d.visits += 3 * len(d.present); best != nil {
		best.count -= count
		d.release(best.party, count)
		d.shoved = append(d.shoved, piece{best.span, best.party, count})
	}
	return price
}

// relief is the share of what is lacking that some of a piece's tasks would free. If only a slot is lacking, all must go.
func (d *bidder) relief(on *piece) (share float64, tasks int) {
	lacks := false
	for i, need := range d.size {
		if d.free[i] < need.Amount {
			lacks, share = true, share+min(1, float64(on.party.size.Of(need.Name))/(float64(need.Amount)-float64(d.free[i])))
		}
	}
	if !lacks {
		return 1, on.count
	}
	return share, 1
}

// price guesses how hard one task will be to seat again.
func (d *bidder) price(of *party) float64 {
	bulk := d.bulk(of)
	price := bulk * float64(of.span.length()) * float64(1+of.shoves)
	const scale, tame, wild = 1024, 300, 3000
	spread := uint64(tame)
	if d.noise++; d.wild {
		spread = wild
	} else if of.span.meets(span{d.pivot, d.pivot + 1}) {
		if price *= pivotPrice; bulk >= d.bulk(d.party) {
			price *= bulkPrice
		}
	}
	return price * float64(scale+scramble(d.noise)%spread)
}

// bulk is the greatest share that one task takes of any of the worker's resources.
func (d *bidder) bulk(of *party) float64 {
	bulk := 0.01
	for _, need := range of.size {
		if share := float64(need.Amount) / float64(max(1, d.worker.room.Of(need.Name))); share > bulk {
			bulk = share
		}
	}
	return bulk
}
