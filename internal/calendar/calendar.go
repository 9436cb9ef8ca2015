// Package calendar keeps things that are due at some time, and finds the soonest.
package calendar

import "iter"

// A Time is any that can be ordered.
type Time[At any] interface{ Before(At) bool }

// A Calendar is a heap of dates. The zero value is empty.
type Calendar[At Time[At], T any] struct{ dates []*Date[At, T] }

// A Date is a thing's place in a calendar.
type Date[At Time[At], T any] struct {
	Of    T
	at    At
	place int // counts from 1, so that zero is none
}

// At is when it is due, and reports false once it has been cancelled.
func (d *Date[At, T]) At() (At, bool) { return d.at, d.place > 0 }

// Set enters a date, or moves it.
func (c *Calendar[At, T]) Set(d *Date[At, T], at At) {
	if d.at = at; d.place == 0 {
		c.dates = append(c.dates, d)
		d.place = len(c.dates)
	}
	c.settle(d, d.place-1)
}

// Cancel takes a date out, and reports whether it was in.
func (c *Calendar[At, T]) Cancel(d *Date[At, T]) bool {
	if d.place == 0 {
		return false
	}
	end := len(c.dates) - 1
	last := c.dates[end]
	if c.dates[end], c.dates = nil, c.dates[:end]; last != d {
		c.settle(last, d.place-1)
	}
	d.place = 0
	return true
}

// Next is when the soonest is due, or else a time that stands for never.
func (c *Calendar[At, T]) Next(never At) At {
	if len(c.dates) == 0 {
		return never
	}
	return c.dates[0].at
}

// Take takes out and yields, soonest first, those that are due by a time. Dates may be set and cancelled meanwhile.
func (c *Calendar[At, T]) Take(now At) iter.Seq[T] {
	return func(yield func(T) bool) {
		for len(c.dates) > 0 && !now.Before(c.dates[0].at) {
			first := c.dates[0]
			if c.Cancel(first); !yield(first.Of) {
				return
			}
		}
	}
}

// Len counts the dates.
func (c *Calendar[At, T]) Len() int { return len(c.dates) }

// Before yields those that are due before a time, in no order. The calendar must not change meanwhile.
func (c *Calendar[At, T]) Before(t At) iter.Seq[T] {
	return func(yield func(T) bool) { c.visit(0, t, yield) }
}

func (c *Calendar[At, T]) visit(i int, t At, yield func(T) bool) bool {
	return i >= len(c.dates) || !c.dates[i].at.Before(t) || yield(c.dates[i].Of) && c.visit(2*i+1, t, yield) && c.visit(2*i+2, t, yield)
}

// settle puts a date in a vacant place, or as far above or below that as it belongs.
func (c *Calendar[At, T]) settle(d *Date[At, T], vacant int) {
	fill := func(from int) { c.dates[vacant], c.dates[from].place, vacant = c.dates[from], vacant+1, from }
	for vacant > 0 && d.at.Before(c.dates[(vacant-1)/2].at) {
		fill((vacant - 1) / 2)
	}
	for child := 2*vacant + 1; child < len(c.dates); child = 2*vacant + 1 {
		if child+1 < len(c.dates) && c.dates[child+1].at.Before(c.dates[child].at) {
			child++
		}
		if !c.dates[child].at.Before(d.at) {
			break
		}
		fill(child)
	}
	c.dates[vacant], d.place = d, vacant+1
}
