package balance

import (
	"iter"
	"slices"
)

// A selection is some of a set's partitions, or all of them. Until it is drained it may name one twice.
type selection struct {
	items []int32
	all   bool
}

func (s *selection) empty() bool { return !s.all && len(s.items) == 0 }

func (s *selection) each(partitions int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		n := partitions
		if !s.all {
			n = int32(len(s.items))
		}
		for p := range n {
			if !s.all {
				p = s.items[p]
			}
			if !yield(p) {
				return
			}
		}
	}
}

func (s *selection) add(p int32) {
	if !s.all {
		s.items = append(s.items, p)
	}
}

// drain empties the selection and returns what it held, in order.
func (s *selection) drain() selection {
	drained := *s
	*s = selection{}
	slices.Sort(drained.items)
	drained.items = slices.Compact(drained.items)
	return drained
}

// keep drops the partitions that fail a test, and puts the rest in order.
func (s *selection) keep(test func(p int32) bool) {
	s.items = slices.DeleteFunc(s.drain().items, func(p int32) bool { return !test(p) })
}
