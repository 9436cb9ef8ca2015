package replay

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/swf"
	"github.com/coordinator/coordinator/scheduling"
)

// The resources that a log knows of.
const (
	cpu    = "cpu"
	memory = "memory"
)

// searchSteps stops a search at the same point on every machine, which a limit of time would not.
const searchSteps = 100_000

// A Workload is a cluster, and the jobs that come to it.
type Workload struct {
	// Cluster must have no jobs of its own.
	Cluster scheduling.Proposal
	// Jobs are in order of arrival.
	Jobs    []Job
	Skipped Skips
	// Reserving makes tasks slow to stop, and adds Reservations to the report. MadeReservable are the queues that were changed for it.
	Reserving      bool
	MadeReservable []string
}

// A Job is a gang whose tasks each need one cpu.
type Job struct {
	// Name must be the only one of its user's. Line is where the log has the job.
	Name        string
	Line        int
	User, Queue string
	Tasks       int
	// Memory is for each task.
	Memory           model.Amount
	Arrival, RunTime time.Duration
	// TimeLimit is zero if it has none.
	TimeLimit time.Duration
	// Ask is nil if it asks for no reservation.
	Ask *Ask
}

// Lasts is the job's run time, or its time limit if that cuts it short.
func (j *Job) Lasts() time.Duration { return min(j.RunTime, cmp.Or(j.TimeLimit, j.RunTime)) }

func (j *Job) id() model.JobID { return model.JobID{User: j.User, Name: j.Name} }

func (j *Job) size() model.Resources {
	size := model.Resources{cpu: model.Unit}
	if j.Memory > 0 {
		size[memory] = j.Memory
	}
	return size
}

func (j *Job) spec() model.Job {
	return model.Job{
		Name: j.Name, User: j.User, Queue: j.Queue, Gang: true, Search: model.SearchLimit{Steps: searchSteps},
		Groups: []model.Group{{Name: "tasks", Count: &j.Tasks, Resources: j.size(), TimeLimit: model.Duration(j.TimeLimit)}},
	}
}

// Options say how a log becomes a workload.
type Options struct {
	// Speed divides the time between arrivals. Zero means 1.
	Speed float64
	Routing
	// Reserve is nil for a replay without reservations.
	Reserve *Reserve
}

// FromLog makes a job of each record that says enough, and that its queue would take. The first arrives at time zero.
func FromLog(records []swf.Record, cluster scheduling.Proposal, options Options) (Workload, error) {
	router, err := newRouter(options.Routing, cluster, records)
	if err != nil {
		return Workload{}, err
	}
	var w Workload
	records = usable(records, &w.Skipped)
	hasMemory := slices.ContainsFunc(cluster.Workers, func(w model.Worker) bool { return w.Capacity[memory] > 0 })
	for i := range records {
		r := &records[i]
		arrival := (r.Submit - records[0].Submit) / cmp.Or(options.Speed, 1)
		if arrival > horizon.Seconds() {
			return Workload{}, errHorizon
		}
		j := Job{Name: strconv.Itoa(i), Line: r.Line, Tasks: int(processors(r)), Arrival: duration(arrival), RunTime: duration(r.RunTime)}
		if limit := duration(r.RequestedTime); limit > 0 && limit <= time.Duration(model.MaxDuration) {
			j.TimeLimit = limit
		}
		if hasMemory && r.RequestedMemory > 0 {
			j.Memory = model.Amount(math.Ceil(r.RequestedMemory*1024)) * model.Unit
		}
		j.Ask = options.Reserve.of(&j, i)
		j.User, j.Queue = router.route(r)
		if err := router.queues.Admit(&model.Job{User: j.User, Queue: j.Queue}, true); err != nil {
			w.Skipped.add(Refused, r.Line, err.Error())
		} else {
			w.Jobs = append(w.Jobs, j)
		}
	}
	w.Cluster = cluster
	w.Cluster.Queues = slices.Concat(cluster.Queues, router.made)
	w.Reserving, w.MadeReservable = options.Reserve != nil, makeReservable(&w.Cluster, w.Jobs)
	return w, nil
}

// usable returns the records that make a job, in order of arrival.
func usable(records []swf.Record, skipped *Skips) (kept []swf.Record) {
	summarised := map[int64]bool{}
	for _, r := range records {
		summarised[r.Number] = summarised[r.Number] || !r.IsPart()
	}
	for _, r := range records {
		switch {
		case r.IsPart() && summarised[r.Number]:
			skipped.add(Part, r.Line, "")
		case r.Submit == swf.Unknown:
			skipped.add(NoSubmitTime, r.Line, "")
		case duration(r.RunTime) <= 0:
			skipped.add(NoRunTime, r.Line, "")
		case processors(&r) <= 0:
			skipped.add(NoProcessors, r.Line, "")
		case processors(&r) > model.MaxTasksPerJob:
			skipped.add(TooLarge, r.Line, fmt.Sprintf("a job may have at most %d tasks", model.MaxTasksPerJob))
		default:
			kept = append(kept, r)
		}
	}
	slices.SortFunc(kept, func(x, y swf.Record) int {
		return cmp.Or(cmp.Compare(x.Submit, y.Submit), cmp.Compare(x.Number, y.Number), cmp.Compare(x.Line, y.Line))
	})
	return kept
}

func processors(r *swf.Record) int64 {
	if r.Processors > 0 {
		return r.Processors
	}
	return r.RequestedProcessors
}

func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds*1000)) * time.Millisecond
}
