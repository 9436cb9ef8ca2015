package dashboard

import (
	"cmp"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/internal/census"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

type overview struct {
	admin.Status
	Tone     tone
	Verdict  string
	Concerns sheet[concern]
	Storage  *admin.Storage

	Live, Unusual, Wanted    int
	RunningJobs, WaitingJobs int

	Fleet     fleet
	Sets      few[setMap]
	Queues    queueTree
	JobRows   few[*admin.Job]
	Timelines few[timeline]
	Recent    []*model.Event
}

func overviewPage(v *view, at address) (page, error) {
	const mostConcerns, mostWorkers, mostZones, mostSets, mostCells, mostMoves, mostQueues, mostJobs, lanes = 5, 48, 6, 4, 128, 3, 9, 6, 4
	status, err := v.clusterStatus()
	timelines, unread := v.busiest(at, 1, lanes)
	if err = cmp.Or(err, unread); err != nil {
		return page{}, err
	}
	workers, concerns := v.Workers.All(), v.concerns(&status)
	o := overview{
		Status: status, Concerns: paginate(at, "page", mostConcerns, concerns), Storage: v.storage(), Timelines: timelines, Recent: v.recent(model.Ref{}, mostRecent),
		Fleet: scaleOf(workers).fleet(workers, zoneLabel, mostWorkers, mostZones), Queues: v.treeOf(at, model.RootQueue, mostQueues),
	}
	o.judge(concerns)
	o.countWorkers(workers)
	for _, s := range worstFirst(v.Sets.All()) {
		if s.Status != nil {
			o.Wanted += s.Status.Replicas
		}
		if o.Sets.admits(mostSets) {
			o.Sets.Items = append(o.Sets.Items, mapOf(s, 0, len(s.InOrder), mostCells, mostMoves))
		}
	}
	jobs, states := byState(v.Jobs.All())
	for _, j := range jobs {
		if !j.Status.State.Ended() {
			o.Tasks.Add(j.Status.TaskCounts)
		}
	}
	o.JobRows, o.RunningJobs, o.WaitingJobs = firstOf(mostJobs, jobs), states["running"]+states["partial"], states["waiting"]
	return page{Title: o.Verdict, template: "overview", Section: "./", data: o}, nil
}

func (o *overview) judge(concerns []concern) {
	switch {
	case o.Leader == "":
		o.Tone, o.Verdict = bad, "No leader"
	case len(concerns) == 1:
		o.Tone, o.Verdict = concerns[0].Tone, "1 thing needs attention"
	case len(concerns) > 1:
		o.Tone, o.Verdict = concerns[0].Tone, words.Number(len(concerns))+" things need attention"
	case !o.Settled:
		o.Tone, o.Verdict = busy, "Healthy, and settling"
	default:
		o.Tone, o.Verdict = good, "Healthy"
	}
}

func (o *overview) countWorkers(workers []*census.Worker) {
	for _, w := range workers {
		if !w.Gone {
			o.Live++
		}
		if workerIs(w) != "live" {
			o.Unusual++
		}
	}
}
