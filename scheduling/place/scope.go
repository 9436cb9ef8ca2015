package place

import (
	"unique"

	"github.com/coordinator/coordinator/model"
)

var (
	slotScope   = unique.Make(string(model.SlotScope))
	workerScope = unique.Make(string(model.WorkerScope))
)

func isLabel(scope name) bool { return scope != slotScope && scope != workerScope }

type label struct{ name, value string }

// A domain is the workers that have one value of a label.
type domain struct {
	label
	scope name
	id    value
	nodes []*node
}

func (c *Cluster) joinDomains(n *node) {
	for key, text := range n.spec.Labels {
		l := label{key, text}
		d := c.domains[l]
		if d == nil {
			c.clock++
			d = &domain{label: l, scope: unique.Make(key), id: value(c.clock)}
			c.domains[l] = d
		}
		d.nodes, n.domains = append(d.nodes, n), append(n.domains, d)
	}
}

func (c *Cluster) leaveDomains(n *node) {
	for _, d := range n.domains {
		if d.nodes = without(d.nodes, n); len(d.nodes) == 0 {
			delete(c.domains, d.label)
		}
	}
	n.domains = nil
}

// labelled returns the workers that have a value of a label.
func (c *Cluster) labelled(name, value string) []*node {
	if d := c.domains[label{name, value}]; d != nil {
		return d.nodes
	}
	return nil
}

// A value is a slot, a worker or a domain, as its scope has it. Its number must not sway a result.
type value int64

// noValue is that of a worker that lacks the label.
const noValue value = -1

func spot(n *node, slot int32) value { return value(n.id)<<32 | value(slot) }

func (c *Cluster) locate(spot value) (n *node, slot int32) { return c.nodes[spot>>32], int32(spot) }

func (n *node) value(scope name, slot int32) value {
	switch scope {
	case workerScope:
		return value(n.id)
	case slotScope:
		return spot(n, slot)
	}
	for _, d := range n.domains {
		if d.scope == scope {
			return d.id
		}
	}
	return noValue
}

// A tally counts tasks by their value in a scope. It has no entries of zero.
type tally struct {
	scope  name
	counts map[value]int32
}

func (t *tally) add(n *node, slot int32, count int) {
	v := n.value(t.scope, slot)
	if v == noValue {
		return
	} else if t.counts == nil {
		t.counts = map[value]int32{}
	}
	if sum := t.counts[v] + int32(count); sum == 0 {
		delete(t.counts, v)
	} else {
		t.counts[v] = sum
	}
}

func (t *tally) at(n *node, slot int32) int {
	if len(t.counts) == 0 {
		return 0
	}
	return int(t.counts[n.value(t.scope, slot)])
}

// include adds the tasks that a group holds now.
func (t *tally) include(g *Group) {
	for spot, count := range g.spots.counts {
		n, slot := g.job.cluster.locate(spot)
		t.add(n, slot, int(count))
	}
}
