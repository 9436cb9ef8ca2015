package check

import (
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// Tasks keeps its own books of workers, jobs and the tasks that are held, and checks placements against them.
// A task is held until it is released, whatever becomes of its worker or its job.
// The specs that it is given must not be changed afterwards.
type Tasks struct {
	workers map[string]*worker
	lends   map[string]bool
	jobs    map[model.JobID]*job
	// byName has the jobs that are put, and naming the rules that refer to another job of that name.
	byName map[string][]*job
	naming map[string][]*rule
}

// A Task is one task of a job, in its place.
type Task struct {
	Group     string
	Worker    string
	Slot      int
	Resources model.Resources
	Devices   model.Devices
}

// A job or a group that has no spec is in the books only for the tasks that it still has.
type job struct {
	id     model.JobID
	spec   *model.Job
	groups map[string]*group
	// rules are those that it states. slotRules counts all, whoever states them, that bind it over slots.
	rules     []*rule
	slotRules int
}

// NewTasks returns empty books.
func NewTasks() *Tasks {
	return &Tasks{
		workers: map[string]*worker{}, lends: map[string]bool{}, jobs: map[model.JobID]*job{},
		byName: map[string][]*job{}, naming: map[string][]*rule{},
	}
}

// PutWorker adds a worker, or updates it.
func (t *Tasks) PutWorker(spec *model.Worker) {
	w := t.worker(spec.Name)
	w.spec, w.capacity = spec, spec.WithDefaults().Capacity
	w.relabel(spec.Labels)
}

// RemoveWorker forgets a worker and its labels.
func (t *Tasks) RemoveWorker(name string) {
	w := t.worker(name)
	w.spec = nil
	w.relabel(nil)
	t.tidyWorker(w)
}

// Lend says whether a pool is open to jobs that did not ask for it.
func (t *Tasks) Lend(pool string, lends bool) {
	if t.lends[pool] = true; !lends {
		delete(t.lends, pool)
	}
}

// PutJob adds a job, or updates it.
func (t *Tasks) PutJob(spec *model.Job) {
	t.RemoveJob(spec.ID())
	j := t.job(spec.ID())
	t.rebinding(spec.Name, func() {
		j.spec, t.byName[spec.Name] = spec, append(t.byName[spec.Name], j)
		for i := range spec.Groups {
			g := j.group(spec.Groups[i].Name)
			g.spec = &spec.Groups[i]
			j.slotRules += min(1, g.spec.MaxPer[model.SlotScope]) + min(1, g.spec.MinDomains[model.SlotScope])
		}
	})
	for i := range spec.Apart {
		t.addRule(j, &spec.Apart[i], false)
	}
	for i := range spec.Together {
		t.addRule(j, &spec.Together[i], true)
	}
}

// RemoveJob forgets a job and its rules.
func (t *Tasks) RemoveJob(id model.JobID) {
	j := t.jobs[id]
	if j == nil || j.spec == nil {
		return
	}
	for _, r := range slices.Backward(j.rules) {
		t.removeRule(r)
	}
	t.rebinding(id.Name, func() {
		unlist(t.byName, id.Name, j)
		j.spec, j.rules, j.slotRules = nil, nil, 0
	})
	for _, g := range j.groups {
		g.spec, g.tallies = nil, nil
		t.tidyGroup(g)
	}
	t.tidyJob(j)
}

// Hold records a task that is already in its place, without checking it. Its group may be missing from the spec.
func (t *Tasks) Hold(id model.JobID, task Task) {
	t.worker(task.Worker).hold(t.job(id).group(task.Group), task, 1)
}

// Release forgets a task, which must be given as it was held or admitted.
func (t *Tasks) Release(id model.JobID, task Task) {
	w, g := t.worker(task.Worker), t.job(id).group(task.Group)
	if g.seats[seat{w, task.Slot}] > 0 {
		w.hold(g, task, -1)
	}
	t.tidyWorker(w)
	t.tidyGroup(g)
	t.tidyJob(g.job)
}

func (t *Tasks) worker(name string) *worker {
	w := t.workers[name]
	if w == nil {
		w = newWorker(name)
		t.workers[name] = w
	}
	return w
}

func (t *Tasks) job(id model.JobID) *job {
	j := t.jobs[id]
	if j == nil {
		j = &job{id: id, groups: map[string]*group{}}
		t.jobs[id] = j
	}
	return j
}

func (j *job) group(name string) *group {
	g := j.groups[name]
	if g == nil {
		g = &group{job: j, name: name, seats: counts[seat]{}}
		j.groups[name] = g
	}
	return g
}

func (t *Tasks) tidyWorker(w *worker) {
	if w.spec == nil && len(w.tenants) == 0 {
		delete(t.workers, w.name)
	}
}

func (t *Tasks) tidyGroup(g *group) {
	if g.spec == nil && g.held == 0 {
		delete(g.job.groups, g.name)
	}
}

func (t *Tasks) tidyJob(j *job) {
	if j.spec == nil && len(j.groups) == 0 {
		delete(t.jobs, j.id)
	}
}

// sorted keeps the order of a map from choosing which error is returned.
func sorted[K ~string, V any](m map[K]V) []K {
	if len(m) == 0 {
		return nil
	}
	keys := slices.AppendSeq(make([]K, 0, len(m)), maps.Keys(m))
	slices.Sort(keys)
	return keys
}

// without removes an item once. It looks from the end, since the newest tend to go first.
func without[T comparable](list []T, item T) []T {
	for i, other := range slices.Backward(list) {
		if other == item {
			return slices.Delete(list, i, i+1)
		}
	}
	return list
}

func unlist[T comparable](lists map[string][]T, name string, item T) {
	if lists[name] = without(lists[name], item); len(lists[name]) == 0 {
		delete(lists, name)
	}
}
