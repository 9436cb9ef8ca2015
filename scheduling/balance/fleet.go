package balance

import (
	"slices"
	"strings"
)

// A Worker is a small integer that stands for a worker.
type Worker int32

// Nobody is the holder of an empty seat.
const Nobody Worker = -1

// A fleet is the workers that can take replicas. Walking it in name order makes answers repeatable.
type fleet struct {
	members  []Worker
	names    []string // by id
	rank     []int32  // by id: position in members
	unsorted bool
	solves   uint32 // numbers the solves of both layers
}

func (f *fleet) add(w Worker, name string) {
	f.names, f.rank = extend(f.names, int(w)+1), extend(f.rank, int(w)+1)
	f.names[w] = name
	f.members = append(f.members, w)
	f.unsorted = true
}

func (f *fleet) remove(w Worker) {
	at := slices.Index(f.members, w)
	f.members = slices.Delete(f.members, at, at+1)
}

func (f *fleet) sort() {
	if !f.unsorted {
		return
	}
	slices.SortFunc(f.members, func(x, y Worker) int { return strings.Compare(f.names[x], f.names[y]) })
	for i, w := range f.members {
		f.rank[w] = int32(i)
	}
	f.unsorted = false
}

func (f *fleet) size() int32 { return int32(len(f.members)) }

// ids is the length of a slice that is indexed by worker.
func (f *fleet) ids() int { return len(f.names) }

// extend pads s with zeros to at least n elements.
func extend[T any](s []T, n int) []T {
	return append(s, make([]T, max(0, n-len(s)))...)
}
