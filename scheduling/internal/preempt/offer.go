package preempt

import (
	"cmp"

	"github.com/coordinator/coordinator/scheduling/place"
)

// An offer is victims that make room on one worker, none of which could be left out.
type offer struct {
	worker  place.Worker
	victims []*Victim
	// stops counts their tasks, wherever those are, and seats those of the group that would then fit.
	stops, seats int
	// tier and last are of the one that is least to be stopped.
	tier, last int
	serial     int
	// It was made in an epoch, for so many tasks. Spent says that its worker has given some already.
	epoch, want int
	spent       bool
}

// compare puts first:
//  1. the offer that stays in the lower tier;
//  2. the one that stops fewer tasks for each seat;
//  3. the one whose oldest victim is younger;
//  4. the worker that was come to first.
func (o *offer) compare(other *offer) int {
	return cmp.Or(cmp.Compare(o.tier, other.tier), cmp.Compare(o.stops*other.seats, other.stops*o.seats), cmp.Compare(o.last, other.last), cmp.Compare(o.serial, other.serial))
}

type offers []*offer

func (h offers) Len() int           { return len(h) }
func (h offers) Less(i, j int) bool { return h[i].compare(h[j]) < 0 }
func (h offers) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *offers) Push(o any)        { *h = append(*h, o.(*offer)) }

func (h *offers) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
