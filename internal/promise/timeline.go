package promise

import (
	"iter"
	"sort"

	"github.com/coordinator/coordinator/internal/mirror"
)

// A version is what a key held from some revision on.
type version[T any] struct {
	revision, created int64
	// value is nil if the key is missing. If it is damaged, this is its last good value, or nil.
	value   *T
	damaged bool
}

// sound reports whether the leader and the checker must agree on what the key says.
func (v version[T]) sound() bool { return v.value != nil && !v.damaged }

// timelines hold every version of the keys of one kind.
type timelines[K comparable, T any] map[K][]version[T]

func (t *timelines[K, T]) add(id K, revision int64, r mirror.Record, decode func() (*T, error)) (err error) {
	if *t == nil {
		*t = timelines[K, T]{}
	}
	v := version[T]{revision: revision, created: r.Created}
	if r.Exists() {
		if v.value, err = decode(); err != nil {
			v.value, v.damaged = t.at(id, revision).value, true
		}
	}
	(*t)[id] = append((*t)[id], v)
	return err
}

func (t timelines[K, T]) at(id K, revision int64) version[T] {
	versions := t[id]
	if i := sort.Search(len(versions), func(i int) bool { return versions[i].revision > revision }); i > 0 {
		return versions[i-1]
	}
	return version[T]{}
}

// all yields the keys that are sound at a revision.
func (t timelines[K, T]) all(revision int64) iter.Seq2[K, version[T]] {
	return func(yield func(K, version[T]) bool) {
		for id := range t {
			if v := t.at(id, revision); v.sound() && !yield(id, v) {
				return
			}
		}
	}
}
