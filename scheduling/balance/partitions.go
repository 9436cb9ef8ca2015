package balance

import (
	"iter"
	"slices"
)

// A partitionList collects partitions, each once.
type partitionList struct {
	selection
	listed []bool
}

// A selection is some of a set's partitions, or all of them.
type selection struct {
	items []int32
	all   bool
}

func (s selection) empty() bool { return !s.all && len(s.items) == 0 }

func (s selection) each(partitions int32) iter.Seq[int32] {
	if !s.all {
		return slices.Values(s.items)
	}
	return func(yield func(int32) bool) {
		for p := int32(0); p < partitions && yield(p); {
			p++
		}
	}
}

func (l *partitionList) add(p int32) {
	if l.all {
		return
	}
	if l.listed = extend(l.listed, int(p)+1); !l.listed[p] {
		l.listed[p] = true
		l.items = append(l.items, p)
	}
}

// drain empties the list and returns what it held, in order.
func (l *partitionList) drain() selection {
	drained := l.selection
	l.selection = selection{}
	for _, p := range drained.items {
		l.listed[p] = false
	}
	slices.Sort(drained.items)
	return drained
}

// keep drops the partitions that fail a test, and puts the rest in order.
func (l *partitionList) keep(test func(p int32) bool) {
	for _, p := range l.drain().items {
		if test(p) {
			l.add(p)
		}
	}
}
