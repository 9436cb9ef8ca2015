// Package scheduling is the planner: given specs and workers' reports, it says what to grant next.
//
// A Planner is told of each change, and Cycle returns the pages of grants to write. Both cost in
// proportion to the change. The package does no I/O and reads no clock.
package scheduling

import (
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/check"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A Planner holds the cluster's state between cycles. It is not safe for concurrent use.
type Planner struct {
	balancer  *balance.Balancer
	workers   map[string]*worker
	byID      []*worker
	freeIDs   []balance.Worker
	sets      map[string]*set
	specified int // sets that have a spec
	joins     joinGate
	holding   bool // workers wait at the join gate
	token     model.Token

	// What the next cycle has to look at.
	fleetChanged bool
	staleSets    []*set
	dirtySets    []*set
	dirty        []*partition
	orphans      []*partition // have lost their primary, and have a ready standby
	dirtyPages   []*page
	goneIDs      []balance.Worker
	unsettled    int // sets

	// Kept so that a step allocates nothing.
	primaries func(balance.Worker) int
	before    []handoff.Copy
	change    check.Change
}

// New returns a planner of an empty cluster.
func New() *Planner {
	p := &Planner{balancer: balance.New(), workers: map[string]*worker{}, sets: map[string]*set{}}
	p.primaries = p.balancer.Primaries
	return p
}

// Grants are pages to write. Each is safe to write whether or not the others are.
type Grants struct {
	// Token is the highest token granted so far. It must be stored with every page.
	Token model.Token
	// Pages have changed. One without grants is to be deleted.
	Pages []model.Page
}

// A Result is what one cycle decided.
type Result struct {
	Grants
	// Statuses may have changed. A nil one belongs to a set that is gone.
	Statuses map[string]*model.SetStatus
	// Settled means that every set is.
	Settled bool
	// Wake, unless zero, is when to run a cycle even if nothing changes.
	Wake time.Time
}

// RaiseToken makes all later tokens higher than one that was granted before.
func (p *Planner) RaiseToken(token model.Token) { p.token = max(p.token, token) }

// Cycle takes the next safe step toward the best assignment.
// An error means a fault in the planner, which must then be discarded.
func (p *Planner) Cycle(now time.Time) (Result, error) {
	// 1. Let in the workers that have joined, unless more are likely to follow.
	wake := p.admitJoiners(now)

	// 2. Choose the target.
	p.retarget()

	// 3. Take each handoff a step toward it, and check the step.
	token := p.nextToken(now)
	for _, part := range take(&p.dirty) {
		if err := p.step(part, token); err != nil {
			return Result{}, err
		}
	}
	p.orphans = nil
	p.freeIDs = append(p.freeIDs, take(&p.goneIDs)...)

	// 4. Hand back what changed.
	result := Result{Wake: wake, Grants: p.flushGrants(token), Statuses: p.flushStatuses()}
	if p.balancer.Pending() {
		result.Wake = now // the steps showed that some primaries cannot go where the target has them
	}
	result.Settled = p.unsettled == 0 && !p.balancer.Pending()
	return result, nil
}

// nextToken follows the clock, so that tokens still rise if etcd is restored from a backup.
func (p *Planner) nextToken(now time.Time) model.Token {
	return max(p.token+1, model.Token(now.UnixMicro()))
}

// retarget brings the balancer up to date, and marks the partitions whose target has changed.
func (p *Planner) retarget() {
	for _, s := range take(&p.staleSets) {
		p.reseat(s)
	}
	if p.fleetChanged {
		for _, part := range p.dirty {
			p.fallBackToSources(part)
		}
		for _, s := range p.sets {
			p.touchSet(s)
		}
		p.fleetChanged = false
	}
	var s *set
	for target, index := range p.balancer.Solve() {
		if s == nil || s.target != target {
			s = p.sets[target.Name()]
		}
		p.touch(s.partitions[index])
	}
}

// take empties a list of work, and returns what it held.
func take[T any](list *[]T) []T {
	taken := *list
	*list = nil
	return taken
}
