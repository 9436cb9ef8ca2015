package jobs

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// Explain says how a job is doing as of the last cycle, and finds what holds up each group and task.
func (b *Book) Explain(id model.JobID, found func(model.Finding)) model.JobStatus {
	j := b.jobs[id]
	if j == nil {
		return model.JobStatus{}
	}
	if j.next != nil {
		found(model.Finding{Kind: model.FindingWaiting, Reason: awaitsEarlierRun})
	}
	for _, g := range j.groups {
		if f := g.finding(); f.Reason != "" {
			found(f)
		}
		for index := range g.entries {
			if f := g.findingOf(index); f.Reason != "" {
				found(f)
			}
		}
	}
	return j.status
}

const awaitsEarlierRun = "waits for the tasks of an earlier run to stop"

// finding has no reason unless the group's idle tasks wait for another group, or for a place.
func (g *group) finding() model.Finding {
	if g.awaits != nil && g.idle() > 0 && g.job.status.Outcome == "" {
		return model.Finding{Kind: model.FindingWaiting, Group: g.name, Reason: "waits for group " + g.awaits.name + " to succeed"}
	} else if g.wanted > 0 && !g.job.placed.Searching() {
		return model.Finding{Kind: model.FindingUnplaced, Group: g.name, Reason: g.placed.Why()}
	}
	return model.Finding{}
}

// findingOf has no reason if all is well with a task that has been granted before.
func (g *group) findingOf(index int) model.Finding {
	e, f := &g.entries[index], model.Finding{Kind: model.FindingWaiting, Group: g.name, Index: &index}
	if t := e.task; t != nil {
		f.Worker = t.page.Owner.spec.Name
	}
	switch t := e.task; {
	case t != nil && t.stuck:
		f.Kind, f.Reason = model.FindingStuck, t.trouble()
	case t != nil && t.Adrift > 0:
		f.Reason = t.trouble()
	case t != nil && t.Withdrawn != 0:
		f.Reason = fmt.Sprintf("waits for its handler to return (%s)", t.Why)
	case e.rest != nil:
		f.Kind, f.Worker, f.Reason = model.FindingFailing, e.setback.Worker, whyResting(e.setback)
	case e.setback != nil && e.setback.Error != "" && index < g.size:
		f.Kind, f.Reason = model.FindingFailing, "has failed before: "+e.setback.Error
	case t != nil && !g.isUp(t):
		f.Reason = "waits for its handler to start, or to be ready"
	}
	return f
}

// Censuses are of a job's groups that wait for a place, as of the last cycle.
func (b *Book) Censuses(id model.JobID) []model.Census {
	censuses := []model.Census{}
	for _, g := range cmp.Or(b.jobs[id], &job{}).groups {
		if g.wanted > 0 && len(censuses) < model.MaxGroupsInStatus {
			censuses = append(censuses, g.placed.Census())
		}
	}
	return censuses
}

// Census is nil unless an open job has the group.
func (b *Book) Census(id model.GroupID) *model.Census {
	if g := b.findGroup(id); g != nil && g.spec != nil && g.job.placed != nil {
		return new(g.placed.Census())
	}
	return nil
}

// ExplainTask follows Advance, and says all of a task but why it has no place. It reports false unless an open job has the task.
func (b *Book) ExplainTask(id model.TaskID) (e model.TaskExplanation, found bool) {
	b.reviewAll()
	e = model.TaskExplanation{GroupID: id.GroupID, Index: id.Index, Findings: []model.Finding{}}
	g := b.findGroup(id.GroupID)
	if g == nil || g.job.placed == nil {
		return e, false
	} else if id.Index >= len(g.entries) {
		return e, id.Index < g.size
	}
	entry := &g.entries[id.Index]
	e.Succeeded, e.Setback = entry.succeeded, entry.setback
	if t := entry.task; t != nil {
		e.Placement = &model.Placement{Assignment: b.assignment(entry), Since: t.Token.Time(), Why: t.whyHere()}
	}
	if entry.task != nil || entry.rest != nil {
		if f := g.findingOf(id.Index); f.Reason != "" {
			e.Findings = append(e.Findings, f)
		}
	}
	return e, id.Index < g.size || entry.task != nil
}

// WhyIdle says, as of the last cycle, what a task waits for that had no place before it.
func (b *Book) WhyIdle(id model.TaskID) model.Finding {
	f := model.Finding{Kind: model.FindingWaiting, Group: id.Group, Reason: "its job has ended"}
	g := b.findGroup(id.GroupID)
	switch {
	case g == nil || g.job.placed == nil:
	case id.Index < len(g.entries) && g.entries[id.Index].task != nil:
		f.Reason = "has yet to be granted; there is a place for it"
	case g.finding().Reason != "":
		f = g.finding()
	default:
		f.Reason = cmp.Or(g.job.status.Reason, "its job is "+string(g.job.status.State))
	}
	return f
}

// ExplainHost follows Advance, counts a worker's tasks by job, and finds those that are held up.
func (b *Book) ExplainHost(name string, found func(model.Finding)) []model.JobOnWorker {
	b.reviewAll()
	tasks := map[model.JobID]int{}
	for t := range cmp.Or(b.hosts[name], &host{}).tasks() {
		tasks[t.JobID]++
		if f := t.group.findingOf(t.Index); f.Reason != "" {
			f.Job = t.group.job.id.String()
			found(f)
		}
	}
	jobs := []model.JobOnWorker{}
	for id, n := range tasks {
		jobs = append(jobs, model.JobOnWorker{JobID: id, Tasks: n})
	}
	slices.SortFunc(jobs, func(x, y model.JobOnWorker) int { return cmp.Or(y.Tasks-x.Tasks, x.Compare(y.JobID)) })
	return jobs
}

// whyHere lists what speaks for a task's worker, in the order in which placement weighs it.
func (t *task) whyHere() (why []string) {
	spec, w := t.group.spec, t.page.Owner.spec
	if spec == nil {
		return []string{"its job no longer asks for it"}
	}
	add := func(applies bool, reason string) {
		if applies {
			why = append(why, reason)
		}
	}
	names := func(list []string) bool {
		host, labelled := w.Labels[model.HostLabel]
		return slices.Contains(list, w.Name) || labelled && slices.Contains(list, host)
	}
	rack := w.Labels[model.RackLabel]
	add(t.Booked, "it was started on its reservation's booking")
	add(t.Lent != 0, "it has borrowed room that is held for a gang")
	add(!slices.Contains(spec.PoolNames(), w.PoolName()), "it is in pool "+w.PoolName()+", which is not one of its own")
	add(slices.ContainsFunc(spec.Locality, func(a model.Ask) bool { return a.Worker == w.Name }), "its locality asks for this worker")
	add(slices.ContainsFunc(spec.Locality, func(a model.Ask) bool { return a.Rack != "" && a.Rack == rack }), "its locality asks for rack "+rack)
	add(names(spec.Prefer), "its group prefers this worker")
	add(names(spec.Avoid), "its group would rather avoid this worker")
	add(len(why) == 0, "of the workers that passed its rules when it started, the job's policy chose this one")
	return append(why, "a running task stays where it is")
}
