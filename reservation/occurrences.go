package reservation

import "slices"

// placeAll books what some occurrences lack, or leaves the plan as it was.
func (b *Book) placeAll(all []*Occurrence, t *trial) bool {
	return b.try(func() bool {
		return b.afterElders(all, t, func() bool { return b.placeTogether(all, t) })
	})
}

func (b *Book) placeTogether(all []*Occurrence, t *trial) bool {
	start := b.mark()
	failed := b.placeInTurn(all, t)
	if failed == len(all) {
		return true
	}
	b.undoFreely(start)
	if t.tooLarge || !slices.ContainsFunc(all[:failed], all[failed].contendsWith) {
		return false
	}
	// The fault may lie with where the earlier ones were put.
	crowded := t.shortfall
	if t.doubtful = false; !b.place(all[failed], t) {
		return false
	}
	b.undo(start)
	early := t.early
	t.early = true
	if failed, t.early = b.placeInTurn(all, t), early; failed == len(all) {
		return true
	}
	b.undo(start)
	cuts := b.cuts
	booked := b.exhaustAll(all, t)
	crowded.contended = true
	t.shortfall, t.doubtful = crowded, !booked && b.cuts != cuts
	return booked
}

// placeInTurn returns how many it has booked.
func (b *Book) placeInTurn(all []*Occurrence, t *trial) int {
	for i, o := range all {
		if !b.place(o, t) {
			return i
		}
	}
	return len(all)
}

func (o *Occurrence) contendsWith(other *Occurrence) bool {
	return o.reachInto(other.of, o.window).meets(other.window)
}

// reachInto widens a span by how far it bears on another reservation's average.
func (o *Occurrence) reachInto(other *Reservation, s span) span {
	if o.of.account == other.account {
		return s.widened(other.account.queue.memory())
	}
	return s
}

func (b *Book) exhaustAll(all []*Occurrence, t *trial) bool {
	if len(all) == 0 {
		return true
	}
	rest := func() bool { return b.exhaustAll(all[1:], t) }
	b.steps += 10
	return slices.ContainsFunc(b.courses(all[0], t), func(c *course) bool {
		if len(c.wants) == 0 {
			return rest()
		}
		return c.obstacle() == noObstacle && c.thorough().exhaust(forward, rest)
	})
}
