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
	size    size
	key     string  // of the size, to order classes by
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

// classify puts the smallest first.
func (b *Balancer) classify(sets []*Set) (all []*class) {
	type key struct {
		size string
		kind kind
	}
	classes, sizes := map[key]*class{}, map[*layout]string{}
	supplies := b.fleet.supplies()
	var last *Set
	var c *class
	for _, s := range sets {
		if last == nil || s.layout != last.layout || s.loads != nil || last.loads != nil {
			size, known := sizes[s.layout]
			if !known {
				size = sizeKey(s.layout.Resources)
				sizes[s.layout] = size
			}
			if c = classes[key{size, s.kind()}]; c == nil {
				c = &class{size: s.layout.size, key: size, kind: s.kind(), bulk: s.layout.size.bulk(supplies)}
				classes[key{size, c.kind}], all = c, append(all, c)
			}
		}
		c.tables, last = append(c.tables, s.replicas), s
		s.moveCost = moveCost
	}
	slices.SortStableFunc(all, func(x, y *class) int { return cmp.Or(cmp.Compare(x.bulk, y.bulk), cmp.Compare(x.key, y.key)) })
	return all
}

func sizeKey(size model.Resources) (key string) {
	for _, name := range slices.Sorted(maps.Keys(size)) {
		if size[name] > 0 {
			key += fmt.Sprintf("%q=%d", name, size[name])
		}
	}
	return key
}

func (k *packing) oversubscribed() bool {
	left := k.fleet.supplies()
	for _, c := range k.classes {
		for _, n := range c.size {
			if left[n.stock] -= float64(n.amount) * float64(c.wanted()); left[n.stock] < 0 {
				return true
			}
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
