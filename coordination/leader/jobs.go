package leader

import (
	"cmp"
	"context"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/searcher"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/jobs"
	"github.com/coordinator/coordinator/scheduling/place"
)

func (e *epoch) stageJobs(result jobs.Result) (pages int) {
	for id, spec := range e.state.TakeAcceptedJobs() {
		e.results.put(e.keys.Job(records.AcceptedJob, id), spec)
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
		e.results.set(e.keys.Job(records.JobStatus, id), status != nil, func() []byte {
			return records.Encode(&records.JobStatusRecord{JobStatus: *status})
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

// search runs beside the cycles, so that it delays nothing else. The planner asks for one at a time.
func (e *epoch) search(ctx context.Context, search *place.Search) {
	search.Limit.Time = cmp.Or(search.Limit.Time, model.DefaultSearchTime)
	most := cmp.Or(e.MaxSearch, DefaultMaxSearch)
	go func() { e.answers <- searcher.Run(ctx, search, most) }()
}

func (e *epoch) take(answer place.Answer) {
	e.Logger.Debug("searched for a placement", "steps", answer.Stats.Steps, "took", time.Duration(answer.Stats.Time))
	e.state.Planner.Take(answer)
}
