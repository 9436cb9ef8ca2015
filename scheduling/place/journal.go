package place

import "iter"

// A stamp orders changes. Zero is before them all.
type stamp int64

// A journal lists nodes by when something last happened to them, so that any number of readers can each catch up
// in time that follows what they missed.
type journal struct{ newest *mark }

// A mark is a node's place in a journal.
type mark struct {
	node         *node
	at           stamp
	newer, older *mark
}

func (j *journal) note(m *mark, now stamp) {
	if m.at = now; j.newest == m {
		return
	}
	if m.newer != nil {
		m.newer.older = m.older
	}
	if m.older != nil {
		m.older.newer = m.newer
	}
	if j.newest != nil {
		j.newest.newer = m
	}
	m.newer, m.older, j.newest = nil, j.newest, m
}

// last is when anything was last noted.
func (j *journal) last() stamp {
	if j.newest == nil {
		return 0
	}
	return j.newest.at
}

// since yields the nodes that were noted after a time, newest first.
func (j *journal) since(then stamp) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for m := j.newest; m != nil && m.at > then; m = m.older {
			if !yield(m.node) {
				return
			}
		}
	}
}

// A cached value is good for as long as some stamp stays the same.
type cached[T any] struct {
	at    stamp
	value T
}

func (c *cached[T]) get(now stamp, compute func() T) T {
	if c.at != now {
		c.at, c.value = now, compute()
	}
	return c.value
}
