package admin

import (
	"context"
	"errors"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// A gate judges jobs and reservations by the queues that are stored, with some specs laid over those.
// Its verdicts hold for as long as the fence stands, since every write of a queue raises that.
type gate struct {
	client *Client
	specs  []spec
	queues *model.Queues
	// complete is set once it has all queues, and not only the lineages of the jobs'.
	complete bool
}

// gateFor returns the gate for some specs. It returns errOutdated if the fence has been raised since a snapshot.
func (c *Client) gateFor(ctx context.Context, found snapshot, specs []spec) (*gate, error) {
	named := map[string]bool{}
	for _, s := range specs {
		if queue := s.queueName(); queue != "" {
			named[queue] = true
		}
	}
	g := &gate{client: c, specs: specs}
	queues, err := c.lineages(ctx, found[c.keys.Of(records.Fence)].Modified, named)
	if err == nil {
		g.layOver(queues)
	}
	return g, err
}

// queueName is empty for a spec that is not in a queue.
func (s spec) queueName() string {
	switch {
	case s.reservation != nil:
		return s.reservation.QueueName()
	case s.job != nil:
		return s.requests.placed(s.job).QueueName()
	default:
		return ""
	}
}

// admit asks of a reservation only that its queue exists. All else is for the leader's verdict.
func (g *gate) admit(s spec, isNew bool) error {
	if s.reservation != nil {
		return g.queues.Find(s.queueName())
	}
	return g.queues.Admit(s.requests.placed(s.job), isNew)
}

func (g *gate) layOver(stored *model.Queues) {
	for _, s := range g.specs {
		if s.queue != nil {
			stored.Put(s.queue.over(stored.Declared(s.queue.Name)))
		}
	}
	g.queues = stored
}

// doubtful gives the specs that would be refused if they were new. The others need no closer look.
func (g *gate) doubtful() (specs []spec) {
	for _, s := range g.specs {
		if queue := s.queueName(); queue != "" && (!g.queues.Has(queue) || g.admit(s, true) != nil) {
			specs = append(specs, s)
		}
	}
	return specs
}

// judge reads all queues before it refuses, so that it can name the near match.
func (g *gate) judge(ctx context.Context, s spec, isNew bool) (refusal, err error) {
	if refusal = g.admit(s, isNew); refusal == nil || g.complete {
		return refusal, nil
	}
	all, err := g.client.DeclaredQueues(ctx)
	if err != nil {
		return nil, err
	}
	g.layOver(all)
	g.complete = true
	return g.admit(s, isNew), nil
}

// check returns an *InvalidError for the first of some specs that is refused, given what their keys hold.
func (g *gate) check(ctx context.Context, specs []spec, found snapshot) error {
	outcomes, _, err := writesFor(ctx, specs, found)
	if err != nil {
		return err
	}
	for i, s := range specs {
		isNew := outcomes[i] == Created
		if outcomes[i] == Unchanged {
			continue
		} else if !isNew && s.job != nil {
			old, err := g.client.submissionIn(ctx, found[s.key])
			if err != nil {
				return err
			}
			isNew = s.requests.placed(&old.Job).QueueName() != s.queueName()
		}
		if refusal, err := g.judge(ctx, s, isNew); err != nil {
			return err
		} else if refusal != nil && s.reservation != nil {
			return &InvalidError{Kind: records.ReservationSpec, Name: s.reservation.ID().String(), Index: s.index, Err: refusal}
		} else if refusal != nil {
			return &InvalidError{Kind: records.JobSpec, Name: s.job.ID().String(), Index: s.index, Err: refusal}
		}
	}
	return nil
}

// admitAhead checks the specs of several transactions before the first is written.
func (c *Client) admitAhead(ctx context.Context, specs []spec) error {
	if !slices.ContainsFunc(specs, func(s spec) bool { return s.queueName() != "" }) {
		return nil
	}
	g, err := update(ctx, c, nil, func(found snapshot) (*gate, []clientv3.Op, error) {
		g, err := c.gateFor(ctx, found, specs)
		return g, nil, err
	})
	if err != nil {
		return err
	}
	for _, some := range transactions(g.doubtful()) {
		stored, err := c.read(ctx, readsOf(some)...)
		if err != nil {
			return err
		} else if err := g.check(ctx, some, index(stored)); err != nil {
			return err
		}
	}
	return nil
}

// admitAgain checks a job that is being moved, or run again.
func (c *Client) admitAgain(ctx context.Context, found snapshot, job *model.Job) error {
	named, err := c.readReservations(ctx, namedBy([]model.Job{*job}))
	if err != nil {
		return err
	}
	s := spec{job: job, requests: new(Specs).requestsOver(named)}
	g, err := c.gateFor(ctx, found, []spec{s})
	if err != nil {
		return err
	}
	refusal, err := g.judge(ctx, s, true)
	if field, refused := errors.AsType[*model.FieldError](refusal); refused {
		return field.Err // no manifest is at hand for the field to be in
	}
	return err
}
