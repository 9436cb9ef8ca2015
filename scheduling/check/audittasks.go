package check

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A Job is one as an audit needs it. Its incarnation is its run.
type Job struct {
	History
	// Spec is nil if it cannot be read.
	Spec *model.Job
	// Status is the zero value unless it is of this run.
	Status model.JobStatus
	// Succeeded has stretches of indexes, by group.
	Succeeded map[string][][2]int

	// doubtful means that its tasks may be older than a change to one of their workers.
	doubtful bool
	granted  int
}

// Job takes in one that has a spec.
func (a *Audit) Job(id model.JobID, j Job) {
	if a.jobs[id] = &j; j.Spec != nil && !j.Status.State.Ended() {
		a.books.PutJob(j.Spec)
	}
}

// Lend says that a pool is open to jobs that did not ask for it.
func (a *Audit) Lend(pool string) { a.books.Lend(pool, true) }

type taskName model.TaskID

func (id taskName) String() string { return "task " + model.TaskID(id).String() }

// TaskPage is Page for tasks.
func (a *Audit) TaskPage(page model.TaskPage, report model.TaskReport) {
	h, answered := a.liveHost(page.Worker, page.Incarnation), report.Incarnation == page.Incarnation
	holdings := make(map[model.TaskID]model.TaskHolding, len(report.Holdings))
	for i := 0; answered && i < len(report.Holdings); i++ {
		holdings[report.Holdings[i].ID()] = report.Holdings[i]
	}
	highest := page.Token
	for i := range page.Grants {
		g := &page.Grants[i]
		holding := holdings[g.ID()]
		reported := holding.Token == g.Token
		// The leader may have acted on an attempt's end, and not yet have written this page again.
		ended := reported && (holding.State == model.Succeeded || holding.State == model.Failed || holding.State == model.Lost) ||
			!reported && g.Withdrawn != 0 && (!answered || report.Seen >= g.Withdrawn)
		if j := a.jobs[g.JobID]; j != nil {
			j.granted++
		}
		switch highest = max(highest, g.Token); {
		case ended || g.Adrift > 0:
		case h == nil:
			a.note(a.pendingUnlessDone(a.standing.Settled), RuleLiveWorker, taskName(g.ID()), "it is granted to %s, which has gone", page.Worker)
		default:
			a.holdTask(h, g)
		}
	}
	a.checkToken(page.PageID, highest)
}

func (a *Audit) holdTask(h *host, g *model.TaskGrant) {
	id, j := g.ID(), a.jobs[g.JobID]
	if other, twice := a.holders[id]; twice {
		a.note(violation, RuleOneAttempt, taskName(id), "both %s and %s may be running it", other, h.name)
	}
	a.report.Tasks++
	a.holders[id] = h.name
	a.books.Hold(g.JobID, Task{Group: g.Group, Worker: h.name, Slot: g.Slot, Resources: g.Resources, Devices: g.Devices})
	for resource, amount := range g.Resources {
		h.tasks[resource] = h.tasks[resource].Plus(model.TotalOf(amount, 1))
	}
	if j != nil {
		j.doubtful = j.doubtful || h.Changed || h.spec == nil || g.Run != j.Incarnation
	}
	switch {
	case g.Withdrawn != 0 || j != nil && j.Spec == nil:
	case j == nil || g.Run != j.Incarnation || j.Status.State.Ended():
		a.note(a.pendingUnlessDone(a.standing.Settled), RuleAskedFor, taskName(id), "it is on %s, and that run of its job has ended or been deleted", h.name)
	case slices.ContainsFunc(j.Succeeded[g.Group], func(s [2]int) bool { return s[0] <= g.Index && g.Index <= s[1] }):
		a.note(violation, RuleRunsOnce, taskName(id), "it is on %s, and is recorded as having succeeded", h.name)
	case h.spec != nil:
		a.checkTask(h, j, g)
	}
}

func (a *Audit) checkTask(h *host, j *Job, g *model.TaskGrant) {
	name, group := taskName(g.ID()), a.books.jobs[g.JobID].groups[g.Group]
	if group.spec == nil || g.Index >= group.spec.Tasks() {
		a.note(unless(j.Changed && (j.Unseen || !j.Status.Settled), pending), RuleAskedFor, name, "it is on %s, and its job does not ask for it", h.name)
		return
	}
	verdict, w := unless(j.Changed || h.Changed, tolerated), a.books.workers[h.name]
	if !slices.Equal(g.Resources.Size(), group.spec.Resources.Size()) {
		a.note(unless(j.Changed, tolerated), model.RuleResources, name, "it takes %v, and its group asks for %v", g.Resources, group.spec.Resources)
	}
	if g.Slot >= w.slots() {
		a.note(verdict, model.RuleSlots, name, "it is in slot %d of %s, which has %d", g.Slot, h.name, w.slots())
	}
	for _, resource := range sorted(g.Devices) {
		if at := slices.IndexFunc(g.Devices[resource], func(id string) bool { return !slices.Contains(h.spec.Devices[resource], id) }); at >= 0 {
			a.note(verdict, model.RuleDevices, name, "it has %s %q, which %s does not list", resource, g.Devices[resource][at], h.name)
		}
	}
	if a.batches[group] == nil {
		a.batches[group] = a.books.newBatch(group, Due{})
	}
	switch why := a.books.excludes(a.batches[group], w); why.rule {
	case "":
	case model.RulePool: // a pool that no longer lends leaves no trace
		a.note(tolerated, why.rule, name, "it is on %s, in pool %s, where it can only have borrowed room", h.name, why.name)
	case model.RuleLabel: // another job's rule may have come later
		a.note(tolerated, why.rule, name, "it is on %s, which lacks the label %q that a rule names", h.name, why.name)
	default:
		a.note(verdict, why.rule, name, "it is on %s, which is not eligible: %s %q", h.name, why.text, why.name)
	}
}

