package scheduling

import (
	"time"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// Failover promotes ready standbys in place of the primaries of workers that have gone, and does no more.
// Cycle would do so too, but only after balancing, which takes a while on a large cluster.
// It reports false if there is nothing to write yet.
func (p *Planner) Failover(now time.Time) (grants Grants, urgent bool, err error) {
	if p.notice(now); len(p.orphans) == 0 {
		return Grants{}, false, nil
	}
	p.now, p.errands = now, nil
	token := p.nextToken()
	for _, part := range lists.Take(&p.orphans) {
		if !part.inTarget() {
			continue
		}
		target := p.targetOf(part)
		p.account(part, -1)
		if err := p.advance(part, target, token, handoff.Promote); err != nil {
			return Grants{}, false, err
		}
		p.acceptPrimary(part, target.Seats, target.Primary)
		urgent = true
	}
	if !urgent {
		return Grants{}, false, nil
	}
	return p.flushGrants(token), true, nil
}
