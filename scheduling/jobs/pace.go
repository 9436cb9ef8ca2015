package jobs

import (
	"time"

	"github.com/coordinator/coordinator/internal/moment"
)

// A pace keeps work whose cost follows the whole cluster to a small part of the time, and yet lets it be done at once on a small one.
type pace struct {
	ready time.Time
	timer *timer
}

const (
	// paceBurst is how much unused time may be saved up.
	paceBurst    = time.Second
	longestPause = 30 * time.Second
)

func (p *pace) spend(now time.Time, cost time.Duration) {
	if earliest := now.Add(-paceBurst); p.ready.Before(earliest) {
		p.ready = earliest
	}
	p.ready = moment.Earliest(p.ready.Add(cost), now.Add(longestPause))
}

// allows reports whether the work may be done now. If not, it arranges for a cycle when it may.
func (b *Book) allows(p *pace) bool {
	allowed := b.planning || !b.now.Before(p.ready)
	if allowed {
		b.timers.cancel(&p.timer)
	} else if p.timer == nil {
		p.timer = b.timers.set(p.ready, func() { p.timer = nil })
	}
	return allowed
}
