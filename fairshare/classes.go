package fairshare

import (
	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
)

// A Class is jobs that need the same in order to get anything. While there is no room for it, all of them are passed over at once.
type Class uint16

// MaxClasses is how many may be defined at a time.
const MaxClasses = setWords*64 - int(firstClass)

const setWords = 8

const (
	// eligible marks a job in a line that only lacks room, or that a max holds.
	eligible Class = iota
	firstClass
)

// classes is a set of them.
type classes [setWords]uint64

func only(c Class) (set classes) {
	set.put(c, true)
	return set
}

func (s *classes) has(c Class) bool { return s[c/64]&(1<<(c%64)) != 0 }

func (s *classes) put(c Class, in bool) {
	if s[c/64] &^= 1 << (c % 64); in {
		s[c/64] |= 1 << (c % 64)
	}
}

func (s *classes) meets(other *classes) bool {
	var common uint64
	for i := range s {
		common |= s[i] & other[i]
	}
	return common != 0
}

func (s *classes) include(other *classes) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s *classes) keep(other *classes) {
	for i := range s {
		s[i] &= other[i]
	}
}

func (s *classes) exclude(other *classes) {
	for i := range s {
		s[i] &^= other[i]
	}
}

// A catalog holds the classes.
type catalog struct {
	least          [setWords * 64]model.Size
	open, claiming classes
	free           []Class
	retired        []Class // branches may still mention them
}

func newCatalog() (c catalog) {
	for class := Class(setWords*64 - 1); class >= firstClass; class-- {
		c.free = append(c.free, class)
	}
	return c
}

// Define returns a new class, which is open. There must be fewer than MaxClasses.
// Least is what any of its jobs would take, at the least, of the pool in whose line it waits. It may be empty.
// Claims says that [Job.PassesOver] is to find its jobs.
func (t *Tree) Define(least model.Size, claims bool) Class {
	if len(t.free) == 0 {
		t.sync()
	}
	last := len(t.free) - 1
	c := t.free[last]
	t.free, t.least[c] = t.free[:last], least
	t.open.put(c, true)
	t.claiming.put(c, claims)
	return c
}

// Retire forgets a class that no job is in.
func (t *Tree) Retire(c Class) { t.retired = append(t.retired, c) }

// Open says whether there may be room for a class.
func (t *Tree) Open(c Class, open bool) { t.open.put(c, open) }

func (c *catalog) recycle() {
	if len(c.retired) > 0 {
		c.free = append(c.free, lists.Take(&c.retired)...)
	}
}
