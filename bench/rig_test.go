package bench_test

import (
	"cmp"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/searcher"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// A rig is a planner in virtual time, with workers that start and stop tasks at once. It keeps books of its own from the pages.
type rig struct {
	tb       testing.TB
	planner  *scheduling.Planner
	now      time.Time
	wake     time.Time
	revision model.Incarnation
	// spent is all the time in the planner's calls, searches included, and longest the most in one cycle.
	spent, longest time.Duration

	capacity   model.Resources // of each worker
	used       map[string]model.Resources
	pages      map[model.PageID]model.TaskPage
	unanswered map[model.PageID]bool
	jobs       map[model.JobID]*riggedJob
	// started are the jobs that have gone from no tasks to some, until the caller clears it.
	started   []*riggedJob
	preempted int // tasks
}

type riggedJob struct {
	*model.Job
	age   model.Incarnation
	pages map[model.PageID]int // counts its grants
	ended bool
}

func (j *riggedJob) granted() (tasks int) {
	for _, count := range j.pages {
		tasks += count
	}
	return tasks
}

func newRig(tb testing.TB, workers int, capacity model.Resources) *rig {
	r := &rig{
		tb: tb, planner: scheduling.New(), now: origin, capacity: capacity, used: map[string]model.Resources{},
		pages: map[model.PageID]model.TaskPage{}, unanswered: map[model.PageID]bool{}, jobs: map[model.JobID]*riggedJob{},
	}
	for w := range workers {
		r.planner.PutWorker(model.Worker{Name: workerName(w), Capacity: capacity}, r.nextRevision())
		r.used[workerName(w)] = model.Resources{}
	}
	r.settle()
	return r
}

func (r *rig) nextRevision() model.Incarnation {
	r.revision++
	return r.revision
}

func (r *rig) declare(q model.Queue) {
	require.NoError(r.tb, q.Validate())
	r.planner.PutQueue(q, r.nextRevision())
}

func (r *rig) submit(job model.Job) *riggedJob {
	spec := &model.Submission{Job: job}
	j := &riggedJob{Job: &spec.Job, age: r.nextRevision(), pages: map[model.PageID]int{}}
	r.jobs[job.ID()] = j
	r.spent += timed(func() { r.planner.PutJob(spec, j.age) })
	return j
}

// end has a job's workers report that its tasks have succeeded.
func (r *rig) end(j *riggedJob) {
	j.ended = true
	for id := range j.pages {
		r.unanswered[id] = true
	}
	r.answer()
}

// answer has workers report on the pages that have changed.
func (r *rig) answer() {
	for _, id := range slices.SortedFunc(maps.Keys(r.unanswered), comparePages) {
		page := r.pages[id]
		report := model.TaskReport{PageID: id, Incarnation: page.Incarnation, Seen: page.Token}
		for _, g := range page.Grants {
			holding := model.TaskHolding{GroupID: g.GroupID, Index: g.Index, Token: g.Token, State: model.Ready}
			if r.jobs[g.JobID].ended {
				holding.State = model.Succeeded
			}
			if g.Withdrawn == 0 {
				report.Holdings = append(report.Holdings, holding)
			} else if g.Why == model.StopPreempted {
				r.preempted++
			}
		}
		r.spent += timed(func() { r.planner.ObserveTasks(report) })
	}
	r.unanswered = map[model.PageID]bool{}
}

func comparePages(x, y model.PageID) int {
	return cmp.Or(cmp.Compare(x.Worker, y.Worker), x.Number-y.Number)
}

// cycle runs cycles, and the searches that they ask for, until no more is due at this instant.
func (r *rig) cycle() {
	for due := true; due; {
		var result scheduling.Result
		var err error
		var written []model.TaskPage
		took := timed(func() {
			if result, err = r.planner.Cycle(r.now); err == nil {
				for page := range result.Jobs.Pages {
					page.Grants = slices.Clone(page.Grants)
					written = append(written, page)
				}
			}
		})
		require.NoError(r.tb, err)
		require.Empty(r.tb, result.Jobs.Refused)
		r.spent, r.longest, r.wake = r.spent+took, max(r.longest, took), result.Wake
		r.record(written)
		due = !r.wake.IsZero() && !r.wake.After(r.now)
		if search := result.Jobs.Search; search != nil {
			r.spent += timed(func() { r.planner.Take(searcher.Run(r.tb.Context(), search, time.Duration(model.DefaultSearchTime))) })
			due = true
		}
	}
}

// settle goes on until the workers have nothing more to say.
func (r *rig) settle() {
	for r.cycle(); len(r.unanswered) > 0; r.cycle() {
		r.answer()
	}
}

// runUntil follows the planner's timers until something is done, or some time has passed.
func (r *rig) runUntil(done func() bool, most time.Duration) {
	last := r.now.Add(most)
	for r.settle(); !done() && !r.wake.IsZero() && !r.wake.After(last); r.settle() {
		r.now = r.wake
	}
}

// record enters one cycle's pages in the books. No worker may be over capacity, and no gang start in part.
func (r *rig) record(written []model.TaskPage) {
	first := len(r.started)
	for _, page := range written {
		for _, g := range page.Grants {
			if j := r.jobs[g.JobID]; len(j.pages) == 0 {
				r.started = append(r.started, j)
			}
			r.book(page.PageID, g, 1)
		}
	}
	for _, page := range written {
		for _, g := range r.pages[page.PageID].Grants {
			r.book(page.PageID, g, -1)
		}
		r.pages[page.PageID], r.unanswered[page.PageID] = page, true
	}
	for _, page := range written {
		if !r.hasRoom(page.Worker, nil) {
			r.tb.Fatalf("worker %s has %v", page.Worker, r.used[page.Worker])
		}
	}
	for _, j := range r.started[first:] {
		if j.Gang && j.granted() != j.Tasks() {
			r.tb.Fatalf("gang %s starts with %d of %d tasks", j.Name, j.granted(), j.Tasks())
		}
	}
}

func (r *rig) book(page model.PageID, g model.TaskGrant, times int) {
	r.used[page.Worker].Add(g.Resources, times)
	j := r.jobs[g.JobID]
	if j.pages[page] += times; j.pages[page] == 0 {
		delete(j.pages, page)
	}
}

func (r *rig) hasRoom(worker string, need model.Resources) bool {
	for name, amount := range r.capacity {
		if r.used[worker][name]+need[name] > amount {
			return false
		}
	}
	return true
}

// fill is the part in use of the resource that has most in use.
func (r *rig) fill() float64 {
	all := stake{}
	for _, used := range r.used {
		all.add(used, 1)
	}
	return all.dominantShare(stake{}.add(r.capacity, len(r.used)))
}
