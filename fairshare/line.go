package fairshare

import "github.com/coordinator/coordinator/internal/treap"

// A line is of jobs, or of branches. Each entry knows the classes beneath it, so that the first
// of some classes is found without looking at the others.
type line struct{ treap.Tree[entry] }

// An entry is a place in a line, for a job or for a branch.
type entry struct {
	treap.Node[entry]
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

func newLine(before func(a, b *entry) bool) line {
	return line{treap.Tree[entry]{Before: before, Summarize: (*entry).summarize}}
}

func (l *line) isEmpty() bool { return l.Len() == 0 }

func (e *entry) summarize() bool {
	all := e.own
	for _, child := range [...]*entry{e.Left(), e.Right()} {
		if child == nil {
			continue
		}
		if all.include(&child.all.classes); child.all.oldest.compare(all.oldest) < 0 {
			all.oldest = child.all.oldest
		}
	}
	changed := all != e.all
	e.all = all
	return changed
}

// stand puts the entry where its rank and summary now belong in a line.
func (l *line) stand(e *entry) {
	if e.line != l {
		e.remove()
	}
	e.line = l
	l.Put(&e.Node, e)
}

// remove takes the entry out of its line, if it is in one. Its rank may have changed.
func (e *entry) remove() {
	if e.line != nil {
		e.line.Remove(&e.Node)
		e.line = nil
	}
}

// first finds the first entry of a subtree that has one of some classes.
func (e *entry) first(of *classes) *entry {
	for e != nil && e.all.meets(of) {
		switch left := e.Left(); {
		case left != nil && left.all.meets(of):
			e = left
		case e.own.meets(of):
			return e
		default:
			e = e.Right()
		}
	}
	return nil
}

// next finds the first entry after this one that has one of some classes.
func (e *entry) next(of *classes) *entry {
	for {
		if found := e.Right().first(of); found != nil {
			return found
		}
		if e = e.Above(); e == nil || e.own.meets(of) {
			return e
		}
	}
}
