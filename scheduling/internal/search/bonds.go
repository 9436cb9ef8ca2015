package search

import "slices"

// A bond ties one group to the counts that a law keeps, or to those of all its feuds in a scope.
type bond struct {
	scope Scope
	laws  []int
	tally
}

// A tally follows a law as tasks come and go.
type tally interface {
	// breach is the weighted amount by which one more task in a value would break the law.
	breach(v int) int64
	// add counts a new task in (1) or out (-1).
	add(v int, n int64)
	// hold counts a held task in. All of them come before any new one.
	hold(v int)
}

type crowdTally struct {
	weight *int64
	limit  int64
	all    *row
	// own is nil unless the group is exempt.
	own *row
}

func (c *crowdTally) breach(v int) int64 {
	others := c.all.get(v)
	if c.own != nil && others > 0 {
		others -= c.own.get(v)
	}
	return *c.weight * max(0, others+1-c.limit)
}

func (c *crowdTally) add(v int, n int64) {
	if c.all.add(v, n); c.own != nil {
		c.own.add(v, n)
	}
}

func (c *crowdTally) hold(v int) { c.add(v, 1) }

// A feudTally sums the weights of a group's rivals in each value, so that any number of feuds take one look.
type feudTally struct {
	rivalry row
	rivals  []rival
}

type rival struct {
	rivalry *row
	weight  *int64
}

func (f *feudTally) breach(v int) int64 { return f.rivalry.get(v) }

func (f *feudTally) add(v int, n int64) {
	for _, r := range f.rivals {
		r.rivalry.add(v, n**r.weight)
	}
}

func (f *feudTally) hold(v int) { f.add(v, 1) }

// A quota needs some of a group's tasks to achieve something each. So the others, which are idle, are limited.
type quota struct {
	weight              *int64
	count, needed, idle int64
}

func (q *quota) breachIf(idle bool) int64 {
	if idle && q.idle >= q.count-q.needed {
		return *q.weight
	}
	return 0
}

// In a spreadTally, a task is idle unless it is the first in its value.
type spreadTally struct {
	quota
	used row
}

func (s *spreadTally) breach(v int) int64 { return s.breachIf(s.used.get(v) > 0) }

func (s *spreadTally) add(v int, n int64) {
	if s.used.get(v)+min(n, 0) > 0 {
		s.idle += n
	}
	s.used.add(v, n)
}

func (s *spreadTally) hold(v int) {
	if s.used.get(v) == 0 {
		s.needed--
	}
	s.used.add(v, 1)
}

// In a strictTally, a task is idle unless it lowers what is owed.
type strictTally struct {
	quota
	// debts has the innermost debt of each worker that was asked for.
	debts map[int]*debt
}

// A debt is what an ask still wants for itself, and what its inner asks do.
type debt struct {
	own, inner int64
	outer      *debt
}

func newStrictTally(q quota, asks []Ask) *strictTally {
	s := &strictTally{quota: q, debts: map[int]*debt{}}
	var enter func(asks []Ask, outer *debt) int64
	enter = func(asks []Ask, outer *debt) (owed int64) {
		for _, ask := range asks {
			d := &debt{own: int64(ask.Count), outer: outer}
			for _, w := range ask.Workers {
				s.debts[w] = d
			}
			d.inner = enter(ask.Inner, d)
			owed += max(d.own, d.inner)
		}
		return owed
	}
	s.needed = enter(asks, nil)
	return s
}

func (s *strictTally) lowers(w int) bool {
	d := s.debts[w]
	return d != nil && (d.own > d.inner || d.outer != nil && d.outer.own > d.outer.inner)
}

func (s *strictTally) breach(w int) int64 { return s.breachIf(!s.lowers(w)) }

func (s *strictTally) add(w int, n int64) {
	if n > 0 && !s.lowers(w) {
		s.idle++
	}
	if d := s.debts[w]; d != nil {
		if d.outer != nil {
			d.outer.own -= n
			d.outer.inner += max(d.own-n, 0) - max(d.own, 0)
		}
		d.own -= n
	}
	if n < 0 && !s.lowers(w) {
		s.idle--
	}
}

func (*strictTally) hold(int) {}

// A huddleTally counts held tasks if there are any, and else the new ones.
type huddleTally struct {
	weight *int64
	bound  bool
	used   row
	tasks  int64
}

func (h *huddleTally) breach(v int) int64 {
	if h.bound {
		return *h.weight * (1 - min(h.used.get(v), 1))
	}
	return *h.weight * (h.tasks - h.used.get(v))
}

func (h *huddleTally) add(v int, n int64) {
	if !h.bound {
		h.tasks += n
		h.used.add(v, n)
	}
}

func (h *huddleTally) hold(v int) {
	h.bound = true
	h.used.add(v, 1)
}

// denseCells is how many numbers a state keeps in dense rows before it starts them sparse.
const denseCells = 1 << 21

func (s *state) newRow(scope Scope) row {
	r := row{values: len(s.Workers)}
	if scope == SlotScope {
		r.values = len(s.slots)
	}
	if s.cells += r.values; s.cells <= denseCells {
		s.spend(r.values / 4)
		r.dense = make([]int64, r.values)
	}
	return r
}

// tie makes the bonds of a law.
func (s *state) tie(id int) {
	l, weight := &s.laws[id], &s.lawWeights[id]
	s.spend(16 * len(l.groups))
	if l.kind == feud {
		for _, g := range l.groups {
			theirs := s.feudBond(l.rival(g), l.scope).tally.(*feudTally)
			own := s.feudBond(g, l.scope)
			own.laws = append(own.laws, id)
			if mine := own.tally.(*feudTally); s.groups[l.rival(g)].count > 0 {
				mine.rivals = append(mine.rivals, rival{&theirs.rivalry, weight})
				s.bindWork[g]++
			}
		}
		return
	}
	ids, first := []int{id}, &s.Groups[l.groups[0]]
	var shared tally
	switch q := (quota{weight: weight, count: int64(first.Count), needed: int64(l.n)}); l.kind {
	case spread:
		shared = &spreadTally{q, s.newRow(l.scope)}
	case strict:
		shared = newStrictTally(q, first.Strict)
	case huddle:
		shared = &huddleTally{weight: weight, used: s.newRow(l.scope)}
	default:
		shared = &crowdTally{weight: weight, limit: int64(l.n), all: new(s.newRow(l.scope))}
	}
	for _, g := range l.groups {
		own := shared
		if l.kind == crowd && !l.limits(g) {
			exempt := *shared.(*crowdTally)
			exempt.own, own = new(s.newRow(l.scope)), &exempt
		}
		s.bonds[g] = append(s.bonds[g], bond{l.scope, ids, own})
		s.bindWork[g] += 3
	}
}

// feudBond makes the bond if there is none yet.
func (s *state) feudBond(g int, scope Scope) *bond {
	i := slices.IndexFunc(s.bonds[g], func(b bond) bool {
		_, feuds := b.tally.(*feudTally)
		return feuds && b.scope == scope
	})
	if i < 0 {
		i = len(s.bonds[g])
		s.bonds[g] = append(s.bonds[g], bond{scope: scope, tally: &feudTally{rivalry: s.newRow(scope)}})
	}
	return &s.bonds[g][i]
}
