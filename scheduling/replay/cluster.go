package replay

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// epoch is the planner's time when virtual time is zero.
var epoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

const (
	never = time.Duration(math.MaxInt64)
	// maxCycles is for one instant.
	maxCycles = 100_000
)

// A cluster is a planner, and workers that do what it says.
type cluster struct {
	planner   *scheduling.Planner
	now, wake time.Duration
	revision  model.Incarnation
	jobs      map[model.JobID]*job // that have arrived, and not ended
	running   int                  // jobs
	fault     error
	replicas  map[model.PageID][]model.Holding
	unjudged  map[model.ReservationID]*Outcome
	taskWorkers
	stoppers
}

// A job is in the planner.
type job struct {
	*Outcome
	status       *model.JobStatus
	running      int // tasks
	waitingSince time.Duration
	newest       *batch
}

// newCluster returns one whose partition sets have taken their room.
func newCluster(ctx context.Context, layout scheduling.Proposal) (*cluster, error) {
	c := &cluster{
		planner: scheduling.New(), jobs: map[model.JobID]*job{}, replicas: map[model.PageID][]model.Holding{},
		unjudged: map[model.ReservationID]*Outcome{}, taskWorkers: taskWorkers{pages: map[model.PageID]*page{}},
	}
	c.planner.Suppose(layout)
	return c, c.settle(ctx)
}

// room measures the workers that the jobs of a log may use.
func (c *cluster) room(layout scheduling.Proposal) (workers int, forJobs, forReplicas float64) {
	sizes, taken := map[string]model.Amount{}, map[string]model.Amount{}
	for _, set := range layout.Sets {
		sizes[set.Name] = set.Resources[cpu]
	}
	for id, holdings := range c.replicas {
		for _, h := range holdings {
			taken[id.Worker] += sizes[h.Set]
		}
	}
	var free, used model.Total
	for _, w := range layout.Workers {
		lent := slices.ContainsFunc(layout.Pools, func(pool model.Pool) bool { return pool.Name == w.PoolName() && pool.Lend })
		if (lent || w.PoolName() == model.DefaultPool) && w.TakesTasks() {
			workers++
			free.Add(w.WithDefaults().Capacity[cpu]-taken[w.Name], 1)
			used.Add(taken[w.Name], 1)
		}
	}
	return workers, free.Float(), used.Float()
}

func (c *cluster) submit(o *Outcome) *job {
	j := &job{Outcome: o, status: &model.JobStatus{}, waitingSince: c.now}
	c.revision++
	c.jobs[o.id()] = j
	spec := &model.Submission{Job: o.spec()}
	if o.Accepted {
		spec.Reservation = o.reservationID().Name
	}
	c.planner.PutJob(spec, c.revision)
	return j
}

// remove deletes a job with its reservation, and reports whether it had one.
func (c *cluster) remove(id model.JobID) (unbooked bool) {
	j := c.jobs[id]
	delete(c.jobs, id)
	if c.planner.RemoveJob(id); j.Accepted {
		c.planner.RemoveReservation(j.reservationID())
	}
	return j.Accepted
}

// settle runs cycles until there is nothing more to do at this instant.
func (c *cluster) settle(ctx context.Context) error {
	for range maxCycles {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if more, err := c.cycle(ctx); err != nil {
			return fmt.Errorf("the planner failed %v into the replay: %w", c.now, err)
		} else if !more {
			return nil
		}
	}
	return fmt.Errorf("the planner did not settle %v into the replay", c.now)
}

// cycle reports whether the planner has been told anything since, or wants another at once.
func (c *cluster) cycle(ctx context.Context) (more bool, err error) {
	result, err := c.planner.Cycle(epoch.Add(c.now))
	if err != nil || len(result.Jobs.Refused) > 0 {
		return false, errors.Join(err, errors.Join(result.Jobs.Refused...))
	}
	// Pages have to be read before the planner is next called.
	var reports []model.Report
	for p := range result.Pages {
		reports = append(reports, c.holdReplicas(p))
	}
	for p := range result.Jobs.Pages {
		c.follow(p)
	}

	for _, report := range reports {
		c.planner.Observe(report)
	}
	more = c.reportTasks() || len(reports) > 0
	var ended []model.JobID
	maps.Copy(result.Jobs.Statuses, result.Jobs.Updates)
	for id, status := range result.Jobs.Statuses {
		if j := c.jobs[id]; j != nil && status != nil {
			if j.status = status; status.State.Ended() {
				ended = append(ended, id)
			}
		}
	}
	slices.SortFunc(ended, model.JobID.Compare)
	for _, id := range ended {
		more = c.remove(id) || more
	}
	c.noteVerdicts(result.Reservations.Statuses)
	if search := result.Jobs.Search; search != nil {
		c.planner.Take(search.Run(ctx))
		more = true
	}
	if c.wake = never; !result.Wake.IsZero() {
		c.wake = result.Wake.Sub(epoch)
	}
	return more || c.wake <= c.now, nil
}

// holdReplicas has every replica of a page ready in its role.
func (c *cluster) holdReplicas(p model.Page) model.Report {
	report := model.Report{PageID: p.PageID, Incarnation: p.Incarnation, Seen: p.Token}
	for _, g := range p.Grants {
		if g.Withdrawn == 0 {
			report.Holdings = append(report.Holdings, model.Holding{Terms: g.Terms, Partition: g.Partition, State: model.Ready, FollowsRoles: true})
		}
	}
	c.replicas[p.PageID] = report.Holdings
	return report
}
