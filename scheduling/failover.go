package scheduling

import (
	"time"

	"github.com/coordinator/coordinator/scheduling/handoff"
)

// Failover promotes ready standbys in place of the primaries of workers that have gone, and does no more.
// Cycle would do so too, but only after balancing, which takes a while on a large cluster.
func (p *Planner) Failover(now time.Time) (Grants, error) {
	if len(p.orphans) == 0 {
		return Grants{}, nil
	}
	token := p.nextToken(now)
	for _, part := range take(&p.orphans) {
		if part.set.stale || part.index == notInSpec {
			continue
		}
		target := p.targetOf(part)
		if err := p.advance(part, target, token, handoff.Promote); err != nil {
			return Grants{}, err
		}
		p.acceptPrimary(part, target)
	}
	return p.flushGrants(token), nil
}
