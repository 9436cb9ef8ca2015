package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
	"github.com/coordinator/coordinator/scheduling"
)

// A WorkerExplanation is a worker, with what it has of each set and job, what keeps more from it, and what it holds up.
type WorkerExplanation struct {
	Worker Worker `json:"worker"`
	model.WorkerExplanation
}

// ExplainWorker is Explain for a worker, which may have gone if it is awaited or restricted. It reads no other worker's grants.
func (c *Client) ExplainWorker(ctx context.Context, name string) (none WorkerExplanation, _ error) {
	roster := c.Roster(name)
	own, err := c.read(ctx, slices.Concat(roster.reads, c.allOf(records.Candidate, records.ReservationSpec, records.ReservationStatus))...)
	if err != nil {
		return none, err
	}
	workers, err := roster.build(own)
	if err != nil || len(workers) == 0 {
		return none, cmp.Or(err, notFound("worker", name))
	}
	found, err := c.readMore(ctx, own, c.namedOnPages(own))
	if err != nil {
		return none, err
	}
	return answer(c, found, func(p *scheduling.Planner, _ []mirror.Record) (WorkerExplanation, error) {
		e := WorkerExplanation{Worker: workers[0], WorkerExplanation: p.ExplainWorker(name, time.Now())}
		if e.Worker.Draining && !e.Worker.Gone {
			if drain, err := c.drainProgress(ctx, name); err == nil && drain.Reason != "" { // it may have been undrained since
				e.Findings = waitingFirst(e.Findings, "its drain waits: "+drain.Reason)
			}
		}
		e.Findings, e.Events = append(obstacles(c.isLed(own), ""), e.Findings...), c.lately(ctx, model.KindWorker.Named(name))
		return e, nil
	})
}

// namedOnPages reads the jobs that some pages of grants name, and the workers that their replicas are moving to.
func (c *Client) namedOnPages(found []mirror.Record) (reads []clientv3.Op) {
	jobs, successors := map[model.JobID]bool{}, map[string]bool{}
	for _, r := range found {
		// A damaged page names nothing.
		if key := c.keys.Parse(r.Key); key.Kind == records.TaskPage {
			page, _ := records.DecodeTaskPage(key, r.Value)
			for _, g := range page.Grants {
				jobs[g.JobID] = true
			}
		} else if key.Kind == records.GrantPage {
			page, _ := records.DecodePage(key, r.Value)
			for _, g := range page.Grants {
				successors[g.MovingTo] = g.MovingTo != "" && g.MovingTo != key.Name
			}
		}
	}
	for id := range jobs {
		for _, kind := range []records.Kind{records.JobSpec, records.AcceptedJob, records.JobStatus} {
			reads = append(reads, clientv3.OpGet(c.keys.Job(kind, id)))
		}
		reads = append(reads, folder(c.keys.Blocks(records.Progress, id)))
	}
	for name, other := range successors {
		if other {
			reads = append(reads, clientv3.OpGet(c.keys.Named(records.Registration, name)))
		}
	}
	return reads
}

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
	sets, fleet := c.partitionSets(found), c.fleetIn(found)
	e.Sets = slices.DeleteFunc(slices.Clone(sets), func(s PartitionSet) bool { return s.Error != "" || s.PoolName() != name })
	e.Pool, e.Census = Pool{Pool: model.Pool{Name: name}, Capacity: model.Resources{}}, reservation.Census(&model.Stage{Pools: []string{name}}, fleet)
	members := slices.DeleteFunc(fleet, func(w model.Worker) bool { return w.PoolName() != name })
	if declared := c.pools([]mirror.Record{recordAt(found, c.keys.Named(records.PoolSpec, name))}); len(declared) > 0 {
		e.Pool = declared[0]
	} else if len(members)+len(e.Sets)+len(e.Waiting.Oldest) == 0 {
		return PoolExplanation{}, notFound("pool", name)
	}
	c.addUp(&e, members, sets, found)
	e.Events = c.lately(ctx, model.KindPool.Named(name))
	if e.Findings = obstacles(c.isLed(found), e.Error); len(members) == 0 {
		e.Findings = append(e.Findings, model.Finding{Kind: model.FindingWaiting, Reason: fmt.Sprintf("it has no worker; start one with --pool %s", name)})
	}
	return e, nil
}

// addUp enters what a pool's workers have and hold.
func (c *Client) addUp(e *PoolExplanation, members []model.Worker, sets []PartitionSet, found []mirror.Record) {
	stored, held := index(found), map[string]*holdings{}
	for _, w := range members {
		e.Capacity.Add(w.Capacity, 1)
		held[w.Name] = newHoldings(stored[c.keys.Named(records.Registration, w.Name)])
	}
	for _, r := range found {
		if key := c.keys.Parse(r.Key); held[key.Name] != nil {
			_ = held[key.Name].add(key, r.Value) // the leader writes a damaged page again
		}
	}
	e.Workers, e.Used = len(members), model.Resources{}
	replicas := map[string]int{}
	for _, h := range held {
		e.Replicas, e.Tasks = e.Replicas+h.replicas, e.Tasks+h.tasks
		e.Used.Add(h.used, 1)
		for set, n := range h.sets {
			replicas[set] += n
		}
	}
	for _, set := range sets {
		if n := replicas[set.Name]; n > 0 {
			e.Used.Add(set.Resources, n)
		}
	}
}

// fleetIn lists the live workers among some records, with what operators have said of them.
func (c *Client) fleetIn(found []mirror.Record) (fleet []model.Worker) {
	stored := index(found)
	for _, r := range found {
		if key := c.keys.Parse(r.Key); key.Kind == records.Registration {
			if w, err := records.DecodeWorker(key, r.Value); err == nil {
				fleet = append(fleet, w.Under(restrictionIn(stored[c.keys.Named(records.Restriction, key.Name)])))
			}
		}
	}
	return fleet
}
