package reservation

import "github.com/coordinator/coordinator/model"

// A rule is the reason for a ceiling.
type rule int

const (
	queueCapacity rule = iota
	poolRoom
	// The rest are limits: there may be capacity, but it is not this user's to book.
	userShare
	queueMax
	userMax
	othersMin
)

func (r rule) isLimit() bool { return r >= userShare }

// A ceiling is the most that may be booked of one resource at any instant, as it bears on the tasks of one stage.
type ceiling struct {
	rule rule
	// owner names the queue or user whose rule it is.
	owner, pool string
	need        model.Need
	most        wide
	used        *curve
	// floors add what is spare of the guarantees that the booking would be under.
	floors []*floor
}

// freeAt is what is free at an instant, and a span over which that holds.
func (c *ceiling) freeAt(t instant) (span, wide) {
	piece, used := c.used.levelAt(t)
	free := c.most.beyond(used)
	for _, f := range c.floors {
		level, used := f.used.levelAt(t)
		piece, free = piece.within(level), free.plus(f.spare().beyond(used))
	}
	return piece, free
}

// surelyFree is at most what is free throughout a span, and just that if there are no floors.
func (c *ceiling) surelyFree(over span) wide {
	free := c.most.beyond(c.used.peak(over))
	for _, f := range c.floors {
		free = free.plus(f.spare().beyond(f.used.peak(over)))
	}
	return free
}

// scarcest is the first instant of a span at which the least is free, and how much that is.
func (b *Book) scarcest(c *ceiling, over span) (at instant, least wide) {
	if len(c.floors) == 0 {
		peak := c.used.peak(over)
		if !peak.positive() {
			return over.start, c.most
		}
		return c.used.firstAbove(over, peak.minus(widen(1))), c.most.beyond(peak)
	}
	for t := over.start; t < over.end; {
		piece, free := c.freeAt(t)
		if t == over.start || free.less(least) {
			at, least = t, free
		}
		t = piece.end
		b.steps += 1 + len(c.floors)
	}
	return at, least
}

// roomUnder is how many tasks fit under some ceilings throughout a span, up to some number. Over no time, that is in an empty plan.
func (b *Book) roomUnder(ceilings []ceiling, over span, most int) int {
	for i := 0; i < len(ceilings) && most > 0; i++ {
		c := &ceilings[i]
		b.steps++
		room := c.surelyFree(over).tasks(c.need.Amount, most)
		if room < most && len(c.floors) > 0 && !over.empty() {
			_, free := b.scarcest(c, over)
			room = free.tasks(c.need.Amount, most)
		}
		b.limited = b.limited || room < most && c.rule.isLimit()
		most = room
	}
	return most
}

// fitUnder moves a probe on to where some tasks fit under every ceiling.
func (b *Book) fitUnder(ceilings []ceiling, p *probe, tasks int) {
	for i, agreed := 0, 0; agreed < len(ceilings) && !p.failed(); i = (i + 1) % len(ceilings) {
		c, was := &ceilings[i], p.at
		if wanted := amountOf(c.need, tasks); len(c.floors) == 0 {
			b.steps += c.used.fit(p, c.most.minus(wanted))
		} else {
			b.fitOverFloors(c, p, wanted)
		}
		if agreed++; p.at != was {
			agreed, b.limited = 1, b.limited || c.rule.isLimit()
			b.giveUpIfSpent(p)
		}
	}
}

func (b *Book) giveUpIfSpent(p *probe) {
	if !p.failed() && b.spent() {
		p.at = never
	}
}

// fitOverFloors has to go piece by piece, since what is free is a sum of curves.
func (b *Book) fitOverFloors(c *ceiling, p *probe, wanted wide) {
	if c.surelyFree(span{}).less(wanted) {
		p.at = never
	} else if !c.surelyFree(p.stretch()).less(wanted) {
		return
	}
	for t := p.at; !p.failed() && t < p.at+p.length; b.giveUpIfSpent(p) {
		piece, free := c.freeAt(p.view(span{t, t + 1}).start)
		if t = p.view(piece).end; free.less(wanted) {
			p.skipTo(t)
			t = p.at
		}
		b.steps += 1 + len(c.floors)
	}
}
