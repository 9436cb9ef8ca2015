package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// An Audit holds all that a cluster has granted at one instant against the hard rules. It is given the specs, and then the pages.
//
// One instant does not show which came first, a grant or the rule that it breaks. So a breach is a violation only if no change
// can account for it: what it concerns was never changed, or the leader says that it has carried every change out.
type Audit struct {
	standing Standing
	report   Report
	hosts    map[string]*host
	sets     map[string]*auditedSet
	jobs     map[model.JobID]*Job
	queues   map[string]*bookedQueue
	// books has the tasks that are held, and holders their workers.
	books   *Tasks
	holders map[model.TaskID]string
	batches map[*group]*batch
}

// Standing is how far the leader has got.
type Standing struct {
	Now       time.Time
	LastToken model.Token
	// Current means that its statuses take in every change to specs and workers, and Settled that it has nothing left to do about those.
	Current, Settled bool
}

// History is what is known of the changes to a spec or a registration.
type History struct {
	Incarnation model.Incarnation
	// Changed means that it has been written more than once, and Unseen that the leader's statuses are older than the last time.
	Changed, Unseen bool
}

// A ruling says what to make of a breach. The later ones are the milder.
type ruling int

const (
	violation ruling = iota
	pending
	tolerated
)

// A Report is the result of an audit.
type Report struct {
	Workers  int `json:"workers"`
	Replicas int `json:"replicas"`
	Tasks    int `json:"tasks"`
	Bookings int `json:"bookings"`
	// Violations are faults.
	Violations Breaches `json:"violations"`
	// Pending follow from changes that the leader has yet to carry out.
	Pending Breaches `json:"pending"`
	// Tolerated are allowed to last, as when a task is older than a rule.
	Tolerated Breaches `json:"tolerated"`
}

// MaxListed is how many breaches of each sort a report lists.
const MaxListed = 1000

// Breaches counts some, and lists up to MaxListed.
type Breaches struct {
	Count  int      `json:"count"`
	Listed []Breach `json:"listed"`
}

// A Breach is of one rule, by one partition, task, worker, booking or record.
type Breach struct {
	Rule    model.RuleName `json:"rule"`
	Subject string         `json:"subject"`
	Reason  string         `json:"reason"`
}

// These rules are broken by results, and turn no worker away.
const (
	RuleOnePrimary model.RuleName = "onePrimary"
	RuleOneAttempt model.RuleName = "oneAttempt"
	RuleRunsOnce   model.RuleName = "finishedStaysFinished"
	RuleTokens     model.RuleName = "tokens"
	RuleAskedFor   model.RuleName = "askedFor"
	RuleLiveWorker model.RuleName = "liveWorker"
	RuleGang       model.RuleName = "gang"
	RuleBooking    model.RuleName = "booking"
	RuleReadable   model.RuleName = "readable"
)

// NewAudit returns one of an empty cluster.
func NewAudit(standing Standing) *Audit {
	a := &Audit{
		standing: standing, hosts: map[string]*host{}, sets: map[string]*auditedSet{}, jobs: map[model.JobID]*Job{},
		queues: map[string]*bookedQueue{}, books: NewTasks(), holders: map[model.TaskID]string{}, batches: map[*group]*batch{},
	}
	for _, verdict := range []ruling{violation, pending, tolerated} {
		a.breaches(verdict).Listed = []Breach{}
	}
	return a
}

func (a *Audit) breaches(verdict ruling) *Breaches {
	return [...]*Breaches{violation: &a.report.Violations, pending: &a.report.Pending, tolerated: &a.report.Tolerated}[verdict]
}

func (a *Audit) note(verdict ruling, rule model.RuleName, subject fmt.Stringer, format string, args ...any) {
	b := a.breaches(verdict)
	if b.Count++; len(b.Listed) < MaxListed {
		b.Listed = append(b.Listed, Breach{rule, subject.String(), fmt.Sprintf(format, args...)})
	}
}

// A named is a subject that is worded only if its breach is listed.
type named struct{ noun, name string }

