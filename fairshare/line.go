package fairshare

import "iter"

// A line is a treap of jobs, or of branches. Each entry knows the classes beneath it, so that the first
// of some classes is found without looking at the others.
type line struct {
	root   *entry
	before func(a, b *entry) bool
}

// An entry is a place in a line, for a job or for a branch.
type entry struct {
	left, right, up *entry
	height          uint64
	count           int
	// own is the entry's classes and age, and all those of its subtree.
	own, all summary

	line   *line // nil while it is in none
	rank   *rank
	job    *Job
	branch *branch
}

type summary struct {
	oldest Age
	classes
}

func (l *line) isEmpty() bool { return l.root == nil }

func (e *entry) size() int {
	if e == nil {
		return 0
	}
	return e.count
}

func (e *entry) summarize() {
	e.all, e.count = e.own, 1
	for _, child := range [...]*entry{e.left, e.right} {
		if child != nil {
			e.absorb(child)
		}
	}
}

func (e *entry) absorb(other *entry) {
	if e.all.include(&other.all.classes); other.all.oldest.compare(e.all.oldest) < 0 {
		e.all.oldest = other.all.oldest
	}
	e.count += other.count
}

// resummarize follows a change to the entry's own summary, or to the number of entries beneath it.
func (e *entry) resummarize(added int) {
	for changed := true; e != nil && (changed || added != 0); e = e.up {
		if !changed {
			e.count += added
			continue
		}
		was := e.all
		e.summarize()
		changed = e.all != was
	}
}

func (l *line) insert(e *entry) {
	e.line, e.left, e.right, e.up = l, nil, nil, nil
	e.summarize()
	link := &l.root
	for *link != nil {
		e.up = *link
		if e.up.absorb(e); l.before(e, e.up) {
			link = &e.up.left
		} else {
			link = &e.up.right
		}
	}
	for *link = e; e.up != nil && e.height > e.up.height; {
		e.rise()
	}
}

// remove takes the entry out of its line, if it is in one. It compares nothing, so the entry's rank may have changed.
func (e *entry) remove() {
	if e.line == nil {
		return
	}
	for e.left != nil && e.right != nil {
		if e.left.height > e.right.height {
			e.left.rise()
		} else {
			e.right.rise()
		}
	}
	heir := e.left
	if heir == nil {
		heir = e.right
	}
	e.yieldTo(heir)
	e.up.resummarize(-1)
	e.line, e.left, e.right, e.up = nil, nil, nil, nil
}

// stand puts the entry where its rank and summary now belong in a line.
func (l *line) stand(e *entry) {
	if e.line == l {
		e.resummarize(0)
		previous, next := e.neighbour(leftOf, rightOf), e.neighbour(rightOf, leftOf)
		if (previous == nil || l.before(previous, e)) && (next == nil || l.before(e, next)) {
			return
		}
	}
	e.remove()
	l.insert(e)
}

func leftOf(e *entry) *entry  { return e.left }
func rightOf(e *entry) *entry { return e.right }

func (e *entry) neighbour(toward, away func(*entry) *entry) *entry {
	if near := toward(e); near != nil {
		for away(near) != nil {
			near = away(near)
		}
		return near
	}
	for e.up != nil && toward(e.up) == e {
		e = e.up
	}
	return e.up
}

// yieldTo gives the entry's link from above to another, or to none.
func (e *entry) yieldTo(heir *entry) {
	switch {
	case e.up == nil:
		e.line.root = heir
	case e.up.left == e:
		e.up.left = heir
	default:
		e.up.right = heir
	}
	if heir != nil {
		heir.up = e.up
	}
}

// rise rotates the entry above its parent.
func (e *entry) rise() {
	parent := e.up
	parent.yieldTo(e)
	var between *entry
	if parent.left == e {
		between, parent.left, e.right = e.right, e.right, parent
	} else {
		between, parent.right, e.left = e.left, e.left, parent
	}
	if parent.up = e; between != nil {
		between.up = parent
	}
	e.all, e.count = parent.all, parent.count
	parent.summarize()
}

// first finds the first entry of a subtree that has one of some classes.
func (e *entry) first(of *classes) *entry {
	for e != nil && e.all.meets(of) {
		switch {
		case e.left != nil && e.left.all.meets(of):
			e = e.left
		case e.own.meets(of):
			return e
		default:
			e = e.right
		}
	}
	return nil
}

// next finds the first entry after this one that has one of some classes.
func (e *entry) next(of *classes) *entry {
	for {
		if found := e.right.first(of); found != nil {
			return found
		}
		for e.up != nil && e.up.right == e {
			e = e.up
		}
		if e = e.up; e == nil || e.own.meets(of) {
			return e
		}
	}
}

// ahead counts the entries before this one.
func (e *entry) ahead() int {
	ahead := e.left.size()
	for ; e.up != nil; e = e.up {
		if e.up.right == e {
			ahead += e.up.left.size() + 1
		}
	}
	return ahead
}

func (l *line) head() *entry {
	e := l.root
	for e != nil && e.left != nil {
		e = e.left
	}
	return e
}

// entries yields all in order. The line must not change meanwhile.
func (l *line) entries() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for e := l.head(); e != nil; e = e.neighbour(rightOf, leftOf) {
			if !yield(e) {
				return
			}
		}
	}
}
