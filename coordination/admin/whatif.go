package admin

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/coordinator/coordinator/coordination/searcher"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/scheduling"
)

// DefaultTimeLimit is for all the searching in a plan.
const DefaultTimeLimit = 5 * time.Second

// A WhatIf is a question about where a cluster would settle. The zero value asks where it is going now.
type WhatIf struct {
	// Manifest is taken to be applied. Its workers join.
	Manifest *manifest.Manifest
	// Without are workers that die and do not come back. One that matches nobody is a scheduling.ErrNoWorker.
	Without []scheduling.Loss
	// At is now if it is zero, and TimeLimit is DefaultTimeLimit.
	At        time.Time
	TimeLimit time.Duration
	// Brief leaves out the plan's Assignments, which take most of its memory.
	Brief bool
}

// A Forecast answers a WhatIf.
type Forecast struct {
	scheduling.Plan
	// Calendar has what would be booked.
	Calendar Calendar `json:"-"`
}

// WhatIf runs the leader's planner on one reading of the cluster. It needs no leader, and changes nothing.
// A fault in the manifest is a *manifest.Error.
func (c *Client) WhatIf(ctx context.Context, q WhatIf) (none Forecast, _ error) {
	q = q.withDefaults()
	if err := q.Manifest.Only("the live cluster says what runs now; add --offline", append(Kinds(), manifest.Worker)...); err != nil {
		return none, err
	}
	return ask(ctx, c, func(p *scheduling.Planner, found []mirror.Record) (Forecast, error) {
		queues, _ := c.queuesIn(found)
		stored, err := c.reservations(found)
		if err != nil {
			return none, err
		}
		return q.forecast(ctx, queues, stored, p.WhatIf)
	})
}

// WhatIfOffline is WhatIf for a cluster that is wholly in the manifest, whose Assignments say what runs now.
func WhatIfOffline(ctx context.Context, q WhatIf) (Forecast, error) {
	q = q.withDefaults()
	forecast, err := q.forecast(ctx, &model.Queues{}, nil, func(cluster scheduling.Proposal, at time.Time, search scheduling.Searcher) (scheduling.Plan, error) {
		return scheduling.PlanOffline(cluster, q.Manifest.Assignments, at, search)
	})
	if conflict, is := errors.AsType[*scheduling.ConflictError](err); is {
		err = &manifest.Error{Position: q.Manifest.AssignmentAt[conflict.Index], Field: "items", Err: err}
	}
	return forecast, err
}

// ProposalOf gives a manifest's objects as a planner takes them.
func ProposalOf(m *manifest.Manifest) scheduling.Proposal {
	return scheduling.Proposal{
		Workers: m.Workers, Sets: m.PartitionSets, Pools: m.Pools, Queues: m.Queues, Users: m.Users, Jobs: m.Jobs, Reservations: m.Reservations,
	}
}

func (q WhatIf) withDefaults() WhatIf {
	q.Manifest, q.TimeLimit = cmp.Or(q.Manifest, &manifest.Manifest{}), cmp.Or(q.TimeLimit, DefaultTimeLimit)
	if q.At.IsZero() {
		q.At = time.Now()
	}
	return q
}

type planning func(scheduling.Proposal, time.Time, scheduling.Searcher) (scheduling.Plan, error)

// forecast lays the manifest over the queues and reservations that there are.
func (q WhatIf) forecast(ctx context.Context, queues *model.Queues, stored []Reservation, plan planning) (none Forecast, _ error) {
	m, specs, proposal := q.Manifest, SpecsOf(q.Manifest), ProposalOf(q.Manifest)
	proposal.Queues, proposal.Without, proposal.Brief = specs.queuesOver(queues), q.Without, q.Brief
	if err := m.FindQueues(queues); err != nil {
		return none, err
	}
	made, err := plan(proposal, q.At, searcher.Within(ctx, q.TimeLimit))
	// The end of the context also ends the searches, whose verdicts are then worth nothing.
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return none, err
	}
	return Forecast{Plan: made, Calendar: PlannedCalendar(queues, made.Reservations, m.Reservations, stored)}, nil
}
