package place

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/internal/search"
)

// A draft is a search whose problem is being written, with the positions given out so far.
type draft struct {
	*Search
	groupAt    map[*Group]int
	nodeAt     map[*node]int
	jobAt      map[*Job]int
	resourceAt map[name]int
	labelAt    map[name]int
	viewAt     map[*view]int
}

// newSearch copies out all that bears on placing a job's waiting tasks.
func newSearch(j *Job) *Search {
	d := draft{
		Search:  &Search{Limit: j.spec.Search, job: j, id: j.ID(), problem: &search.Problem{}},
		groupAt: map[*Group]int{}, nodeAt: map[*node]int{}, jobAt: map[*Job]int{j: 0},
		resourceAt: map[name]int{}, labelAt: map[name]int{}, viewAt: map[*view]int{},
	}
	j.prepare()
	waiting := slices.SortedFunc(slices.Values(j.queue), func(a, b *Group) int { return cmp.Compare(a.position, b.position) })
	rules := d.gather(waiting)
	d.chooseNodes(waiting)
	for i, g := range d.groups {
		d.problem.Groups = append(d.problem.Groups, d.holding(g))
		if i < len(waiting) {
			d.demand(g, &d.problem.Groups[i])
		}
	}
	for _, r := range rules {
		written := search.Rule{Scope: d.scope(r.scope), Groups: make([]int, len(r.groups))}
		for i, g := range r.groups {
			written.Groups[i] = d.groupAt[g]
		}
		if r.together {
			d.problem.Together = append(d.problem.Together, written)
		} else {
			d.problem.Apart = append(d.problem.Apart, written)
		}
	}
	for _, n := range d.nodes {
		d.problem.Workers = append(d.problem.Workers, d.worker(n))
	}
	return d.Search
}

// number gives a key the next position, if it has none.
func number[K comparable](positions map[K]int, key K) (position int, isNew bool) {
	position, known := positions[key]
	if !known {
		position = len(positions)
		positions[key] = position
	}
	return position, !known
}

// gather numbers the waiting groups, and then those that their rules name. It returns those rules.
func (d *draft) gather(waiting []*Group) (rules []*rule) {
	add := func(groups []*Group) {
		for _, g := range groups {
			if _, isNew := number(d.groupAt, g); isNew {
				d.groups = append(d.groups, g)
			}
		}
	}
	add(waiting)
	ruleAt := map[*rule]int{}
	for _, g := range waiting {
		for _, r := range g.rules {
			if _, isNew := number(ruleAt, r); isNew {
				rules = append(rules, r)
				add(r.groups)
			}
		}
	}
	return rules
}

// chooseNodes numbers the workers that are eligible or hold tasks that count, in order of:
//  1. the job's own pools, those that lend, and the rest;
//  2. how its groups like them, where one that is asked for is preferred;
//  3. the policy of the hardest group;
//  4. name.
func (d *draft) chooseNodes(waiting []*Group) {
	c, hardest := d.job.cluster, d.job.queue[0]
	standings, likings, views := map[*node]standing{}, map[*node]int{}, map[*view]int{}
	for _, g := range d.groups {
		for spot := range g.spots.counts {
			n, _ := c.locate(spot)
			standings[n] = barred
		}
	}
	for _, g := range waiting {
		g.addLikings(likings)
		if _, isNew := number(views, g.shape.view); !isNew {
			continue
		}
		for n := range c.workers() {
			if s := g.shape.view.standing(n); s != barred {
				if best, known := standings[n]; !known || s < best {
					standings[n] = s
				}
			}
		}
	}
	ranks := make(map[*node]*rank, len(standings))
	for n := range standings {
		r := hardest.shape.view.rank(hardest.policy, n)
		r.liking, ranks[n] = liking(cmp.Compare(likings[n], 0)), &r
	}
	d.nodes = slices.SortedFunc(maps.Keys(standings), func(a, b *node) int {
		return cmp.Or(cmp.Compare(standings[a], standings[b]), ranks[a].compare(ranks[b]))
	})
	for i, n := range d.nodes {
		d.nodeAt[n] = i
	}
}

func (g *Group) addLikings(sums map[*node]int) {
	for n, l := range g.liked().of {
		sums[n] += int(l)
	}
	if a := g.asks.value; a != nil {
		for _, w := range a.workers {
			sums[w.node] += int(preferred) * min(1, w.left())
		}
		for _, r := range a.racks {
			for _, n := range g.job.cluster.labelled(model.RackLabel, r.Rack) {
				sums[n] += int(preferred) * min(1, r.left())
			}
		}
	}
}

