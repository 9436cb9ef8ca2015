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
	// wild makes far more of the noise, and nothing of who starts first.
	wild   bool
	worker *worker
	// free is of each resource that the party needs, and present are the pieces, at the instant that the walk has got to.
	free    []model.Amount
	present []piece
	shoved  []piece
	visits  int
}

// earlierPrice multiplies the price of a task that starts no later than the one that shoves it.
const earlierPrice = 8

// begin walks to the party's start, and returns the pieces that start later.
func (d *bidder) begin(l *lane) []piece {
	d.worker, d.free, d.present, d.shoved = l.worker, d.free[:0], d.present[:0], d.shoved[:0]
	for _, need := range d.size {
		d.free = append(d.free, l.worker.room.Of(need.Name))
	}
	rest := l.pieces[l.from(d.span.start):]
	for ; len(rest) > 0 && rest[0].span.start <= d.span.start; rest = rest[1:] {
		if d.visits++; rest[0].span.end > d.span.start {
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

// walk goes on from begin. It is for as many tasks as have free seats, up to some number, or else for one.
func (d *bidder) walk(l *lane, rest []piece, most int) bid {
	offer := bid{lane: l, count: most}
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
	bulk := 0.01
	for _, need := range of.size {
		if share := float64(need.Amount) / float64(max(1, d.worker.room.Of(need.Name))); share > bulk {
			bulk = share
		}
	}
	price := bulk * float64(of.span.length()) * float64(1+of.shoves)
	const scale, tame, wild = 1024, 300, 3000
	spread := uint64(tame)
	if d.noise++; d.wild {
		spread = wild
	} else if of.span.start <= d.span.start {
		price *= earlierPrice
	}
	return price * float64(scale+priority(d.noise)%spread)
}
