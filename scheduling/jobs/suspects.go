package jobs

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

const (
	// So many workers are remembered for a group's failures.
	maxSuspects = 16
	// A worker on which so many have failed with no success between is given no more of a group's tasks for barTime.
	// Otherwise, being the one with room, it would use up the retries of every task that waits.
	barredAt = 2
	barTime  = 10 * time.Minute
)

// A suspect is a worker on which a group's tasks have failed since one last succeeded there.
type suspect struct {
	worker   string
	failures int
	until    time.Time
}

func (g *group) suspect(s *model.Setback) {
	found := suspect{worker: s.Worker}
	if at := slices.IndexFunc(g.suspects, func(other suspect) bool { return other.worker == s.Worker }); at >= 0 {
		found = g.suspects[at]
		g.suspects = slices.Delete(g.suspects, at, at+1)
	}
	found.failures, found.until = found.failures+1, s.RetryAt.Add(barTime)
	g.suspects, g.newDemand = append(g.suspects[max(0, len(g.suspects)+1-maxSuspects):], found), true
}

func (g *group) acquit(h *host) {
	g.provenOn = h
	if at := slices.IndexFunc(g.suspects, func(s suspect) bool { return s.worker == h.spec.Name }); at >= 0 {
		g.suspects, g.newDemand = slices.Delete(g.suspects, at, at+1), true
	}
}

// reviewSuspects bars workers only while the group's tasks run on another, or last succeeded on one that is still there.
func (b *Book) reviewSuspects(g *group) (shun, bar []string) {
	b.timers.cancel(&g.acquittal)
	g.suspects = slices.DeleteFunc(g.suspects, func(s suspect) bool { return !b.now.Before(s.until) })
	elsewhere, next := g.tally.starting+g.tally.running, b.now.Add(barTime)
	for _, s := range g.suspects {
		if shun = append(shun, s.worker); s.failures < barredAt || b.hosts[s.worker] == nil {
			continue
		}
		if bar = append(bar, s.worker); s.until.Before(next) {
			next = s.until
		}
		for t := range b.hosts[s.worker].tasks() {
			elsewhere -= one(t.group == g && t.Withdrawn == 0)
		}
	}
	if h := g.provenOn; h != nil && !h.spec.Leaving && !h.spec.Draining && !slices.Contains(bar, h.spec.Name) {
		elsewhere++
	}
	if len(bar) == 0 || elsewhere == 0 || g.wanted == 0 || g.job.spec.Gang || g.job.spec.LongRunning {
		return shun, nil
	}
	g.acquittal = b.timers.set(next, func() { b.touch(g.job) })
	return shun, bar
}
