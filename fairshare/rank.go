package fairshare

import (
	"cmp"
	"math"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// An Age orders jobs by when they were submitted.
type Age struct {
	Run   model.Incarnation
	Order int
}

func (a Age) compare(other Age) int {
	if a.Run != other.Run {
		return cmp.Compare(a.Run, other.Run)
	}
	return cmp.Compare(a.Order, other.Order)
}

// A rank is what an entry was last put in line by.
type rank struct {
	priority int
	// needy is below its min, of which it has the part filled.
	needy  bool
	filled model.Total
	// shares are of the pool's resources, over the weight, the largest first. None is zero.
	shares []model.Total
	// sizeless is the tasks that need no resources, over the weight. They may still be short of slots.
	sizeless model.Total
}

// whole stands for a ratio of 1. It is so large that ratios which differ do not round alike.
var whole = func() model.Total {
	half := model.TotalOf(math.MaxInt64, 1)
	return half.Times(half)
}()

var (
	one = model.TotalOf(1, 1)
	// weightUnit is a weight of 1.
	weightUnit = model.TotalOf(1_000_000, 1)
)

// millionths makes a weight or a threshold exact.
func millionths(f float64) model.Total { return model.TotalOf(model.Amount(math.Round(f*1e6)), 1) }

func (r *rank) measure(used, capacity sums, weight model.Total) {
	r.shares = r.shares[:0]
	for _, u := range used {
		if share := u.total.Scaled(whole, capacity.of(u.resource).Times(weight)); !share.IsZero() {
			r.shares = append(r.shares, share)
		}
	}
	slices.SortFunc(r.shares, func(a, b model.Total) int { return b.Compare(a) })
}

// filled is how much is used of a bundle of resources: as much as of the one that has the most used.
func filled(used, bundle sums) (most model.Total) {
	for _, b := range bundle {
		if part := used.of(b.resource).Scaled(whole, b.total); part.Compare(most) > 0 {
			most = part
		}
	}
	return most
}

// lacks reports whether the branch has less than a bundle, and asks for something that is in it.
func (b *branch) lacks(bundle sums) bool {
	return b.asked.overlap(bundle) && filled(b.used, bundle).Compare(whole) < 0
}

// byShare orders sibling branches:
//  1. those below their min, the emptiest first;
//  2. the lower dominant share over weight, and then the next largest;
//  3. the fewer sizeless tasks over weight;
//  4. the one whose oldest waiting job is older;
//  5. by name, and a queue's own jobs first.
func byShare(a, b *entry) bool {
	x, y := a.rank, b.rank
	if x.needy != y.needy {
		return x.needy
	} else if order := x.filled.Compare(y.filled); x.needy && order != 0 {
		return order < 0
	} else if order := slices.CompareFunc(x.shares, y.shares, model.Total.Compare); order != 0 {
		return order < 0
	} else if order := cmp.Or(x.sizeless.Compare(y.sizeless), a.own.oldest.compare(b.own.oldest)); order != 0 {
		return order < 0
	}
	return a.branch.queue.name < b.branch.queue.name
}

// byPriority orders a queue's jobs: the higher priority, then the lower shares if the queue is drf, and then the older.
func byPriority(a, b *entry) bool {
	if x, y := a.rank, b.rank; x.priority != y.priority {
		return x.priority > y.priority
	} else if order := slices.CompareFunc(x.shares, y.shares, model.Total.Compare); order != 0 {
		return order < 0
	}
	return byAge(a, b)
}

func byAge(a, b *entry) bool {
	if order := a.own.oldest.compare(b.own.oldest); order != 0 {
		return order < 0
	}
	return a.job.ID().Compare(b.job.ID()) < 0
}
