package place

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// A Job is a cluster's record of one.
type Job struct {
	cluster   *Cluster
	spec      *model.Job
	groups    map[string]*Group
	rules     []rule   // that it states
	mentions  []string // the names of other jobs in those
	slotRules int      // how many rules over slots bind its groups, whoever states them
	held      int
	wanted    int

	queue  []*Group // those that wait, and perhaps some that did
	sorted bool
	// Of the runs of this round, fresh are on trial, and kept will be published, though they may still be moved.
	fresh, kept []run

	// A blocked job is tried again if it is dirty, if its wake has come, or if there has been a change since it was tried.
	dirty bool
	wake  time.Time
	tried stamp
	turn  int64 // the last pass in which it had one

	verdict verdict
	inquiry inquiry
	// told is what Round.Blocked last spoke of, and news says that there is more to tell whatever the verdict.
	told outlook
	news bool
}

// PutJob adds a job, or updates the one that has its ID. The spec must not be changed afterwards.
// Tasks of groups that it drops or changes stay where they are, with the size that they had.
func (c *Cluster) PutJob(spec *model.Job) *Job {
	j := c.jobs[spec.ID()]
	if j == nil {
		j = &Job{cluster: c, groups: make(map[string]*Group, len(spec.Groups))}
		c.jobs[spec.ID()], c.namesakes[spec.Name] = j, append(c.namesakes[spec.Name], j)
	} else if j.spec == spec {
		return j
	}
	c.unlink(j)
	j.spec, j.news = spec, true
	j.inquiry.forget()
	for _, g := range j.groups {
		g.describe(nil, 0)
	}
	for i := range spec.Groups {
		j.Group(spec.Groups[i].Name).describe(&spec.Groups[i], i)
	}
	maps.DeleteFunc(j.groups, func(_ string, g *Group) bool { return g.spec == nil && g.held == 0 })
	j.link()
	c.relink(spec.Name)
	return j
}

// RemoveJob forgets a job, which must hold nothing.
func (c *Cluster) RemoveJob(j *Job) {
	c.unlink(j)
	j.inquiry.forget()
	delete(c.jobs, j.ID())
	name := j.spec.Name
	if c.namesakes[name] = without(c.namesakes[name], j); len(c.namesakes[name]) == 0 {
		delete(c.namesakes, name)
	}
	c.relink(name)
}

// ID names the job.
func (j *Job) ID() model.JobID { return j.spec.ID() }

// Group returns the same group for a name for as long as the spec has it or it holds tasks. One that the spec lacks only holds tasks.
func (j *Job) Group(name string) *Group {
	g := j.groups[name]
	if g == nil {
		g = &Group{job: j, name: name, spots: tally{scope: slotScope}}
		j.groups[name] = g
	}
	return g
}

func (j *Job) slotNeed() slotNeed {
	if j.held == 0 {
		return needsSlot
	}
	return mayHaveSlot
}

// prepare makes the queue the groups that wait, ready to be placed, the hardest first:
//  1. those that ask for particular workers;
//  2. those that select among workers;
//  3. those whose tasks take the greater part of a worker;
//  4. those under more rules;
//  5. the earlier in the spec.
func (j *Job) prepare() {
	j.queue = slices.DeleteFunc(j.queue, func(g *Group) bool {
		g.queued = g.waiting() > 0
		return !g.queued
	})
	for _, g := range j.queue {
		g.prepare()
	}
	if len(j.queue) > 1 && !j.sorted {
		largest := j.cluster.largestCapacities()
		for _, g := range j.queue {
			g.bulk = 0
			for _, need := range *g.size {
				g.bulk += float64(need.amount) / float64(max(1, largest[need.name]))
			}
		}
		slices.SortFunc(j.queue, func(a, b *Group) int {
			return cmp.Or(
				cmp.Compare(min(1, len(b.spec.Locality)), min(1, len(a.spec.Locality))),
				cmp.Compare(min(1, len(b.spec.Prefer)), min(1, len(a.spec.Prefer))),
				cmp.Compare(len(b.spec.Selector), len(a.spec.Selector)),
				cmp.Compare(b.bulk, a.bulk),
				cmp.Compare(len(b.wide)+len(b.narrow), len(a.wide)+len(a.narrow)),
				cmp.Compare(a.position, b.position),
			)
		})
		j.sorted = true
	}
}

// A run is some tasks of a group in one slot.
type run struct {
	group *Group
	node  *node
	slot  int32
	count int
}

// enter places the run's tasks, which wait, unchecked.
func (r run) enter() {
	r.group.lodge(r.node, r.slot, *r.group.size, r.count)
	r.group.setCount(r.group.demand.Count - r.count)
}

// leave makes them wait again.
func (r run) leave() {
	r.count = -r.count
	r.enter()
}

func tasksIn(runs []run) (tasks int) {
	for _, r := range runs {
		tasks += r.count
	}
	return tasks
}

// take puts a run on trial.
func (j *Job) take(r run) {
	r.enter()
	j.fresh = append(j.fresh, r)
}

// undo takes back all but the first few of the runs on trial.
func (j *Job) undo(keep int) {
	for _, r := range j.fresh[keep:] {
		r.leave()
	}
	j.fresh = j.fresh[:keep]
}

// keep ends the trial.
func (j *Job) keep() {
	if len(j.kept) == 0 {
		j.kept, j.fresh = j.fresh, nil
	} else {
		j.kept, j.fresh = append(j.kept, j.fresh...), nil
	}
}

// redo replaces the runs on trial with some that it had before.
func (j *Job) redo(runs []run) {
	j.undo(0)
	for _, r := range runs {
		j.take(r)
	}
}
