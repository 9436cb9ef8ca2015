package scheduling

import (
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// Observe takes in a worker's report. One from another incarnation is ignored.
func (p *Planner) Observe(report model.Report) {
	pg := p.findPage(report.PageID)
	if pg == nil || pg.Owner.incarnation != report.Incarnation {
		return
	}
	if p.holdings == nil {
		p.holdings = map[model.PartitionID]*model.Holding{}
	}
	clear(p.holdings)
	for i := range report.Holdings {
		p.holdings[report.Holdings[i].ID()] = &report.Holdings[i]
	}
	for _, part := range pg.Items {
		c := handoff.On(part.copies, pg.Owner.id)
		seen := *c
		if seen.Observe(p.holdings[part.id()], report.Seen); seen.Sighting == c.Sighting || c.OnlyKeepsPlace() {
			continue
		}
		p.sight(part, c, seen.Sighting)
		if part.noteSighting(c) {
			part.set.keepRoles()
		}
	}
}

// noteSighting keeps what outlasts a report. It reports false for a copy that the spec does not ask for.
func (part *partition) noteSighting(c *handoff.Copy) bool {
	s := part.set
	if c.Set != s.incarnation || part.index == notInSpec {
		return false
	}
	part.noteLoad()
	part.hadState, s.hadState = part.hadState || c.Ready, s.hadState || c.Ready
	return true
}
