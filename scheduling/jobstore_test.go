package scheduling_test

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
	"github.com/coordinator/coordinator/scheduling/jobs"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A jobStore is what etcd would hold of jobs.
type jobStore struct {
	jobs        map[model.JobID]storedJob
	shortfalls  map[string][]model.Shortfall
	owners      map[string]string
	preempted   int // tasks
	progress    map[model.BlockID]model.Progress
	peers       map[model.BlockID]model.Peers
	jobStatuses map[model.JobID]model.JobStatus
	taskPages   map[model.PageID]model.TaskPage
	taskReports map[model.PageID]model.TaskReport
	// updates have yet to be written.
	updates       map[model.JobID]*model.JobStatus
	defersUpdates bool
	queued        bool // random jobs name queues
	// search is the one that the leader has been asked to run.
	search *place.Search
	// staleJobResults deletes what a new leader does not write again.
	staleJobResults func(jobs.Result)
}

type storedJob struct {
	spec    model.Submission
	created model.Incarnation
}

func newJobStore() jobStore {
	return jobStore{
		updates: map[model.JobID]*model.JobStatus{}, owners: map[string]string{}, shortfalls: map[string][]model.Shortfall{},
		jobs: map[model.JobID]storedJob{}, progress: map[model.BlockID]model.Progress{}, peers: map[model.BlockID]model.Peers{},
		jobStatuses: map[model.JobID]model.JobStatus{}, taskPages: map[model.PageID]model.TaskPage{}, taskReports: map[model.PageID]model.TaskReport{},
	}
}

// jobID finds a job by its name alone.
func (c *cluster) jobID(name string) model.JobID {
	return model.JobID{User: cmp.Or(c.owners[name], "ana"), Name: name}
}

func (c *cluster) submit(job model.Job) {
	job.User = cmp.Or(job.User, "ana")
	c.owners[job.Name] = job.User
	if err := job.Validate(); err != nil {
		panic(err)
	}
	c.editJob(job.Name, func(s *model.Submission) { s.Job = job })
}

func (c *cluster) editJob(name string, edit func(*model.Submission)) {
	c.revision++
	stored := c.jobs[c.jobID(name)]
	edit(&stored.spec)
	stored.created = cmp.Or(stored.created, c.revision)
	c.jobs[c.jobID(name)] = stored
	c.planner.PutJob(&stored.spec, stored.created)
}

func (c *cluster) cancel(name string) {
	c.editJob(name, func(s *model.Submission) { s.Cancelled = true })
}

func (c *cluster) rerun(name string) {
	c.editJob(name, func(s *model.Submission) { s.Cancelled, s.Rerun = false, c.revision })
}

func (c *cluster) deleteJob(name string) {
	delete(c.jobs, c.jobID(name))
	c.planner.RemoveJob(c.jobID(name))
}

func (c *cluster) job(name string) model.JobStatus { return c.jobStatuses[c.jobID(name)] }

func (c *cluster) answerSearch() {
	if c.search != nil {
		c.planner.Take(c.searcher(c.search))
		c.search = nil
	}
}

func (c *cluster) searcher(search *place.Search) place.Answer { return search.Run(c.t.Context()) }

func sortedKeys[K model.JobID | model.ReservationID | model.BlockID | model.PageID, V any](m map[K]V) []K {
	return slices.SortedFunc(maps.Keys(m), func(x, y K) int { return cmp.Compare(fmt.Sprint(x), fmt.Sprint(y)) })
}

// write stores, or deletes, those of some results that land. It reports whether all did.
func write[K model.JobID | model.ReservationID | model.BlockID, V any](c *cluster, stored map[K]V, results map[K]*V, deleting bool, lands func() bool) (whole bool) {
	whole = true
	for _, key := range sortedKeys(results) {
		switch old, exists := stored[key]; {
		case deleting != (results[key] == nil), deleting && !exists, !deleting && exists && reflect.DeepEqual(old, *results[key]):
		case !lands():
			whole = false
		case deleting:
			delete(stored, key)
		default:
			stored[key] = *results[key]
			c.jobWrites++
		}
	}
	return whole
}

