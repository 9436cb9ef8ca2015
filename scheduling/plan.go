package scheduling

import (
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
	"github.com/coordinator/coordinator/scheduling/jobs"
)

// A Plan is the state that a cluster would settle in.
type Plan struct {
	Assignments []model.Assignment `json:"assignments"`
	// Moves counts the replicas and tasks that ran before and would start on another worker.
	Moves         int                 `json:"moves"`
	PartitionSets []SetPlan           `json:"partitionSets"`
	Jobs          []JobPlan           `json:"jobs"`
	Queues        []model.QueueStatus `json:"queues"`
	Reservations  []model.Verdict     `json:"reservations"`
}

// A SetPlan says how much of a set would be left without a worker, and why.
type SetPlan struct {
	Name     string `json:"name"`
	Unplaced int    `json:"unplaced"`
	Reason   string `json:"reason,omitempty"`
}

type (
	// A JobPlan says how many of a job's tasks would have a place, and why the others would not.
	JobPlan = jobs.JobPlan
	// A Searcher runs the searches that a plan needs.
	Searcher = jobs.Searcher
)

// Plan returns where cycles would take the cluster if nothing else changed. The planner is of no other use afterwards.
func (p *Planner) Plan(now time.Time, search Searcher) (Plan, error) {
	p.now = now
	p.reservations.Foresee()
	p.jobs.Foresee(now)
	p.reviewAbsences()
	p.admitAll()
	jobPlans, moves, err := p.jobs.Plan(search, p.settleReplicas)
	plan := Plan{Assignments: []model.Assignment{}, PartitionSets: []SetPlan{}, Jobs: jobPlans, Queues: p.jobs.Queues(), Moves: moves}
	plan.Reservations = append([]model.Verdict{}, p.reservations.Verdicts()...)
	for _, name := range slices.Sorted(maps.Keys(p.sets)) {
		s := p.sets[name]
		if s.spec == nil {
			continue
		}
		setPlan := SetPlan{Name: name, Unplaced: s.target.Unplaced()}
		if setPlan.Unplaced > 0 {
			setPlan.Reason = p.whyUnplaced(s)
		}
		plan.PartitionSets = append(plan.PartitionSets, setPlan)
		plan.Assignments = slices.Grow(plan.Assignments, s.target.Wanted()-setPlan.Unplaced)
		for _, part := range s.inOrder() {
			p.planPartition(&plan, part)
		}
	}
	plan.Assignments = p.jobs.AppendAssignments(plan.Assignments)
	return plan, err
}

// settleReplicas gives them their pick of the room that tasks leave, and reservations theirs of the rest.
func (p *Planner) settleReplicas() {
	p.nextOffer = p.now
	for p.retarget(); p.balancer.Resume(); {
		p.retarget()
	}
	p.book(false)
	p.setAside(false)
}

func (p *Planner) planPartition(plan *Plan, part *partition) {
	target := p.targetOf(part)
	starts, stops := 0, 0
	for number, w := range target.Seats {
		if w == balance.Nobody {
			continue
		}
		role := model.Standby
		if w == target.Primary {
			role = model.Primary
		}
		plan.Assignments = append(plan.Assignments, model.Assignment{
			Worker: p.workerName(w), Set: part.set.name, Partition: part.name, Replica: number, Role: role,
		})
		if handoff.On(part.copies, w) == nil {
			starts++
		}
	}
	for _, c := range part.copies {
		if c.Set == target.Set && !slices.Contains(target.Seats, c.Worker) {
			stops++
		}
	}
	plan.Moves += min(starts, stops)
}

// A Proposal is what a plan is to take as given. Jobs and reservations count as submitted in their order.
type Proposal struct {
	Workers      []model.Worker
	Sets         []model.PartitionSet
	Pools        []model.Pool
	Queues       []model.Queue
	Users        []model.User
	Jobs         []model.Job
	Reservations []model.Reservation
}

// Suppose lays a proposal over what the planner knows, for a Plan of what would happen.
func (p *Planner) Suppose(proposal Proposal) {
	for _, pool := range proposal.Pools {
		p.PutPool(pool)
	}
	latest := max(p.jobs.Latest(), p.reservations.Latest())
	for _, q := range proposal.Queues {
		p.PutQueue(q, latest)
	}
	for _, u := range proposal.Users {
		p.PutUser(u)
	}
	p.supposeReservations(proposal.Reservations, latest+1)
	p.jobs.Suppose(proposal.Jobs, latest+1)
	for _, spec := range proposal.Workers {
		var incarnation model.Incarnation
		if w := p.workers[spec.Name]; w != nil && !w.gone {
			incarnation = w.incarnation
		}
		p.PutWorker(spec.WithDefaults(), incarnation)
	}
	for _, spec := range proposal.Sets {
		var incarnation model.Incarnation
		if s := p.sets[spec.Name]; s != nil && s.spec != nil {
			incarnation = s.incarnation
		}
		p.PutSet(spec, incarnation)
	}
}
