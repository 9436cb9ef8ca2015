package balance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A class is tables that one flow can place: a worker has room for so many of their replicas, whichever they are.
type class struct {
	size    model.Resources
	bulk    float64 // the size, as the largest part of any of the fleet's resources
	kind    kind
	tables  []*table
	isSplit bool // from a larger class
}

func (c *class) wanted() (replicas int64) {
	for _, t := range c.tables {
		replicas += int64(t.wanted())
	}
	return replicas
}

func (k *packing) classify() {
	type key struct {
		size string
		kind kind
	}
	classes, sizes := map[key]*class{}, map[*layout]string{}
	var last *Set
	var c *class
	for _, s := range k.sets {
		if last == nil || s.layout != last.layout || s.loads != nil || last.loads != nil {
			size, known := sizes[s.layout]
			if !known {
				size = sizeKey(s.layout.Resources)
				sizes[s.layout] = size
			}
			if c = classes[key{size, s.kind()}]; c == nil {
				c = &class{size: s.layout.Resources, kind: s.kind(), bulk: k.bulk(s.layout.Resources)}
				classes[key{size, c.kind}], k.classes = c, append(k.classes, c)
			}
		}
		c.tables, last = append(c.tables, s.replicas), s
		s.moveCost = moveCost
	}
	slices.SortStableFunc(k.classes, func(x, y *class) int {
		return cmp.Or(cmp.Compare(x.bulk, y.bulk), cmp.Compare(sizeKey(x.size), sizeKey(y.size)))
	})
}

func sizeKey(size model.Resources) (key string) {
	for _, name := range slices.Sorted(maps.Keys(size)) {
		if size[name] > 0 {
			key += fmt.Sprintf("%q=%d", name, size[name])
		}
	}
	return key
}

func (k *packing) supply(resource string) (total float64) {
	for _, w := range k.fleet.members {
		total += float64(k.fleet.workers[w].capacity[resource])
	}
	return total
}

func (k *packing) bulk(size model.Resources) (bulk float64) {
	for name, amount := range size {
		bulk = max(bulk, float64(amount)/max(k.supply(name), 1))
	}
	return bulk
}

func (k *packing) oversubscribed() bool {
	demand := map[string]float64{}
	for _, c := range k.classes {
		for name, amount := range c.size {
			demand[name] += float64(amount) * float64(c.wanted())
		}
	}
	for name, amount := range demand {
		if amount > k.supply(name) {
			return true
		}
	}
	return false
}

// A kind says how a flow balances its tables.
type kind uint8

const (
	counted kind = iota
	steady       // by count, as if the workers held nothing else
	weighed      // by load, once the flow has seen to all else
	bare         // not at all
)

func (s *Set) kind() kind {
	if s.loads != nil {
		return weighed
	}
	return counted
}
