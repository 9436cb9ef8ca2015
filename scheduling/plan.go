package scheduling

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/coordinator/coordinator/internal/words"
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
	Changes       Changes             `json:"changes"`
}

// A SetPlan says how much of a set would change, how much would be left without a worker, and why.
type SetPlan struct {
	Name     string `json:"name"`
	Unplaced int    `json:"unplaced"`
	Reason   string `json:"reason,omitempty"`
	ReplicaChanges
}

type (
	// A JobPlan says how many of a job's tasks would have a place, and why the others would not.
	JobPlan = jobs.JobPlan
	// A Searcher runs the searches that a plan needs.
	Searcher = jobs.Searcher
)

// Plan returns where cycles would take the cluster if nothing else changed. The planner is of no other use afterwards.
func (p *Planner) Plan(now time.Time, search Searcher) (Plan, error) {
	return p.WhatIf(Proposal{}, now, search)
}

// WhatIf is Plan, after a proposal has been carried out.
func (p *Planner) WhatIf(proposal Proposal, now time.Time, search Searcher) (Plan, error) {
	return p.whatIf(p.baselineOf(p.jobs.AppendAssignments(nil)), proposal, now, search)
}

func (p *Planner) whatIf(before *baseline, proposal Proposal, now time.Time, search Searcher) (Plan, error) {
	// 1. Keep the answer that a settled leader has, unless it would have cause to look for another.
	if p.now = now; p.inherited && p.isAtRest() && len(proposal.Workers)+len(proposal.Sets)+len(proposal.Without) == 0 {
		p.retarget()
	}
	p.inherited = false

	// 2. Make the changes. Standbys are promoted before the balancer hears of a loss.
	p.Suppose(proposal)
	lost, err := p.lostIn(proposal.Without)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Assignments: []model.Assignment{}, PartitionSets: []SetPlan{}, Changes: Changes{Without: []string{}}}
	if len(lost) > 0 {
		p.takeTaskUse()
		p.reseatStale()
	}
	for _, w := range lost {
		before.keepCopies(w)
		p.loseForGood(w)
		plan.Changes.Without = append(plan.Changes.Without, w.Name)
	}
	if _, _, err := p.Failover(now); err != nil {
		return Plan{}, err
	}

	// 3. Settle, with every wait over.
	p.reservations.Foresee()
	p.jobs.Foresee(now)
	p.reviewAbsences()
	p.admitAll()
	p.reshareAll() // replicas that are stopping no longer count
	if plan.Jobs, plan.Moves, err = p.jobs.Plan(search, p.settleReplicas); err != nil {
		return Plan{}, err
	}

	// 4. Say what came of it.
	plan.Queues, plan.Reservations = p.jobs.Queues(), append([]model.Verdict{}, p.reservations.Verdicts()...)
	for _, name := range slices.Sorted(maps.Keys(p.sets)) {
		if s := p.sets[name]; s.spec != nil {
			p.planSet(&plan, s, before, proposal.Brief)
		}
	}
	tasks := p.jobs.AppendAssignments(nil)
	if before.compareTasks(&plan, tasks); !proposal.Brief {
		plan.Assignments = append(plan.Assignments, tasks...)
	}
	plan.Changes.AtRisk = before.atRisk(plan.Reservations, proposal.Reservations, now)
	return plan, nil
}

// settleReplicas gives them their pick of the room that tasks leave, and reservations theirs of the rest.
func (p *Planner) settleReplicas() {
	// A booking that is moved or dropped leaves room that replicas may have lacked.
	for again := true; again; again = p.withheld {
		p.nextOffer = p.now
		for p.retarget(); p.balancer.Resume(); {
			p.retarget()
		}
		p.book(false)
	}
	p.setAside(false)
}

func (p *Planner) planSet(plan *Plan, s *set, before *baseline, brief bool) {
	setPlan, stateless := SetPlan{Name: s.name}, 0
	if !brief {
		plan.Assignments = slices.Grow(plan.Assignments, s.target.Wanted()-s.target.Unplaced())
	}
	for _, part := range s.inOrder() {
		target := p.targetOf(part)
		stateless += int(one(p.withholdStateless(part, target)))
		if setPlan.add(p.compare(before.copiesOf(part), target)); !brief {
			plan.Assignments = p.appendSeats(plan.Assignments, part, target)
		}
	}
	var reasons []string
	if s.target.Unplaced() > 0 {
		reasons = append(reasons, p.whyUnplaced(s))
	}
	if stateless > 0 {
		reasons = append(reasons, words.Agree(stateless, "partition waits ", "partitions wait ")+p.whyWaiting(s, forState))
	}
	setPlan.Unplaced, setPlan.Reason = setPlan.Replicas.Unplaced, strings.Join(reasons, "; ")
	plan.Changes.add(setPlan.ReplicaChanges)
	plan.PartitionSets, plan.Moves = append(plan.PartitionSets, setPlan), plan.Moves+setPlan.Replicas.Move
}

// withholdStateless takes away the new seats of a partition that would wait for its state, and reports whether it would.
func (p *Planner) withholdStateless(part *partition, target *handoff.Target) bool {
	if !p.lacksState(part) || slices.ContainsFunc(target.Seats, func(w balance.Worker) bool { return w != balance.Nobody && p.hasOnDisk(part, w) }) {
		return false
	}
	target.Seats, target.Primary = slices.Clone(target.Seats), balance.Nobody
	for number, w := range target.Seats {
		if handoff.On(part.copies, w) == nil {
			target.Seats[number] = balance.Nobody
		}
	}
	return true
}

func (p *Planner) appendSeats(assignments []model.Assignment, part *partition, target *handoff.Target) []model.Assignment {
	for number, w := range target.Seats {
		if w == balance.Nobody {
			continue
		}
		role := model.Standby
		if w == target.Primary {
			role = model.Primary
		}
		assignments = append(assignments, model.Assignment{Worker: p.workerName(w), Set: part.set.name, Partition: part.name, Replica: number, Role: role})
	}
	return assignments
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
	// Without are workers, the proposal's own among them, that die and do not come back.
	Without []Loss
	// Brief leaves the plan's Assignments empty, which take most of its memory.
	Brief bool
}

// Suppose lays a proposal's objects over what the planner knows.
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
