package place

import (
	"iter"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A view is the workers that some groups may use, measured by the resources that those groups ask for.
type view struct {
	cluster   *Cluster
	number    int64
	pools     []string
	homes     []*pool // the same
	selector  model.Selector
	labels    []string // that the selector or a rule names
	resources []name
	fractions []string // the resources of which a task asks part of a unit
	indexes   []*index
	rolled    cached[roll]
	values    cached[map[name]int]
}

func newView(c *Cluster, spec *model.Group, s size, labels []string) *view {
	v := &view{cluster: c, pools: spec.PoolNames(), selector: spec.Selector, labels: append(sortedKeys(spec.Selector), labels...)}
	c.serial++
	v.number = c.serial
	for _, name := range v.pools {
		v.homes = append(v.homes, c.pool(name))
	}
	for _, need := range s {
		if v.resources = append(v.resources, need.Name); need.Amount%model.Unit != 0 {
			v.fractions = append(v.fractions, need.Name.Value())
		}
	}
	return v
}

// A standing is on what terms a group may use a worker.
type standing int

const (
	owned standing = iota
	borrowed
	barred
)

var allStandings = []standing{owned, borrowed}

// standings lists those that a worker may have, other than barred.
func (c *Cluster) standings() []standing { return allStandings[:1+min(1, len(c.lenders))] }

func (v *view) standing(n *node) standing {
	switch {
	case n.spec == nil || v.refusal(n).kind != accepted:
		return barred
	case slices.Contains(v.pools, n.spec.PoolName()):
		return owned
	}
	return borrowed
}

// refusal says why a worker is not eligible.
func (v *view) refusal(n *node) refusal {
	w := n.spec
	if pool := w.PoolName(); !slices.Contains(v.pools, pool) && !v.cluster.lenders[pool] {
		return refusal{kind: otherPool}
	} else if why := closure(w); why.kind != accepted {
		return why
	}
	for _, name := range v.labels {
		if text, has := w.Labels[name]; !has {
			return refusal{lacksLabel, name}
		} else if wanted, selects := v.selector[name]; selects && !slices.Contains(wanted, text) {
			return refusal{otherLabel, name}
		}
	}
	for _, resource := range v.fractions {
		if len(w.Devices[resource]) > 0 {
			return refusal{wholeDevices, resource}
		}
	}
	return refusal{}
}

// A roll lists a view's eligible workers, and counts the others by why they are not.
type roll struct {
	nodes   []*node
	refused map[refusal]int
}

func (v *view) roll() roll {
	return v.rolled.get(v.cluster.edition, func() roll {
		r := roll{refused: map[refusal]int{}}
		for n := range v.cluster.workers() {
			if why := v.refusal(n); why.kind == accepted {
				r.nodes = append(r.nodes, n)
			} else {
				r.refused[why]++
			}
		}
		return r
	})
}

// valuesOf counts the values of a scope that have an eligible worker.
func (v *view) valuesOf(scope name) int {
	counts := v.values.get(v.cluster.edition, func() map[name]int { return map[name]int{} })
	if _, known := counts[scope]; !known {
		seen, slots := map[value]bool{}, 0
		for _, n := range v.roll().nodes {
			seen[n.value(scope, 0)], slots = true, slots+int(n.slots)
		}
		if counts[scope] = len(seen); scope == slotScope {
			counts[scope] = slots
		}
	}
	return counts[scope]
}

// load measures a node by the view's resources.
func (v *view) load(n *node) load {
	l := load{tasks: n.tasks}
	for i := range n.stocks {
		if s := &n.stocks[i]; s.capacity == 0 {
			continue
		} else if at := slices.Index(v.resources, s.name); at < 0 {
			l.unasked += int(min(1, s.free()))
		} else if share := 1 - float64(s.free())/float64(s.capacity); share > l.share {
			l.share, l.tight = share, at
		}
	}
	return l
}

func (v *view) rank(p policy, n *node) rank {
	return rank{score: p.score(v.load(n)), name: n.spec.Name}
}

// withRoom yields the eligible workers that have the resources for a size, in a policy's order, the borrowed ones last.
func (v *view) withRoom(p policy, s size, slot slotNeed) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for _, standing := range v.cluster.standings() {
			for c := range v.index(p, standing).ascend(s, slot) {
				if !yield(c.node) {
					return
				}
			}
		}
	}
}

// index returns the workers of one standing in a policy's order, as they are now.
func (v *view) index(p policy, s standing) *index {
	at := slices.IndexFunc(v.indexes, func(x *index) bool { return x.policy == p && x.standing == s })
	if at < 0 {
		at, v.indexes = len(v.indexes), append(v.indexes, newIndex(v, p, s))
	}
	v.indexes[at].catchUp()
	return v.indexes[at]
}
