package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

// Specs are objects to be applied together. They are written in the order of these fields.
type Specs struct {
	Pools []model.Pool
	// Queues that are closed stay so, unless Opened names them.
	Queues []model.Queue
	Opened []string
	Users  []model.User
	Sets   []model.PartitionSet
	// Jobs are oldest first.
	Jobs []model.Job
}

// Kinds are those of the documents that can be applied.
func Kinds() []manifest.Kind {
	return []manifest.Kind{manifest.Pool, manifest.Queue, manifest.User, manifest.PartitionSet, manifest.Job}
}

// SpecsOf takes those from a manifest.
func SpecsOf(m *manifest.Manifest) Specs {
	return Specs{Pools: m.Pools, Queues: m.Queues, Opened: m.Opened, Users: m.Users, Sets: m.PartitionSets, Jobs: m.Jobs}
}

// Applied has the outcome for each of some Specs.
type Applied struct {
	Pools, Users, Sets []Outcome
	Queues             []QueueOutcome
	Jobs               []JobOutcome
}

// Apply creates or replaces objects. It checks them all before it writes any. Up to 120 objects and 512 KiB
// are one transaction; if a larger Apply fails part of the way, it returns the outcomes so far, and can be run again.
//
// A job that exists keeps its age and its run, so one that has ended or been cancelled does not start again.
// One that its queue refuses is an *InvalidError, which holds a *model.FieldError. A job that is unchanged is never refused.
func (c *Client) Apply(ctx context.Context, objects Specs) (applied Applied, err error) {
	runs := make([]model.Incarnation, len(objects.Jobs))
	queues := objects.queueChanges()
	specs, err := c.encode(objects, queues, runs)
	if err != nil {
		return applied, err
	}
	outcomes, err := c.store(ctx, specs)
	take := func(n int) (taken []Outcome) {
		n = min(n, len(outcomes))
		taken, outcomes = append(taken, outcomes[:n]...), outcomes[n:]
		return taken
	}
	applied.Pools = take(len(objects.Pools))
	for i, outcome := range take(len(queues)) {
		applied.Queues = append(applied.Queues, queues[i].outcome(outcome))
	}
	applied.Users = take(len(objects.Users))
	applied.Sets = take(len(objects.Sets))
	for _, outcome := range outcomes {
		applied.Jobs = append(applied.Jobs, JobOutcome{Outcome: outcome})
	}
	if err == nil {
		err = c.noteEnded(ctx, objects.Jobs, runs, applied.Jobs)
	}
	return applied, failed(err, "apply")
}

// ApplySets is Apply for sets alone.
func (c *Client) ApplySets(ctx context.Context, sets ...model.PartitionSet) ([]Outcome, error) {
	applied, err := c.Apply(ctx, Specs{Sets: sets})
	return applied.Sets, err
}

// Submit is Apply for jobs alone. Up to 120 new ones take one round trip to etcd.
func (c *Client) Submit(ctx context.Context, jobs ...model.Job) ([]JobOutcome, error) {
	applied, err := c.Apply(ctx, Specs{Jobs: jobs})
	return applied.Jobs, err
}

// encode checks objects, and gives their specs. Storing a job's over another notes that one's run.
func (c *Client) encode(objects Specs, queues []queueChange, runs []model.Incarnation) ([]spec, error) {
	list := specList{seen: make(map[string]bool, len(objects.Jobs))}
	for i, pool := range objects.Pools {
		if err := list.add(c.keys.Named(records.PoolSpec, pool.Name), &records.PoolRecord{Pool: pool}); err != nil {
			return nil, &InvalidError{records.PoolSpec, pool.Name, i, err}
		}
	}
	for i := range queues {
		change := &queues[i]
		if err := list.add(c.keys.Named(records.QueueSpec, change.Name), &records.QueueRecord{Queue: change.Queue}); err != nil {
			return nil, &InvalidError{records.QueueSpec, change.Name, i, err}
		}
		s := list.last()
		s.queue, s.replacing = change, func(_ context.Context, old mirror.Record) (spec, error) { return c.replaceQueue(change, old) }
	}
	for i, user := range objects.Users {
		if err := list.add(c.keys.Named(records.UserSpec, user.Name), &records.UserRecord{User: user}); err != nil {
			return nil, &InvalidError{records.UserSpec, user.Name, i, err}
		}
	}
	for i, set := range objects.Sets {
		if err := list.add(c.keys.Named(records.SetSpec, set.Name), &records.SetRecord{PartitionSet: set.WithDefaults()}); err != nil {
			return nil, &InvalidError{records.SetSpec, set.Name, i, err}
		}
	}
	for i := range objects.Jobs {
		job := &objects.Jobs[i]
		record := &records.JobRecord{Submission: model.Submission{Job: *job, Order: i}}
		if err := list.add(c.keys.Job(records.JobSpec, job.ID()), record); err != nil {
			return nil, &InvalidError{records.JobSpec, job.ID().String(), i, err}
		}
		s := list.last()
		s.job, s.index = job, i
		s.replacing = func(ctx context.Context, old mirror.Record) (spec, error) {
			kept, err := c.submissionIn(ctx, old)
			kept.Job, runs[i] = *job, kept.Run(model.Incarnation(old.Created))
			return c.jobSpec(kept), err
		}
	}
	return list.specs, nil
}

