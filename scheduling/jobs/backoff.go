package jobs

import (
	"cmp"
	"time"

	"github.com/coordinator/coordinator/model"
)

const (
	// maxBackoff is where doubling stops, unless the job starts from more.
	maxBackoff = 5 * time.Minute
	// A long-running task that has lasted this long is started again at once, and its failures are forgotten.
	steadyRun = time.Minute
)

func (b *Book) setback(t *task, last *model.Setback) *model.Setback {
	s, spec := &model.Setback{Index: t.Index, Attempt: t.Attempt, Worker: t.page.Owner.spec.Name}, t.group.job.spec
	// A token is about the time of its grant.
	steady := t.group.job.isLongRunning() && b.now.Sub(t.Token.Time()) >= steadyRun
	if last != nil && !steady {
		s.Failures, s.Error = last.Failures, last.Error
	}
	if t.fate == model.Lost || spec == nil {
		return s
	}
	s.Error, s.RetryAt = cmp.Or(t.failure, "it ended"), b.now.UTC()
	if !steady {
		s.Failures++
		first := time.Duration(cmp.Or(spec.Backoff, model.DefaultBackoff))
		pause := first
		for n := 1; n < s.Failures && pause < maxBackoff; n++ {
			pause *= 2
		}
		s.RetryAt = s.RetryAt.Add(min(pause, max(first, maxBackoff)))
	}
	return s
}

// rest starts the back-off of a task whose last attempt failed, and has its worker tried last.
// The group's tally must not count the entry.
func (b *Book) rest(g *group, index int) {
	e := &g.entries[index]
	s := e.setback
	if s.RetryAt.IsZero() {
		return
	}
	if g.lastFailure == nil || !s.RetryAt.Before(g.lastFailure.RetryAt) {
		g.lastFailure = s
	}
	g.suspect(s)
	if b.now.Before(s.RetryAt) && !b.planning {
		e.rest = b.timers.set(s.RetryAt, func() { b.update(g, index, func(e *entry) { e.rest = nil }) })
	}
}

// pardon ends the back-offs of a group whose failures a change to the spec may have mended.
func (b *Book) pardon(g *group) {
	for i := range g.entries {
		if e := &g.entries[i]; e.rest != nil {
			b.timers.cancel(&e.rest)
			e.setback.RetryAt = time.Time{}
			b.touchBlock(g.block(i))
		}
	}
}
