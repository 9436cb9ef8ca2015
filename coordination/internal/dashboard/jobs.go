package dashboard

import (
	"slices"
	"strings"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/internal/census"
	"github.com/coordinator/coordinator/model"
)

// jobStates are in the order in which jobs are listed.
var jobStates = []string{"waiting", "partial", "running", "stopping", "failed", "succeeded", "cancelled"}

// stateOf is "partial" for a job that runs, but has tasks without a place.
func stateOf(j *admin.Job) string {
	if j.Status.State == model.JobRunning && j.Status.Cause != "" {
		return "partial"
	}
	return string(j.Status.State)
}

func progress(c model.TaskCounts) (bar stack) {
	bar.add("succeeded", ratio(c.Succeeded, c.Tasks))
	bar.add("failed", ratio(c.Failed, c.Tasks))
	bar.add("running", ratio(c.Running+c.Starting+c.Stopping, c.Tasks))
	bar.add("waiting", ratio(c.Waiting+c.Retrying, c.Tasks))
	return bar
}

// byState lists those that have not ended oldest first, and then the others newest first.
func byState(oldestFirst []*admin.Job) (jobs []*admin.Job, counts map[string]int) {
	groups, counts := make([][]*admin.Job, len(jobStates)), map[string]int{}
	for _, j := range oldestFirst {
		at := max(0, slices.Index(jobStates, stateOf(j)))
		groups[at] = append(groups[at], j)
	}
	for i, state := range jobStates {
		if counts[state] = len(groups[i]); model.JobState(state).Ended() {
			slices.Reverse(groups[i])
		}
	}
	return slices.Concat(groups...), counts
}

type jobList struct {
	At     address
	States []choice
	Rows   sheet[*admin.Job]
}

func listJobs(at address, oldestFirst []*admin.Job) jobList {
	if matches := at.matcher(); at.Get("q") != "" {
		oldestFirst = where(oldestFirst, func(j *admin.Job) bool { return matches(j.ID().String(), j.RunsIn()) })
	}
	jobs, counts := byState(oldestFirst)
	if state := at.Get("state"); state != "" {
		jobs = where(jobs, func(j *admin.Job) bool { return stateOf(j) == state })
	}
	return jobList{At: at, States: at.filters("state", jobStates, counts), Rows: paginate(at, "page", rowsPerPage, jobs)}
}

func jobsPage(v *view, at address) (page, error) {
	return page{Title: "Jobs", template: "jobs", Section: "jobs", data: listJobs(at, v.Jobs.All())}, nil
}

type jobDetail struct {
	*admin.Job
	GroupRows sheet[group]
	TaskRows  sheet[*census.Task]
	Why       *answer[model.JobExplanation]
}

// A group has no Status if it is beyond those that the job's lists.
type group struct {
	*model.Group
	Status *model.GroupStatus
}

func ownedID(at address) model.JobID {
	user, name, _ := strings.Cut(at.Get("name"), "/")
	return model.JobID{User: user, Name: name}
}

func jobPage(v *view, at address) (page, error) {
	p, j := page{Title: at.Get("name"), template: "job", Section: "jobs", About: ownedID(at).Ref()}, v.Jobs.Get(ownedID(at))
	if j == nil {
		return p, missing("job", at.Get("name"))
	}
	groups := make([]group, len(j.Groups))
	for i := range groups {
		groups[i].Group = &j.Groups[i]
		if at := slices.IndexFunc(j.Status.Groups, func(s model.GroupStatus) bool { return s.Name == j.Groups[i].Name }); at >= 0 {
			groups[i].Status = &j.Status.Groups[at]
		}
	}
	detail := jobDetail{Job: j, GroupRows: paginate(at, "groups", rowsPerPage, groups), TaskRows: paginate(at, "page", rowsPerPage, v.TasksOf(j.ID()))}
	if s := j.Status; !s.State.Ended() && (s.Reason != "" || s.Waiting+s.Retrying > 0) {
		detail.Why = new(v.explainJob(j.ID()))
	}
	p.data = detail
	return p, nil
}