// checkTenants finds what a worker's tasks share, and must not.
func (a *Audit) checkTenants(h *host) {
	w := a.books.workers[h.name]
	for _, slot := range slices.Sorted(maps.Keys(w.jobsIn)) {
		if jobs := w.jobsIn[slot]; jobs > 1 {
			a.note(violation, model.RuleSlots, named{"worker", h.name}, "slot %d serves %d jobs", slot, jobs)
		}
	}
	byName := func(x, y device) int { return cmp.Or(cmp.Compare(x.resource, y.resource), cmp.Compare(x.id, y.id)) }
	for _, d := range slices.SortedFunc(maps.Keys(w.devices), byName) {
		if tasks := w.devices[d]; tasks > 1 {
			a.note(violation, model.RuleDevices, named{"worker", h.name}, "%d tasks have %s %q", tasks, d.resource, d.id)
		}
	}
}

// checkJob is for the rules between tasks. One that is added later stops nothing.
func (a *Audit) checkJob(id model.JobID) {
	j, booked := a.jobs[id], a.books.jobs[id]
	if booked == nil || booked.spec == nil {
		return
	}
	verdict := unless(j.Changed || j.doubtful, tolerated)
	for i := range j.Spec.Groups {
		a.checkGroup(booked.groups[j.Spec.Groups[i].Name], verdict)
	}
	for _, r := range booked.rules {
		a.checkRule(r, verdict)
	}
	if s := j.Status; j.Spec.Gang && s.Settled && j.granted > 0 && j.granted < s.Tasks-s.Later-s.Succeeded {
		a.note(unless(j.Changed || !a.standing.Current || !a.standing.Settled, tolerated), RuleGang, named{"job", id.String()},
			"it has %d of the %d tasks that are due", j.granted, s.Tasks-s.Later-s.Succeeded)
	}
}

func (a *Audit) checkGroup(g *group, verdict ruling) {
	name := named{"group", g.job.id.String() + "/" + g.name}
	for _, scope := range sorted(g.spec.MaxPer) {
		tasks, most := g.over(scope).tasks, g.spec.MaxPer[scope]
		for _, v := range crowded(tasks, most) {
			a.note(verdict, model.RuleMaxPer, name, "it has %d tasks in %s, and may have %d", tasks[v], v.in(scope), most)
		}
	}
	// The rules that follow can be put right by the tasks that are still to come, or were by those that have ended.
	if g.held != g.spec.Tasks() || g.held == 0 {
		return
	}
	for _, scope := range sorted(g.spec.MinDomains) {
		if used, least := len(g.over(scope).tasks), g.spec.MinDomains[scope]; used < least {
			a.note(verdict, model.RuleMinDomains, name, "its tasks use %d values of %q, and need %d", used, scope, least)
		}
	}
	if owed, _ := a.books.owed(&batch{group: g}); owed > 0 {
		a.note(verdict, model.RuleLocality, name, "its strict asks lack %d of their tasks", owed)
	}
}

// crowded lists, in order, the values that have more than some number of tasks.
func crowded(tasks counts[value], most int) (values []value) {
	for v, n := range tasks {
		if n > most {
			values = append(values, v)
		}
	}
	slices.SortFunc(values, func(x, y value) int { return cmp.Or(cmp.Compare(x.name, y.name), x.slot-y.slot) })
	return values
}

func (a *Audit) checkRule(r *rule, verdict ruling) {
	name := named{"job", r.job.id.String()}
	// Whether a rule could name another user's job, and which it meant, may have been otherwise before.
	certain := func(g *group) bool {
		other := a.jobs[g.job.id]
		return g.job.id.User == r.job.id.User && !other.Changed && !other.doubtful
	}
	if r.together {
		if foreign := slices.ContainsFunc(r.spec.Groups, func(ref model.GroupRef) bool { return !ref.IsOwn(r.job.id) }); len(r.tasks) > 1 {
			a.note(max(verdict, unless(foreign, tolerated)), model.RuleTogether, name, "%s are in %d values of %q", r.listed(), len(r.tasks), r.scope)
		}
		return
	}
	for _, v := range crowded(r.tasks, 1) {
		there := slices.DeleteFunc(slices.Clone(r.groups), func(g *group) bool { return g.over(r.scope).tasks[v] == 0 })
		// A group that is listed twice counts twice, and is apart from itself.
		if len(there) < 2 || len(there) == r.tasks[v] && !slices.ContainsFunc(there, func(g *group) bool { return g != there[0] }) {
			continue
		}
		sure := slices.DeleteFunc(there, func(g *group) bool { return !certain(g) })
		own := slices.IndexFunc(sure, func(g *group) bool { return g.job == r.job })
		binding := own >= 0 && slices.ContainsFunc(slices.Delete(slices.Clone(sure), own, own+1), func(g *group) bool {
			return g != sure[own] || g.over(r.scope).tasks[v] > 1
		})
		a.note(max(verdict, unless(!binding, tolerated)), model.RuleApart, name, "%s share %s", r.listed(), v.in(r.scope))
	}
}
