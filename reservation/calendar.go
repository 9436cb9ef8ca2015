package reservation

import (
	"container/heap"
	"iter"
)

// A calendar is a heap of things that are due at some time.
type calendar[T any] []*date[T]

// A date is a thing's place in a calendar.
type date[T any] struct {
	of    T
	at    instant
	place int // counts from 1, so that zero is none
}

func (c calendar[T]) Len() int { return len(c) }

func (c calendar[T]) Less(i, j int) bool { return c[i].at < c[j].at }

func (c calendar[T]) Swap(i, j int) {
	c[i], c[j] = c[j], c[i]
	c[i].place, c[j].place = i+1, j+1
}

func (c *calendar[T]) Push(d any) {
	*c = append(*c, d.(*date[T]))
	d.(*date[T]).place = len(*c)
}

func (c *calendar[T]) Pop() any {
	last := len(*c) - 1
	d := (*c)[last]
	(*c)[last], *c, d.place = nil, (*c)[:last], 0
	return d
}

// set enters a date, moves it, or for never takes it out.
func (c *calendar[T]) set(d *date[T], at instant) {
	switch d.at = at; {
	case at == never && d.place > 0:
		heap.Remove(c, d.place-1)
	case d.place > 0:
		heap.Fix(c, d.place-1)
	case at != never:
		heap.Push(c, d)
	}
}

func (c calendar[T]) next() instant {
	if len(c) == 0 {
		return never
	}
	return c[0].at
}

func (c *calendar[T]) take() T { return heap.Pop(c).(*date[T]).of }

// before yields those that are due before a time, in no order.
func (c calendar[T]) before(t instant) iter.Seq[T] {
	return func(yield func(T) bool) { c.beforeUnder(0, t, yield) }
}

func (c calendar[T]) beforeUnder(i int, t instant, yield func(T) bool) bool {
	return i >= len(c) || c[i].at >= t || yield(c[i].of) && c.beforeUnder(2*i+1, t, yield) && c.beforeUnder(2*i+2, t, yield)
}
