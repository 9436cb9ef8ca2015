package scheduling

import (
	"maps"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

// PutJob adds or changes a job, given the revision that created it. The spec must not be changed afterwards.
func (p *Planner) PutJob(spec *model.Submission, created model.Incarnation) {
	p.jobs.PutJob(spec, created)
}

// RemoveJob stops a job's tasks, and then forgets it.
func (p *Planner) RemoveJob(id model.JobID) { p.jobs.RemoveJob(id) }

// PutPool says how a pool is used. One that has only a name is as if it had never been put.
func (p *Planner) PutPool(pool model.Pool) { p.jobs.Lend(pool.Name, pool.Lend) }

// ObserveTasks is Observe for a report of tasks.
func (p *Planner) ObserveTasks(report model.TaskReport) { p.jobs.Observe(report) }

// RewriteTasks is Rewrite for a page of tasks.
func (p *Planner) RewriteTasks(id model.PageID) { p.jobs.Rewrite(id) }

// Take hands over the answer to a cycle's search. The next cycle checks it against the cluster as it then is.
func (p *Planner) Take(answer place.Answer) { p.jobs.Take(answer) }

// OpenJobs counts those that have not ended.
func (p *Planner) OpenJobs() int { return p.jobs.Open() }

// JobContext refers to a job's queue, and to its reservation if it names one.
func (p *Planner) JobContext(id model.JobID) []model.Ref { return p.jobs.Context(id) }

// fleet is what the book of jobs asks of the planner.
type fleet struct{ *Planner }

func (f fleet) Restriction(name string) model.Restriction { return f.restrictions[name] }

func (f fleet) Doubt(name string, incarnation model.Incarnation) model.Duration {
	if !f.isEvicted(name, incarnation) {
		return 0
	}
	return f.evictions[name].TTL
}

func (f fleet) Replicas(name string) model.Resources {
	w := f.workers[name]
	if w == nil || w.replicas == 0 || len(w.used) == 0 {
		return nil
	}
	used := maps.Clone(w.used)
	used.Add(w.tasks, -1)
	return used
}