// storeJobs writes in the leader's stages, with the replicas' pages among them, and stops after one that does not land whole.
func (c *cluster) storeJobs(result jobs.Result, lands func() bool, storePages func() bool) (whole bool) {
	if result.Search != nil {
		c.search = result.Search
	}
	for _, d := range result.Decisions {
		if d.Action == model.ActionTasksPreempted {
			c.preempted += d.Count
		}
	}
	if c.staleJobResults != nil {
		clear(c.shortfalls)
		c.staleJobResults(result)
		c.staleJobResults = nil
	}
	maps.Copy(c.shortfalls, result.Shortfalls)
	maps.DeleteFunc(c.shortfalls, func(_ string, shortfalls []model.Shortfall) bool { return len(shortfalls) == 0 })
	maps.Copy(c.updates, result.Updates)
	maps.DeleteFunc(c.updates, func(id model.JobID, _ *model.JobStatus) bool {
		_, newer := result.Statuses[id]
		return newer
	})
	if !c.defersUpdates || result.Settled {
		maps.Copy(result.Statuses, c.updates)
		clear(c.updates)
	}
	blocks := func(deleting bool) bool {
		progress := write(c, c.progress, result.Progress, deleting, lands)
		return write(c, c.peers, result.Peers, deleting, lands) && progress
	}
	if !blocks(false) || !write(c, c.jobStatuses, result.Statuses, false, lands) {
		return false
	}
	whole = storePages()
	for page := range result.Pages {
		if !lands() {
			whole = false
			continue
		}
		page.Grants = slices.Clone(page.Grants)
		c.token, c.writes = c.result.Token, c.writes+1
		if c.taskPages[page.PageID] = page; len(page.Grants) == 0 {
			delete(c.taskPages, page.PageID)
		}
	}
	if !whole {
		return false
	}
	for _, id := range result.Expired {
		c.deleteJob(id.Name)
	}
	for _, id := range result.Recurring {
		c.rerun(id.Name)
	}
	whole = blocks(true)
	return write(c, c.jobStatuses, result.Statuses, true, lands) && whole
}

func (c *cluster) takeOverJobs(takeover *scheduling.Takeover) {
	for _, id := range sortedKeys(c.jobStatuses) {
		takeover.Jobs.Status(id, c.jobStatuses[id])
	}
	for queue, shortfalls := range c.shortfalls {
		takeover.Jobs.Shortfalls(queue, shortfalls)
	}
	var staleProgress, stalePeers []model.BlockID
	for _, id := range sortedKeys(c.progress) {
		if !takeover.Jobs.Progress(id, c.progress[id]) {
			staleProgress = append(staleProgress, id)
		}
	}
	for _, id := range sortedKeys(c.peers) {
		if !takeover.Jobs.Peers(id, model.Peers{Run: c.peers[id].Run, Addresses: slices.Clone(c.peers[id].Addresses)}) {
			stalePeers = append(stalePeers, id)
		}
	}
	for _, id := range sortedKeys(c.taskPages) {
		takeover.Jobs.Page(c.taskPages[id])
	}
	for _, id := range sortedKeys(c.taskReports) {
		c.planner.ObserveTasks(c.taskReports[id])
	}
	c.updates = map[model.JobID]*model.JobStatus{}
	c.search, c.staleJobResults = nil, func(first jobs.Result) {
		for id := range c.jobStatuses {
			if first.Updates[id] == nil {
				first.Statuses[id] = cmp.Or(first.Statuses[id])
			}
		}
		for _, id := range staleProgress {
			first.Progress[id] = cmp.Or(first.Progress[id])
		}
		for _, id := range stalePeers {
			first.Peers[id] = cmp.Or(first.Peers[id])
		}
	}
}