type specList struct {
	specs []spec
	seen  map[string]bool
}

type checkedRecord interface {
	records.Record
	Validate() error
}

func (l *specList) add(key string, record checkedRecord) error {
	if err := record.Validate(); err != nil {
		return err
	} else if l.seen[key] {
		return errors.New("it is given twice")
	}
	s := putting(key, record)
	if err := batch.Check([]byte(s.value)); err != nil {
		return err
	}
	l.specs, l.seen[key] = append(l.specs, s), true
	return nil
}

func (l *specList) last() *spec { return &l.specs[len(l.specs)-1] }

func (c *Client) jobSpec(s model.Submission) spec {
	return putting(c.keys.Job(records.JobSpec, s.ID()), &records.JobRecord{Submission: s})
}

// submissionIn reads a job's spec. For a damaged one it gives what the leader last accepted, so that mending it starts no new run.
func (c *Client) submissionIn(ctx context.Context, stored mirror.Record) (none model.Submission, _ error) {
	key := c.keys.Parse(stored.Key)
	record, err := records.DecodeJob(key, stored.Value)
	if err == nil {
		return record.Submission, nil
	} else if errors.Is(err, records.ErrNewerFormat) {
		return none, fmt.Errorf("%s: %w", stored.Key, err)
	}
	accepted, err := c.read(ctx, clientv3.OpGet(c.keys.Job(records.AcceptedJob, key.JobID())))
	for _, r := range accepted {
		if record, err := records.DecodeJob(key, r.Value); err == nil && r.Modified > stored.Created {
			return record.Submission, nil
		}
	}
	return none, err
}

// noteEnded fills in how the jobs that were there already have ended, if they have.
func (c *Client) noteEnded(ctx context.Context, jobs []model.Job, runs []model.Incarnation, outcomes []JobOutcome) error {
	var existing []int
	for i := range outcomes {
		if outcomes[i].Outcome != Created {
			existing = append(existing, i)
		}
	}
	for some := range batch.Split(existing, func(int) int { return 0 }) {
		reads := make([]clientv3.Op, len(some))
		for at, i := range some {
			reads[at] = clientv3.OpGet(c.keys.Job(records.JobStatus, jobs[i].ID()))
		}
		stored, err := c.read(ctx, reads...)
		if err != nil {
			return err
		}
		found := index(stored)
		for _, i := range some {
			if status, _ := jobStatusIn(found[c.keys.Job(records.JobStatus, jobs[i].ID())]); status.Run == runs[i] {
				outcomes[i].Ended = outcomeOf(status)
			}
		}
	}
	return nil
}

// DeleteSet deletes a set, with the partitions that were added to it and its pins. Its replicas then stop.
func (c *Client) DeleteSet(ctx context.Context, name string) error {
	var folders []clientv3.Op
	for _, kind := range records.PerPartition {
		folders = append(folders, clientv3.OpDelete(c.keys.Pages(kind, name), clientv3.WithPrefix()))
	}
	defer c.specs.Delete(name)
	return failed(c.remove(ctx, c.keys.Named(records.SetSpec, name), folders...), "delete partition set %q", name)
}

// DeleteJob deletes a job, whether or not it has ended. Its tasks then stop.
func (c *Client) DeleteJob(ctx context.Context, id model.JobID) error {
	return failed(c.remove(ctx, c.keys.Job(records.JobSpec, id)), "delete job %q", id)
}

// DeletePool deletes what was declared of a pool. Its workers stay in it, and it no longer lends.
func (c *Client) DeletePool(ctx context.Context, name string) error {
	return failed(c.remove(ctx, c.keys.Named(records.PoolSpec, name)), "delete pool %q", name)
}

// DeleteUser deletes a user's limits. Their jobs stay, under those of model.AnyUser.
func (c *Client) DeleteUser(ctx context.Context, name string) error {
	return failed(c.remove(ctx, c.keys.Named(records.UserSpec, name)), "delete user %q", name)
}

func (c *Client) remove(ctx context.Context, key string, also ...clientv3.Op) error {
	var incarnation int64
	_, err := update(ctx, c, []clientv3.Op{head(key)}, func(found snapshot) (Outcome, []clientv3.Op, error) {
		if incarnation = cmp.Or(incarnation, found[key].Created); incarnation == 0 {
			return "", nil, ErrNotFound
		} else if incarnation != found[key].Created {
			return Deleted, nil, nil // it has gone meanwhile, and a new object of its name must stay
		}
		return Deleted, slices.Concat([]clientv3.Op{clientv3.OpDelete(key)}, also), nil
	})
	return err
}
