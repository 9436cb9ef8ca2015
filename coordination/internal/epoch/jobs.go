package epoch

import (
	"cmp"
	"context"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/jobs"
	"github.com/coordinator/coordinator/scheduling/place"
)

func (e *epoch) stageJobs(result jobs.Result) (pages int) {
	for _, err := range result.Refused {
		e.logger.Error("refusing to write an unsafe placement", "error", err)
	}
	for key, spec := range e.state.TakeAcceptedLimits() {
		e.results.set(key, len(spec) > 0, func() []byte { return spec })
	}
	for id, spec := range e.state.TakeAcceptedJobs() {
		e.results.putSoon(e.keys.Job(records.AcceptedJob, id), func() []byte { return spec })
	}
	for id, progress := range result.Progress {
		e.results.set(e.keys.Block(records.Progress, id), progress != nil, func() []byte {
			return records.Encode(&records.ProgressRecord{Progress: *progress})
		})
	}
	for id, peers := range result.Peers {
		e.results.set(e.keys.Block(records.Peers, id), peers != nil, func() []byte { return records.Encode(&records.PeersRecord{Peers: *peers}) })
	}
	for id, status := range result.Statuses {
		if status == nil {
			e.results.remove(e.keys.Job(records.AcceptedJob, id))
		}
		e.results.set(e.keys.Job(records.JobStatus, id), status != nil, encoding(status))
	}
	for id, status := range result.Updates {
		e.results.putSoon(e.keys.Job(records.JobStatus, id), encoding(status))
	}
	for queue, shortfalls := range result.Shortfalls {
		e.results.set(e.keys.Named(records.Shortfalls, queue), len(shortfalls) > 0, func() []byte {
			return records.Encode(&records.ShortfallsRecord{Shortfalls: shortfalls})
		})
	}
	for page := range result.Pages {
		e.results.set(e.keys.Page(records.TaskPage, page.PageID), len(page.Grants) > 0, func() []byte { return records.EncodeTaskPage(page) })
		pages++
	}
	for _, id := range result.Expired {
		key := e.keys.Job(records.JobSpec, id)
		e.results.expire(key, e.state.Modified(key))
	}
	return pages
}

func encoding(status *model.JobStatus) func() []byte {
	return func() []byte { return records.Encode(&records.JobStatusRecord{JobStatus: *status}) }
}

// search starts or stops one, as a cycle asks. It runs beside the cycles, so that it delays nothing else.
func (e *epoch) search(ctx context.Context, result jobs.Result) {
	if result.Moot {
		e.stopSearch()
	} else if search := result.Search; search != nil {
		ctx, stop := context.WithCancel(ctx)
		e.stopSearch, search.Limit.Time = stop, cmp.Or(search.Limit.Time, model.DefaultSearchTime)
		e.world.Search(ctx, search)
	}
}

func (e *epoch) take(answer place.Answer) {
	e.stopSearch()
	e.logger.Debug("searched for a placement", "steps", answer.Stats.Steps, "took", time.Duration(answer.Stats.Time))
	e.state.Planner.Take(answer)
}
