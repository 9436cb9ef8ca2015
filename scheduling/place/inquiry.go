package place

import (
	"context"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/internal/search"
)

const (
	// maxHalt is how long jobs wait behind first searches.
	maxHalt = 250 * time.Millisecond
	// After a search that ends unknown, the next waits for a pause that doubles between these.
	minPause = time.Second
	maxPause = 5 * time.Minute
)

// A Search is a hard case, with all that is needed to work on it away from the cluster.
type Search struct {
	// Limit is the job's. Run keeps to its Steps, and leaves its Time to the context.
	Limit model.SearchLimit
	// Last says that no other job is queued for a search, or waits behind this one.
	Last bool

	job     *Job
	id      model.JobID
	problem *search.Problem
	groups  []*Group // by their positions in the problem
	nodes   []*node
}

// An Answer is what a Search found.
type Answer struct {
	// Stats lack their Time, which is for the caller to set.
	Stats model.SearchStats

	search *Search
	result search.Result
}

// Job names the job that is searched for.
func (s *Search) Job() model.JobID { return s.id }

// Run searches until it has an answer, reaches the limit on steps, or ctx ends. It may run on any goroutine.
func (s *Search) Run(ctx context.Context) Answer {
	result := search.Solve(ctx, s.problem, s.Limit.Steps)
	return Answer{Stats: model.SearchStats{Steps: result.Steps, Backtracks: result.Backtracks}, search: s, result: result}
}

// Take receives the answer to a search. The next Place checks it against the cluster as it then is.
func (c *Cluster) Take(a Answer) {
	if a.search == nil || a.search != c.search {
		return
	}
	c.search = nil
	if q := &a.search.job.inquiry; q.state == running {
		stats := a.Stats
		q.answer, q.stats = &a, &stats
		a.search.job.stir()
	}
}

// An inquiry is how the searches for one job stand.
type inquiry struct {
	state  inquiryState
	queued time.Time
	answer *Answer // that has yet to be looked at
	stats  *model.SearchStats

	ended   bool    // some search has, for the tasks that wait now
	verdict verdict // of the last, if it did not place them
	basis   *basis  // of the last to begin, or nil if something that matters has changed since
	pause   time.Duration
	next    time.Time // the earliest for another
}

type inquiryState int

const (
	unasked inquiryState = iota
	queued
	running
)

// forget makes the job's next search a first one, and any that is running of no account.
func (q *inquiry) forget() { *q = inquiry{stats: q.stats} }

// doubt is model.Unknown if the last search ended so.
func (q *inquiry) doubt() model.Cause {
	if q.verdict.cause == model.Unknown {
		return model.Unknown
	}
	return ""
}

// Searching reports whether a search for the job is running or queued.
func (j *Job) Searching() bool { return j.inquiry.state != unasked }

// conclude gives the job a verdict that needs no search.
func (j *Job) conclude(v verdict) {
	if j.verdict = v; j.inquiry.state == running {
		j.inquiry.basis = nil
	}
	j.inquiry.state = unasked
}

// covered reports whether the job's last search, ended or not, has had all the room that there is now.
// No task may be on trial.
func (j *Job) covered() bool {
	q := &j.inquiry
	if q.basis != nil && q.basis.outgrown(j.cluster) {
		q.basis = nil
	}
	return q.basis != nil
}

// seatAnswer looks at the answer to the job's search, if one has come, and reports whether that placed it.
func (j *Job) seatAnswer(now time.Time) bool {
	q := &j.inquiry
	a := q.answer
	if a == nil {
		return false
	}
	q.answer, q.state, q.ended, q.verdict = nil, unasked, true, verdict{}
	switch a.result.Verdict {
	case search.Placed:
		q.basis = nil
		return j.seatPlan(now, a.search.bundles(a.result.Spots))
	case search.Infeasible:
		q.verdict = verdict{cause: model.Infeasible, proof: a.result.Proof}
	default:
		q.pause = min(maxPause, max(minPause, time.Duration(a.Stats.Time), 2*q.pause))
		q.verdict, q.next = verdict{cause: model.Unknown}, now.Add(q.pause)
	}
	return false
}

// inquire queues a search for a job that only a search can decide.
func (j *Job) inquire(now time.Time) {
	q := &j.inquiry
	j.verdict = verdict{cause: q.doubt()}
	switch {
	case q.state != unasked:
	case now.Before(q.next):
		j.setWake(q.next)
	default:
		q.state, q.queued = queued, now
		j.cluster.inquirers = append(without(j.cluster.inquirers, j), j)
	}
}

// haltBehind ends the round at a job whose first search is still to be answered, for a short while.
func (r *round) haltBehind(j *Job) {
	if !j.Searching() || j.inquiry.ended {
		return
	}
	c := r.cluster
	since := moment.Earliest(c.heldSince, j.inquiry.queued)
	c.rouse(r.now)
	if until := since.Add(maxHalt); r.now.Before(until) && (len(r.borrowers) > 0 || c.Queues.Next() != nil) {
		r.Halted, r.Wake, c.heldSince, j.halting = true, moment.Earliest(r.Wake, until), since, true
		j.awaken()
	}
}

// handOutSearch starts one if none is running: a first search for the best job, or else the one queued the longest.
func (r *round) handOutSearch() {
	if s := r.cluster.search; s != nil {
		r.Moot = s.job.inquiry.state != running
		return
	}
	r.cluster.inquirers = slices.DeleteFunc(r.cluster.inquirers, func(j *Job) bool {
		if j.assess(); j.inquiry.state != queued {
			r.list(j)
		}
		return j.inquiry.state != queued
	})
	waiting := slices.DeleteFunc(slices.Clone(r.cluster.inquirers), func(j *Job) bool { return j.dirty || r.cluster.edition > j.tried })
	if len(waiting) == 0 {
		return
	}
	since := func(j *Job) (queued time.Time) {
		if j.inquiry.ended {
			return j.inquiry.queued
		}
		return queued
	}
	j := slices.MinFunc(waiting, func(a, b *Job) int { return since(a).Compare(since(b)) })
	r.list(j)
	r.Search = newSearch(j)
	j.inquiry.state, j.inquiry.basis = running, newBasis(j, r.Search.nodes)
	r.Search.Last = len(waiting) == 1 && !r.Halted
	r.cluster.search = r.Search
}
