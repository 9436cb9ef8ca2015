package admin

import (
	"cmp"
	"context"
	"errors"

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
	// Reservations and Jobs are oldest first.
	Reservations []model.Reservation
	Jobs         []model.Job
}

// Kinds are those of the documents that can be applied.
func Kinds() []manifest.Kind {
	return []manifest.Kind{manifest.Pool, manifest.Queue, manifest.User, manifest.PartitionSet, manifest.Reservation, manifest.Job}
}

// SpecsOf takes those from a manifest.
func SpecsOf(m *manifest.Manifest) Specs {
	return Specs{Pools: m.Pools, Queues: m.Queues, Opened: m.Opened, Users: m.Users, Sets: m.PartitionSets, Reservations: m.Reservations, Jobs: m.Jobs}
}

// Applied has the outcome for each of some Specs.
type Applied struct {
	Pools, Users, Sets []Outcome
	Queues             []QueueOutcome
	Reservations       []ReservationOutcome
	Jobs               []JobOutcome
}

// Apply creates or replaces objects. It checks them all before it writes any. Up to 120 objects and 512 KiB
// are one transaction; if a larger Apply fails part of the way, it returns the outcomes so far, and can be run again.
//
// A job that exists keeps its age and its run, so one that has ended or been cancelled does not start again.
// One that its queue refuses is an *InvalidError, which holds a *model.FieldError. A job that is unchanged is never refused.
// It does not wait for the verdicts on reservations, as ApplyAndWait does.
func (c *Client) Apply(ctx context.Context, objects Specs) (Applied, error) {
	a, err := c.prepare(ctx, objects)
	if err != nil {
		return Applied{}, err
	}
	outcomes, err := c.store(ctx, a.specs)
	return c.conclude(ctx, a, outcomes, err)
}

// An application is some Specs on their way into etcd.
type application struct {
	Specs
	specList
	queues []queueChange
	// runs has that of each job which has been stored over another.
	runs []model.Incarnation
	// stored has the reservations that are given or named, as they were before.
	stored map[model.ReservationID]*Reservation
}

func (c *Client) prepare(ctx context.Context, objects Specs) (a *application, err error) {
	a = &application{Specs: objects, queues: objects.queueChanges(), runs: make([]model.Incarnation, len(objects.Jobs))}
	a.seen = make(map[string]bool, len(objects.Jobs))
	if a.stored, err = c.readReservations(ctx, append(idsOf(objects.Reservations), namedBy(objects.Jobs)...)); err != nil {
		return nil, failed(err, "apply")
	}
	return a, cmp.Or(c.encodeSettings(a), c.encodeWork(a))
}

// conclude sorts the outcomes of the first so many specs by kind.
func (c *Client) conclude(ctx context.Context, a *application, outcomes []Outcome, err error) (applied Applied, _ error) {
	take := func(n int) (taken []Outcome) {
		n = min(n, len(outcomes))
		taken, outcomes = append(taken, outcomes[:n]...), outcomes[n:]
		return taken
	}
	applied.Pools = take(len(a.Pools))
	for i, outcome := range take(len(a.queues)) {
		applied.Queues = append(applied.Queues, a.queues[i].outcome(outcome))
	}
	applied.Users = take(len(a.Users))
	applied.Sets = take(len(a.Sets))
	for _, outcome := range take(len(a.Reservations)) {
		applied.Reservations = append(applied.Reservations, ReservationOutcome{Outcome: outcome})
	}
	for _, outcome := range outcomes {
		applied.Jobs = append(applied.Jobs, JobOutcome{Outcome: outcome})
	}
	if err == nil {
		err = c.noteEnded(ctx, a.Jobs, a.runs, applied.Jobs)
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

// encodeSettings checks the objects that are in no queue, and adds their specs.
func (c *Client) encodeSettings(a *application) error {
	for i, pool := range a.Pools {
		if err := a.add(c.keys.Named(records.PoolSpec, pool.Name), &records.PoolRecord{Pool: pool}); err != nil {
			return &InvalidError{records.PoolSpec, pool.Name, i, err}
		}
	}
	for i := range a.queues {
		change := &a.queues[i]
		if err := a.add(c.keys.Named(records.QueueSpec, change.Name), &records.QueueRecord{Queue: change.Queue}); err != nil {
			return &InvalidError{records.QueueSpec, change.Name, i, err}
		}
		s := a.last()
		s.queue, s.replacing = change, func(_ context.Context, old mirror.Record) (spec, error) { return c.replaceQueue(change, old), nil }
	}
	for i, user := range a.Users {
		if err := a.add(c.keys.Named(records.UserSpec, user.Name), &records.UserRecord{User: user}); err != nil {
			return &InvalidError{records.UserSpec, user.Name, i, err}
		}
	}
	for i, set := range a.Sets {
		if err := a.add(c.keys.Named(records.SetSpec, set.Name), &records.SetRecord{PartitionSet: set.WithDefaults()}); err != nil {
			return &InvalidError{records.SetSpec, set.Name, i, err}
		}
	}
	return nil
}

// encodeWork does the same for reservations and jobs.
func (c *Client) encodeWork(a *application) error {
	for i := range a.Reservations {
		r := &a.Reservations[i]
		record := &records.ReservationRecord{Request: model.Request{Reservation: *r, Position: i}}
		if err := a.add(c.keys.Reservation(records.ReservationSpec, r.ID()), record); err != nil {
			return &InvalidError{records.ReservationSpec, r.ID().String(), i, err}
		}
		s := a.last()
		s.reservation, s.index = r, i
		given := *s
		s.replacing = func(_ context.Context, old mirror.Record) (spec, error) {
			return c.replaceRequest(given, old, a.stored[r.ID()]), nil
		}
	}
	requests := a.requestsOver(a.stored)
	for i := range a.Jobs {
		job := &a.Jobs[i]
		record := &records.JobRecord{Submission: model.Submission{Job: *job, Order: i}}
		if err := a.add(c.keys.Job(records.JobSpec, job.ID()), record); err != nil {
			return &InvalidError{records.JobSpec, job.ID().String(), i, err}
		}
		s := a.last()
		s.job, s.index, s.requests = job, i, requests
		s.replacing = func(ctx context.Context, old mirror.Record) (spec, error) {
			kept, err := c.submissionIn(ctx, old)
			kept.Job, a.runs[i] = *job, kept.Run(model.Incarnation(old.Created))
			return c.jobSpec(kept), err
		}
	}
	return nil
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

// noteEnded fills in how the jobs that were there already have ended, if they have.
func (c *Client) noteEnded(ctx context.Context, jobs []model.Job, runs []model.Incarnation, outcomes []JobOutcome) error {
	var existing []int
	for i := range outcomes {
		if outcomes[i].Outcome != Created && outcomes[i].Outcome != Skipped {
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
				outcomes[i] = jobOutcome(outcomes[i].Outcome, status)
			}
		}
	}
	return nil
}
