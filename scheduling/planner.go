// Package scheduling is the planner: given specs and workers' reports, it says what to grant next.
//
// A Planner is told of each change, and Cycle returns the pages of grants, of replicas and tasks, to write. Both cost in
// proportion to the change. The package does no I/O and reads no clock.
package scheduling

import (
	"iter"
	"time"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/internal/paging"
	"github.com/coordinator/coordinator/scheduling/jobs"
)

// A Planner holds the cluster's state between cycles. It is not safe for concurrent use.
type Planner struct {
	balancer  *balance.Balancer
	jobs      *jobs.Book
	workers   map[string]*worker
	byID      roster
	freeIDs   []balance.Worker
	live      int // workers
	sets      map[string]*set
	specified int // sets that have a spec
	token     model.Token
	now       time.Time

	directives
	preferences
	absences
	throttle
	outage
	routing
	sharing
	booking
	welcomes
	stopwatch
	minutes
	joins   joinGate
	holding bool      // workers wait at the join gate
	alarm   time.Time // no set's timer is due before it

	// What the next cycle has to look at.
	fleetChanged bool
	fleetPrompt  prompt
	replan       bool // targets that have not been started on are to be chosen afresh
	altered      bool // the takeover found other replicas than the statuses count
	inherited    bool // see Inherit
	staleSets    []*set
	unseated     []*partition // the takeover gave the balancer their seats before it knew what room the workers have
	dirtySets    []*set
	restless     map[*set]bool // their last status was not simply that they had settled
	dirty        []*partition
	orphans      []*partition // have lost their primary, and have a ready standby
	dirtyPages   paging.Changes[*worker, *partition]
	goneIDs      []balance.Worker
	unsettled    int // sets
	solves       int
	solvesTold   int // as of the last statuses

	scratch
}

// New returns a planner of an empty cluster.
func New() *Planner {
	p := &Planner{
		balancer: balance.New(), workers: map[string]*worker{}, sets: map[string]*set{},
		directives: newDirectives(), preferences: newPreferences(), absences: newAbsences(), throttle: newThrottle(),
		outage: outage{lost: map[string]time.Time{}}, sharing: newSharing(), welcomes: newWelcomes(), stopwatch: newStopwatch(),
		booking: booking{reservations: reservation.New()}, restless: map[*set]bool{},
	}
	p.jobs = jobs.New(fleet{p}, p.reservations)
	return p
}

// Grants are pages to write. Each is safe to write whether or not the others are.
type Grants struct {
	// Token is the highest token granted so far. It must be stored with every page.
	Token model.Token
	// Pages have changed. One without grants is to be deleted. They must be read before the planner is next
	// called, and each is valid only until the next is read.
	Pages iter.Seq[model.Page]
}

// A Result is what one cycle decided.
type Result struct {
	// Known are the workers to keep a record of, which must be written before the grants. A nil one is forgotten.
	Known map[string]*model.KnownWorker
	Grants
	// Welcomed are the incarnations that have now been granted their share, which must be written after the grants. A zero one has gone.
	Welcomed map[string]model.Incarnation
	// Routes have changed, and are to be read as the pages are. One that is empty is to be deleted.
	Routes iter.Seq[model.RoutePage]
	// Statuses may have changed. A nil one belongs to a set that is gone.
	Statuses     map[string]*model.SetStatus
	Reservations Reservations
	Jobs         jobs.Result
	// Decisions are those on replicas and workers, Failover's included.
	Decisions []model.Decision
	Timings   Timings
	// Settled means that every set and job is, every reservation has been judged, and the balancer has been offered all freed room.
	Settled bool
	// Wake, unless zero, is when to run a cycle even if nothing changes.
	Wake time.Time
}

// RaiseToken makes all later tokens higher than one that was granted before.
func (p *Planner) RaiseToken(token model.Token) { p.token = max(p.token, token) }

// Cycle takes the next safe step toward the best assignment.
// An error means a fault in the planner, which must then be discarded.
func (p *Planner) Cycle(now time.Time) (Result, error) {
	// 1. Act on the time: stop waiting for workers that have gone, and let in those that have joined.
	p.now = now
	p.startFailovers(now)
	wake := moment.Earliest(p.reviewAbsences(), p.admitJoiners())
	p.ringAlarms()
	p.noteLosses()
	p.jobs.Advance(now)

	// 2. Choose the target.
	p.retarget()
	p.fleetPrompt = prompt{}

	// 3. Take each handoff a step toward it, and then those that were waiting their turn.
	token := p.nextToken()
	for _, part := range lists.Take(&p.dirty) {
		if err := p.step(part, token); err != nil {
			return Result{}, err
		}
	}
	if err := p.serveQueues(token); err != nil {
		return Result{}, err
	}
	if p.departing == 0 && len(p.cramped) == 0 && !p.paused {
		p.balancer.Resume() // the target has been reached
	}
	p.orphans = nil
	p.forgetEmptyAbsentees()
	p.freeIDs = append(p.freeIDs, lists.Take(&p.goneIDs)...)

	// 4. Book reservations, and place tasks, in the room that replicas leave.
	booked := p.book(true)
	p.setAside(true)
	tasks := p.jobs.Cycle(token)
	if tasks.Paged {
		p.token = token
	}

	// 5. Hand back what changed.
	result := Result{Jobs: tasks, Known: p.flushKnown(), Grants: p.flushGrants(token), Statuses: p.flushStatuses(), Decisions: p.takeDecisions()}
	result.Reservations = Reservations{booked, p.reservations.TakeStatuses()}
	result.Welcomed, result.Timings = p.flushWelcomes(), p.flushTimings()
	unfinished := p.balancer.Pending() || p.replan || len(p.dirty) > 0
	result.Settled = p.unsettled == 0 && !unfinished
	var routesDue time.Time
	result.Routes, routesDue = p.flushRoutes(result.Settled || p.mustRoute)
	p.mustRoute, result.Settled = false, result.Settled && tasks.Settled && !booked.Pending && !p.withheld
	if result.Wake = moment.Earliest(wake, tasks.Wake, booked.Wake, p.offerDue(), p.alarm, p.endOutage(), routesDue); unfinished {
		result.Wake = now // the steps showed that the target has to change
	}
	return result, nil
}

// nextToken follows the clock, so that tokens still rise if etcd is restored from a backup.
func (p *Planner) nextToken() model.Token { return max(p.token+1, model.Token(p.now.UnixMicro())) }
