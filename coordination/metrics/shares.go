package metrics

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/coordinator/coordinator/internal/series"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

const (
	// So many queues have series, those nearest the root first, and so many of their resources in all.
	maxQueues = 100
	maxShares = 500
	// A scrape waits this long for the leader to pause, and then gives the last figures.
	sharesPatience = 200 * time.Millisecond
	// After the planner has been read, it is left alone for so many times as long as that took.
	sharesRest = 100
)

var (
	queueJobs    = family.Gauge("queue_jobs", "Jobs in a queue and beneath it that have not ended.", "queue", "state")
	queueShare   = family.Gauge("queue_fair_share", "What a queue is due, in the resource's own unit.", "queue", "pool", "resource")
	queueUsed    = family.Gauge("queue_used", "What its tasks use.", "queue", "pool", "resource")
	queueDemand  = family.Gauge("queue_demand", "What its tasks use, and what those that wait need.", "queue", "pool", "resource")
	queueOmitted = family.Gauge("omitted_queues", "Queues that lack some or all of their series, since there are too many.")
)

// shares are in no record, so they are read from the leader's planner while the leader waits for something else.
type shares struct {
	// loan holds a token while the planner is free. Whoever lacks it must not touch planner or outdated.
	loan     chan struct{}
	planner  *scheduling.Planner
	outdated bool

	mu      sync.Mutex // for scrapes
	queues  []model.QueueStatus
	omitted int
	rested  time.Time
}

func newShares() *shares { return &shares{loan: make(chan struct{}, 1)} }

func (s *shares) lendDuring(wait func()) {
	s.loan <- struct{}{}
	defer func() { <-s.loan }()
	wait()
}

func (s *shares) refresh() {
	if time.Now().Before(s.rested) {
		return
	}
	select {
	case <-s.loan:
		defer func() { s.loan <- struct{}{} }()
	case <-time.After(sharesPatience):
		return
	}
	if began := time.Now(); s.outdated {
		s.queues, s.omitted = s.planner.TopQueues(maxQueues)
		s.outdated, s.rested = false, time.Now().Add(sharesRest*time.Since(began))
	}
}

func (s *shares) collect(out series.Out) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
	room, omitted := maxShares, s.omitted
	for _, q := range s.queues {
		out.Count(queueJobs, q.RunningJobs, q.Name, string(model.JobRunning))
		out.Count(queueJobs, q.WaitingJobs, q.Name, string(model.JobWaiting))
		room -= collectShare(out, q.Name, model.DefaultPool, q.Share, room)
		for _, pool := range slices.Sorted(maps.Keys(q.Pools)) {
			room -= collectShare(out, q.Name, pool, q.Pools[pool], room)
		}
		if room < 0 {
			omitted++
		}
	}
	out.Count(queueOmitted, omitted)
}

// collectShare gives as many resources as there is room for, and returns how many there are.
func collectShare(out series.Out, queue, pool string, share model.Share, room int) int {
	resources := slices.Sorted(maps.Keys(share.Demand))
	for _, resource := range resources[:max(0, min(room, len(resources)))] {
		out.Value(queueShare, share.FairShare[resource].Float(), queue, pool, resource)
		out.Value(queueUsed, share.Used[resource].Float(), queue, pool, resource)
		out.Value(queueDemand, share.Demand[resource].Float(), queue, pool, resource)
	}
	return len(resources)
}
