package scheduling

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
)

// An outage is the loss of two workers or more, and a fifth of the fleet, within outageWindow.
const (
	outageWindow = 10 * time.Second
	// During one, a worker that sets no maxMoving starts this many standbys at a time.
	recoveryLimit = 16
)

func (w *worker) recoveryLimit() int32 { return int32(cmp.Or(w.MaxMoving, recoveryLimit)) }

type outage struct {
	// lost has the workers that have lately gone with replicas. The time is zero until the next cycle.
	lost       map[string]time.Time
	recovering bool
}

func (p *Planner) lose(worker string) { p.lost[worker] = time.Time{} }

func (p *Planner) noteLosses() {
	for name, at := range p.lost {
		if at.IsZero() {
			p.lost[name] = p.now
		} else if p.now.Sub(at) >= outageWindow {
			delete(p.lost, name)
		}
	}
	if !p.recovering && p.inOutage() {
		p.recovering = true
		p.decide(model.Decision{Subject: model.Ref{Kind: model.KindCluster}, Action: model.ActionRecovering, Detail: fmt.Sprint(len(p.lost), " workers were lost at once")})
	}
}

func (p *Planner) inOutage() bool {
	return len(p.lost) > 1 && 5*len(p.lost) >= p.live+len(p.lost)
}

// endOutage ends the recovery once nothing waits for it, or returns when to look again.
func (p *Planner) endOutage() (wake time.Time) {
	if p.inOutage() {
		return moment.Earliest(slices.Collect(maps.Values(p.lost))...).Add(outageWindow)
	}
	for w := range p.awaited {
		if len(w.forRecovery.order) > 0 {
			return wake
		}
	}
	p.recovering = false
	return wake
}

// Recovering reports whether standbys are being made a few at a time, after an outage.
func (p *Planner) Recovering() bool { return p.recovering && p.unsettled > 0 }
