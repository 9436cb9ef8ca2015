package scheduling

import (
	"time"

	"github.com/coordinator/coordinator/scheduling/handoff"
)

// Failover promotes ready standbys in place of the primaries of workers that have gone, and does no more.
// Cycle would do so too, but only after balancing, which takes a while on a large cluster.
func (p *Planner) Failover(now time.Time) (Grants, error) {
	token := p.nextToken(now)
	orphans := take(&p.orphans)
	for _, part := range orphans {
		if part.set.stale || part.index == notInSpec {
			continue
		}
		target := p.targetOf(part)
		if err := p.advance(part, target, token, handoff.Promote); err != nil {
			return Grants{}, err
		}
		p.acceptPrimary(part, target)
	}
	if len(orphans) == 0 {
		return Grants{}, nil
	}
	return p.flushGrants(token), nil
}
