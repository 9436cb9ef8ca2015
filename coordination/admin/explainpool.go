package admin

import (
	"context"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
)

// A PoolExplanation says what a pool's workers have and take, and what waits for it.
type PoolExplanation struct {
	Pool
	Replicas int `json:"replicas"`
	Tasks    int `json:"tasks"`
	// Used is what those take of its capacity.
	Used model.Resources `json:"used,omitempty"`
	// Census is of the whole fleet, for a task that asks for nothing but the pool.
	Census model.Census `json:"census"`
	// Sets are those that are in it, and Waiting is of the jobs that have a group which asks for it.
	Sets     []PartitionSet  `json:"sets"`
	Waiting  WaitingJobs     `json:"waiting"`
	Findings []model.Finding `json:"findings"`
	// Events are the last few in the history that name it, oldest first.
	Events []model.Event `json:"events"`
}

// ExplainPool is Explain for a pool that is declared, has a worker, or is asked for.
func (c *Client) ExplainPool(ctx context.Context, name string) (e PoolExplanation, _ error) {
	reads := slices.Concat(c.Pools(name).reads, c.PartitionSets("").reads, c.Jobs().reads, c.allOf(records.Candidate, records.Restriction, records.GrantPage))
	found, err := c.read(ctx, reads...)
	if err != nil {
		return e, err
	}
	jobs, err := c.jobs(found)
	if err != nil {
		return e, err
	}
	e.Waiting = waitingAmong(jobs, func(j *Job) bool {
		return slices.ContainsFunc(j.Groups, func(g model.Group) bool { return slices.Contains(g.PoolNames(), name) })
	})
	fleet := c.fleetIn(found)
	e.Sets = slices.DeleteFunc(c.partitionSets(found), func(s PartitionSet) bool { return s.Error != "" || s.PoolName() != name })
	e.Pool, e.Census = Pool{Pool: model.Pool{Name: name}, Capacity: model.Resources{}}, reservation.Census(&model.Stage{Pools: []string{name}}, fleet)
	members := slices.DeleteFunc(fleet, func(w model.Worker) bool { return w.PoolName() != name })
	if declared := c.pools([]mirror.Record{recordAt(found, c.keys.Named(records.PoolSpec, name))}); len(declared) > 0 {
		e.Pool = declared[0]
	} else if len(members)+len(e.Sets)+len(e.Waiting.Oldest) == 0 {
		return PoolExplanation{}, notFound("pool", name)
	}
	c.addUp(&e, members, found)
	e.Events = c.lately(ctx, model.KindPool.Named(name))
	if e.Findings = obstacles(c.isLed(found), e.Error); len(members) == 0 {
		e.Findings = append(e.Findings, model.Finding{Kind: model.FindingWaiting, Reason: fmt.Sprintf("it has no worker; start one with --pool %s", name)})
	}
	return e, nil
}

// addUp enters what a pool's workers have and hold.
func (c *Client) addUp(e *PoolExplanation, members []model.Worker, found []mirror.Record) {
	held, sizes := c.holdingsIn(found, records.GrantPage, records.TaskPage), c.sizesIn(found)
	e.Workers, e.Used = len(members), model.Resources{}
	for _, w := range members {
		h := held[w.Name]
		e.Replicas, e.Tasks = e.Replicas+h.replicas, e.Tasks+h.tasks
		e.Capacity.Add(w.Capacity, 1)
		e.Used.Add(h.taken(sizes), 1)
	}
}