func (n named) String() string { return n.noun + " " + n.name }

// unless gives a violation, or another verdict if there is an excuse.
func unless(excused bool, verdict ruling) ruling {
	if excused {
		return verdict
	}
	return violation
}

// pendingUnlessDone is for a breach that a deletion could account for. That leaves no trace but in the leader's status.
func (a *Audit) pendingUnlessDone(done bool) ruling {
	return unless(!done || !a.standing.Current, pending)
}

// Unreadable notes a record that cannot be used. If it is a leader's result that is a violation. What a user or a worker wrote goes unchecked.
func (a *Audit) Unreadable(key string, result bool, err error) {
	a.note(unless(!result, tolerated), RuleReadable, named{"record", key}, "%.300s", err)
}

// A host is a live worker, with what it holds.
type host struct {
	History
	name string
	spec *model.Worker // nil if it cannot be read

	replicas int
	sets     counts[*auditedSet]
	tasks    model.Totals
	booked   []stretch
}

// Worker takes in a live one, with what operators have said of it. Its spec is nil if that cannot be read.
func (a *Audit) Worker(name string, spec *model.Worker, history History) {
	a.report.Workers++
	if a.hosts[name] = (&host{History: history, name: name, spec: spec, sets: counts[*auditedSet]{}, tasks: model.Totals{}}); spec != nil {
		open := *spec // a cordon keeps off only new tasks
		open.Cordoned, open.Draining, open.Leaving = false, false, false
		a.books.PutWorker(&open)
	}
}

// liveHost is nil if that incarnation has gone.
func (a *Audit) liveHost(name string, incarnation model.Incarnation) *host {
	if h := a.hosts[name]; h != nil && h.Incarnation == incarnation {
		return h
	}
	return nil
}

func (a *Audit) checkToken(page model.PageID, token model.Token) {
	if token > a.standing.LastToken {
		a.note(violation, RuleTokens, named{"worker", page.Worker},
			"it has token %d, above the last that is on record (%d), so the next may not be higher", token, a.standing.LastToken)
	}
}

// Finish checks what takes all the pages to see.
func (a *Audit) Finish() Report {
	for _, name := range sorted(a.hosts) {
		if h := a.hosts[name]; h.spec != nil {
			a.checkLimits(h)
			a.checkTenants(h)
			a.checkBooked(h)
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(a.jobs), model.JobID.Compare) {
		a.checkJob(id)
	}
	for _, name := range sorted(a.queues) {
		a.checkQueue(name)
	}
	slices.SortStableFunc(a.report.Violations.Listed, func(x, y Breach) int { return cmp.Compare(x.Rule, y.Rule) })
	return a.report
}

func (h *host) replicaUse() model.Totals {
	used := model.Totals{}
	for s, n := range h.sets {
		for resource, amount := range s.size() {
			used[resource] = used[resource].Plus(model.TotalOf(amount, n))
		}
	}
	return used
}

// checkLimits counts what is still stopping.
func (a *Audit) checkLimits(h *host) {
	used, verdict := h.replicaUse(), violation
	for resource, total := range h.tasks {
		used[resource] = used[resource].Plus(total)
	}
	for s := range h.sets {
		verdict = max(verdict, s.excuse(h))
	}
	if most := h.spec.MaxReplicas; most != nil && h.replicas > *most {
		a.note(verdict, model.RuleMaxReplicas, named{"worker", h.name}, "it has %d replicas, and takes at most %d", h.replicas, *most)
	}
	for _, resource := range sorted(used) {
		if capacity := model.TotalOf(h.spec.Capacity[resource], 1); used[resource].Compare(capacity) > 0 {
			// Tasks are not stopped for a worker that has shrunk.
			shrunk := h.Changed && h.tasks[resource].Compare(capacity) > 0
			a.note(max(verdict, unless(shrunk, tolerated)), model.RuleResources, named{"worker", h.name},
				"its replicas and tasks take %v %s, and it has %v", used[resource], resource, capacity)
		}
	}
}