// holding writes what the problem needs of every group.
func (d *draft) holding(g *Group) search.Group {
	written := search.Group{Name: g.nameFor(d.job)}
	written.Job, _ = number(d.jobAt, g.job)
	for spot, count := range g.spots.counts {
		n, slot := g.job.cluster.locate(spot)
		for range count {
			written.Held = append(written.Held, search.Spot{Worker: d.nodeAt[n], Slot: int(slot)})
		}
	}
	slices.SortFunc(written.Held, compareSpots)
	return written
}

func compareSpots(a, b search.Spot) int {
	return cmp.Or(cmp.Compare(a.Worker, b.Worker), cmp.Compare(a.Slot, b.Slot))
}

// demand writes what the problem needs of a group that waits.
func (d *draft) demand(g *Group, written *search.Group) {
	p := d.problem
	written.Count = g.demand.Count
	for _, need := range *g.size {
		at, isNew := number(d.resourceAt, need.Name)
		if isNew {
			p.Resources = append(p.Resources, need.Name.Value())
		}
		written.Size = append(written.Size, make([]model.Amount, max(0, at+1-len(written.Size)))...)
		written.Size[at] = need.Amount
	}
	var isNew bool
	if written.Eligible, isNew = number(d.viewAt, g.shape.view); isNew {
		var eligible []int
		for i, n := range d.nodes {
			if g.shape.view.standing(n) != barred {
				eligible = append(eligible, i)
			}
		}
		p.Eligible = append(p.Eligible, eligible)
	}
	for c := range g.each(maxPer) {
		written.MaxPer = append(written.MaxPer, search.Limit{Scope: d.scope(c.tally.scope), N: c.n})
	}
	for c := range g.each(minDomains) {
		written.MinDomains = append(written.MinDomains, search.Limit{Scope: d.scope(c.tally.scope), N: min(c.n, g.held+g.demand.Count)})
	}
	if a := g.asks.value; a != nil && a.owed > 0 {
		written.Strict = d.strict(a)
	}
}

func (d *draft) strict(a *asks) (written []search.Ask) {
	write := func(a *ask, nodes ...*node) search.Ask {
		written := search.Ask{Name: placeOf(a.Ask), Count: a.strictlyLeft()}
		for _, n := range nodes {
			if at, included := d.nodeAt[n]; included {
				written.Workers = append(written.Workers, at)
			}
		}
		slices.Sort(written.Workers)
		return written
	}
	inner := map[*rackAsk][]search.Ask{}
	for _, w := range a.workers {
		if w.strictlyLeft() == 0 {
			continue
		}
		if w.rack != nil && w.rack.strictlyLeft() > 0 {
			inner[w.rack] = append(inner[w.rack], write(&w.ask, w.node))
		} else {
			written = append(written, write(&w.ask, w.node))
		}
	}
	for _, r := range a.racks {
		if r.strictlyLeft() > 0 {
			outer := write(&r.ask, d.job.cluster.labelled(model.RackLabel, r.Rack)...)
			outer.Inner = inner[r]
			written = append(written, outer)
		}
	}
	return written
}

func (d *draft) scope(scope name) search.Scope {
	switch scope {
	case slotScope:
		return search.SlotScope
	case workerScope:
		return search.WorkerScope
	}
	at, isNew := number(d.labelAt, scope)
	if isNew {
		written, valueAt := search.Label{Name: scope.Value(), Values: make([]int, len(d.nodes))}, map[value]int{}
		for i, n := range d.nodes {
			if written.Values[i] = search.Missing; n.value(scope, 0) != noValue {
				written.Values[i], _ = number(valueAt, n.value(scope, 0))
			}
		}
		d.problem.Labels = append(d.problem.Labels, written)
	}
	return search.Scope(at)
}

func (d *draft) worker(n *node) search.Worker {
	written := search.Worker{Slots: int(n.slots), Room: make([]model.Amount, len(d.resourceAt))}
	for i := range n.stocks {
		if at, needed := d.resourceAt[n.stocks[i].name]; needed {
			written.Room[at] = n.stocks[i].free()
		}
	}
	for i, t := range n.tenants {
		job, included := d.jobAt[t.job]
		if !included || t.slot >= n.slots {
			job = -1
		}
		if i > 0 && n.tenants[i-1].slot == t.slot {
			written.Taken[len(written.Taken)-1].Job = -1
		} else {
			written.Taken = append(written.Taken, search.TakenSlot{Slot: int(t.slot), Job: job})
		}
	}
	return written
}
