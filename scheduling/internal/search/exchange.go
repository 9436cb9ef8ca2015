package search

import "slices"

const (
	// negligible is a change in cost that may be only rounding.
	negligible = 1e-7
	// exchangesPerStep is about how many of each shape are tried before the best is taken.
	exchangesPerStep = 4000
	// pairedKinds is how many groups on a worker are tried two at a time.
	pairedKinds = 12
)

// A parcel is up to two tasks on one worker.
type parcel struct {
	n     int
	tasks [2]int
}

func (p *parcel) all() []int { return p.tasks[:p.n] }

// An exchange sends a parcel to another worker, which sends one back.
type exchange struct {
	out, back parcel
	other     int
	// change is what it does to the cost.
	change float64
}

// An exchanger is the scratch space of the search for an exchange.
type exchanger struct {
	best exchange
	ties int
	// terms price the room on both workers once a parcel has gone out, by resource.
	terms    []term
	outSize  []int64
	backSize []int64
	kinds    []kind
	// kindOf gives the position in kinds of each group that is there.
	kindOf []int
}

// A kind is a worker's first task of a group, and its second if there is one.
type kind struct {
	resident
	second int32
}

// kindsOn lists some groups that are on a worker.
func (r *repairer) kindsOn(w int) []kind {
	r.kinds = r.kinds[:0]
	sample := r.sample(w)
	r.spend(len(sample) / 2)
	for _, u := range sample {
		if i := r.kindOf[u.group]; i < len(r.kinds) && r.kinds[i].group == u.group {
			r.kinds[i].second = u.task
		} else {
			r.kindOf[u.group], r.kinds = len(r.kinds), append(r.kinds, kind{u, none})
		}
	}
	return r.kinds
}

type term struct {
	// spare is the room here, and excess is how overfull the other worker is.
	spare, excess, toll int64
	here, there         float64
}

func newExchanger(groups, resources int) exchanger {
	return exchanger{kindOf: make([]int, groups), terms: make([]term, resources), outSize: make([]int64, resources), backSize: make([]int64, resources)}
}

// bestExchange returns one with a change of more than negligible if all that it tried would raise the cost.
func (r *repairer) bestExchange(w int, culprits []int) exchange {
	r.best, r.ties = exchange{change: 3 * negligible}, 0
	effort := exchangesPerStep / len(culprits)
	for _, t := range culprits {
		if r.send(w, parcel{1, [2]int{t}}, effort, false) {
			return r.best
		}
	}
	if r.best.change < -negligible || len(r.resources) == 0 {
		return r.best
	}
	all := r.residents[w]
	for _, t := range culprits {
		r.send(w, parcel{1, [2]int{t}}, effort, true)
		if u := int(all[r.rng.IntN(len(all))].task); u != t {
			r.send(w, parcel{2, [2]int{t, u}}, effort, true)
		}
	}
	return r.best
}

// send tries a parcel on some other workers, and reports whether it found an exchange that leaves nothing to wish for.
func (r *repairer) send(w int, out parcel, effort int, pairs bool) (perfect bool) {
	relief := r.overload(w)
	clear(r.outSize)
	for _, t := range out.all() {
		g := r.groupOf[t]
		r.bind(g, r.at[t], -1)
		relief += float64(r.breach(g, r.at[t]))
		for k, need := range r.size(g) {
			r.outSize[k] += need
		}
	}
	weights := r.weightsOn(w)
	for k, free := range r.freeOn(w) {
		r.terms[k] = term{spare: free + r.outSize[k], toll: r.tolls[k], here: weights[k]}
	}
	workers := r.groups[r.groupOf[out.tasks[0]]].domain.workers
	i := r.rng.IntN(len(workers))
	for range workers {
		if i++; i == len(workers) {
			i = 0
		}
		effort -= r.offer(w, &exchange{out: out, other: workers[i], change: -relief}, pairs)
		if perfect = r.best.change < negligible-relief && len(r.resources) > 0; perfect || effort < 0 {
			break
		}
	}
	for _, t := range out.all() {
		r.bind(r.groupOf[t], r.at[t], 1)
	}
	return perfect
}

