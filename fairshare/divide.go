package fairshare

import (
	"slices"

	"github.com/coordinator/coordinator/model"
)

// jobsPerBranch is about how many jobs take as long to look at as one branch.
const jobsPerBranch = 10

// Divide works out the fair shares and guarantees that Appeals judges by. It returns the number of branches that have jobs, which its cost follows.
func (t *Tree) Divide() (branches int) {
	t.sync()
	branches = t.weighLimits() / jobsPerBranch
	for _, p := range t.pools {
		branches += p.root.addUpDemand()
		root := p.root
		root.share, root.guarantee = root.share[:0], nil
		for _, d := range root.demand {
			root.share = append(root.share, sum{d.resource, d.total.AtMost(p.capacity.of(d.resource))})
		}
		root.divide()
	}
	return branches
}

func (b *branch) divide() {
	if len(b.children) == 1 && b.own != nil {
		b.own.share = append(b.own.share, b.share...)
		return
	}
	var bids []bid
	for _, s := range b.share {
		bids = bids[:0]
		for _, child := range b.children {
			if most := child.demand.find(s.resource); most != nil {
				bids = append(bids, bid{branch: child, weight: child.weight, least: child.min.of(s.resource).AtMost(*most), most: *most})
			}
		}
		scaled := split(s.total, bids)
		for _, bid := range bids {
			bid.branch.share = append(bid.branch.share, sum{s.resource, bid.share})
			if guarantee := bid.branch.guarantee.find(s.resource); guarantee != nil && scaled {
				*guarantee = bid.share
			}
		}
	}
	for _, child := range b.children {
		if len(child.demand) > 0 && !child.isOwn() {
			child.divide()
		}
	}
}

// A bid is one child's for one resource.
type bid struct {
	branch                     *branch
	weight, least, most, share model.Total
}

// split gives each bid its weighted max-min share of a total. It reports whether their leasts had to be scaled down.
func split(total model.Total, bids []bid) (scaled bool) {
	var least, most model.Total
	for _, b := range bids {
		least, most = least.Plus(b.least), most.Plus(b.most)
	}
	var rest, weight model.Total
	if scaled = least.Compare(total) > 0; !scaled && most.Compare(total) > 0 {
		rest, weight = level(total.Less(least), bids)
	}
	for i := range bids {
		switch b := &bids[i]; {
		case scaled:
			b.share = tidy(b.least.Scaled(total, least))
		case weight.IsZero():
			b.share = b.most
		default:
			exact := b.weight.Scaled(rest, weight)
			if b.share = b.most; exact.Compare(b.most) < 0 {
				b.share = b.least.Plus(tidy(exact).Less(b.least))
			}
		}
	}
	return scaled
}

// level finds the share per weight, as a fraction, at which the bids take up what is spare beyond their leasts.
// As the level rises, each bid starts to grow at its least and stops at its most.
func level(spare model.Total, bids []bid) (rest, weight model.Total) {
	type turn struct {
		at, weight *model.Total
		stops      bool
	}
	turns := make([]turn, 0, 2*len(bids))
	for i := range bids {
		if b := &bids[i]; b.least != b.most {
			turns = append(turns, turn{&b.least, &b.weight, false}, turn{&b.most, &b.weight, true})
		}
	}
	slices.SortFunc(turns, func(a, b turn) int {
		if *a.weight == *b.weight {
			return a.at.Compare(*b.at)
		}
		return a.at.Times(*b.weight).Compare(b.at.Times(*a.weight))
	})
	rest = spare
	for _, t := range turns {
		if !weight.IsZero() && t.at.Times(weight).Compare(rest.Times(*t.weight)) >= 0 {
			break
		}
		if t.stops {
			rest, weight = rest.Less(*t.at), weight.Less(*t.weight)
		} else {
			rest, weight = rest.Plus(*t.at), weight.Plus(*t.weight)
		}
	}
	return rest, weight
}

// tidy drops the thousandths from a million units or more, such as bytes.
func tidy(t model.Total) model.Total {
	if unit := model.TotalOf(model.Unit, 1); t.Amount() >= 1_000_000*model.Unit {
		return t.Scaled(one, unit).Times(unit)
	}
	return t
}