// offer tries a parcel on one worker, for nothing and for what could come back. It returns the number of exchanges tried.
func (r *repairer) offer(w int, x *exchange, pairs bool) (tried int) {
	terms := r.terms
	if x.other == w {
		if r.slotsBind && x.out.n == 1 {
			x.change += r.overload(w)
			r.weigh(w, *x)
		}
		return 1
	}
	r.spend(4 + 2*len(terms))
	if !fits(r.outSize, r.room(x.other)) || x.out.n > 1 && !r.groups[r.groupOf[x.out.tasks[1]]].domain.has(x.other) {
		return 1
	}
	weights, tight := r.weightsOn(x.other), r.slotsBind && r.slotsLeft[x.other] <= 0
	// least is the cost if the two could share their loads out at will.
	least := 0.0
	for k, free := range r.freeOn(x.other) {
		t := &terms[k]
		t.excess, t.there = r.outSize[k]-free, weights[k]
		x.change -= t.there * penalty(-free, t.toll)
		least += min(t.here, t.there) * penalty(t.excess-t.spare, t.toll)
		tight = tight || t.excess > 0
	}
	if x.change+least > r.best.change+negligible {
		return 1
	}
	clear(r.backSize)
	if r.consider(w, x, parcel{}, r.backSize); !tight {
		return 1
	}
	kinds := r.kindsOn(x.other)
	if !pairs || x.out.n > 1 {
		r.spend(len(kinds) * (1 + min(len(terms), 6)) / 2)
		for _, u := range kinds {
			r.consider(w, x, parcel{1, [2]int{int(u.task)}}, r.size(int(u.group)))
		}
	}
	if !pairs {
		return 1 + len(kinds)
	}
	return 1 + r.offerForPairs(w, x, kinds[:min(len(kinds), pairedKinds)])
}

func (r *repairer) offerForPairs(w int, x *exchange, kinds []kind) (tried int) {
	r.spend(len(kinds) * len(kinds) * (1 + len(r.terms)) / 2)
	for i, u := range kinds {
		first := r.size(int(u.group))
		for j, v := range kinds[:i+1] {
			if j == i {
				if v.task = v.second; v.task == none {
					break
				}
			}
			for k, need := range r.size(int(v.group)) {
				r.backSize[k] = first[k] + need
			}
			r.consider(w, x, parcel{2, [2]int{int(u.task), int(v.task)}}, r.backSize)
		}
	}
	return len(kinds) * len(kinds) / 2
}

// consider adds the cost of room on both workers to an exchange, once a parcel of a size has come back.
// Few exchanges are still in the running after that.
func (r *repairer) consider(w int, x *exchange, back parcel, size []int64) {
	change, limit, terms := x.change, r.best.change+negligible, r.terms[:len(size)]
	for k, need := range size {
		t := &terms[k]
		if change += t.here*penalty(need-t.spare, t.toll) + t.there*penalty(t.excess-need, t.toll); k&3 == 3 && change > limit {
			return
		}
	}
	if change < limit {
		r.weigh(w, exchange{x.out, back, x.other, change})
	}
}

// weigh adds the cost of breaches to an exchange whose parcel is out already, and keeps it if it is the best so far.
func (r *repairer) weigh(w int, x exchange) {
	for _, u := range x.back.all() {
		g := r.groupOf[u]
		if r.spend(4); g == r.groupOf[x.out.tasks[0]] || !r.groups[g].domain.has(w) || !fits(r.size(g), r.room(w)) {
			return
		}
	}
	if len(r.laws) > 0 || r.slotsBind {
		x.change += float64(r.breachChange(w, &x))
	}
	if x.change < r.best.change-negligible {
		r.ties = 0
	} else if x.change > r.best.change+negligible {
		return
	}
	if r.ties++; r.ties == 1 || r.rng.IntN(r.ties) == 0 {
		r.best = x
	}
}

// breachChange plays an exchange through, and takes it back.
func (r *repairer) breachChange(w int, x *exchange) (change int64) {
	type arrival struct {
		group int
		at    spot
	}
	var arrivals [4]arrival
	n := 0
	for _, u := range x.back.all() {
		g := r.groupOf[u]
		r.bind(g, r.at[u], -1)
		change -= r.breach(g, r.at[u])
		arrivals[n], n = arrival{g, spot{worker: w}}, n+1
	}
	for _, t := range x.out.all() {
		arrivals[n], n = arrival{r.groupOf[t], spot{worker: x.other}}, n+1
	}
	bound := 0
	for i := range arrivals[:n] {
		a, cost := &arrivals[i], int64(0)
		a.at, cost = r.bestSpot(a.group, a.at.worker)
		if change += cost; i == n-1 || x.change+float64(change) > r.best.change+negligible {
			break
		}
		r.bind(a.group, a.at, 1)
		bound++
	}
	for _, a := range arrivals[:bound] {
		r.bind(a.group, a.at, -1)
	}
	for _, u := range x.back.all() {
		r.bind(r.groupOf[u], r.at[u], 1)
	}
	return change
}

func (r *repairer) apply(w int, x exchange) {
	for _, t := range slices.Concat(x.out.all(), x.back.all()) {
		r.lift(t)
	}
	for _, u := range x.back.all() {
		r.settle(u, w)
	}
	for _, t := range x.out.all() {
		r.settle(t, x.other)
	}
}

func (r *repairer) settle(t, w int) {
	at, _ := r.bestSpot(r.groupOf[t], w)
	r.put(t, at)
}
