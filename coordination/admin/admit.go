package admin

import (
	"context"
	"errors"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// A gate judges jobs by the queues that are stored, with some specs laid over those.
// Its verdicts hold for as long as the fence stands, since every write of a queue raises that.
type gate struct {
	client *Client
	specs  []spec
	queues *model.Queues
	// complete is set once it has all queues, and not only the lineages of the jobs'.
	complete bool
}

// gateFor returns the gate for the jobs among some specs. It returns errOutdated if the fence has been raised since a snapshot.
func (c *Client) gateFor(ctx context.Context, found snapshot, specs []spec) (*gate, error) {
	named := map[string]bool{}
	for _, s := range specs {
		if s.job != nil {
			named[s.job.QueueName()] = true
		}
	}
	g := &gate{client: c, specs: specs}
	queues, err := c.lineages(ctx, found[c.keys.Of(records.Fence)].Modified, named)
	if err == nil {
		g.layOver(queues)
	}
	return g, err
}

func (g *gate) layOver(stored *model.Queues) {
	for _, s := range g.specs {
		if s.queue != nil {
			stored.Put(s.queue.over(stored.Declared(s.queue.Name)))
		}
	}
	g.queues = stored
}

// doubtful gives the jobs that would be refused if they were new. The others need no closer look.
func (g *gate) doubtful() (jobs []spec) {
	for _, s := range g.specs {
		if s.job != nil && g.queues.Admit(s.job, true) != nil {
			jobs = append(jobs, s)
		}
	}
	return jobs
}

// judge reads all queues before it refuses a job, so that it can name the near match.
func (g *gate) judge(ctx context.Context, job *model.Job, isNew bool) (refusal, err error) {
	if refusal = g.queues.Admit(job, isNew); refusal == nil || g.complete {
		return refusal, nil
	}
	all, err := g.client.DeclaredQueues(ctx)
	if err != nil {
		return nil, err
	}
	g.layOver(all)
	g.complete = true
	return g.queues.Admit(job, isNew), nil
}

// check returns an *InvalidError for the first of some jobs that is refused, given what their keys hold.
func (g *gate) check(ctx context.Context, jobs []spec, found snapshot) error {
	outcomes, _, err := writesFor(ctx, jobs, found)
	if err != nil {
		return err
	}
	for i, s := range jobs {
		isNew := outcomes[i] == Created
		if outcomes[i] == Unchanged {
			continue
		} else if !isNew {
			old, err := g.client.submissionIn(ctx, found[s.key])
			if err != nil {
				return err
			}
			isNew = old.QueueName() != s.job.QueueName()
		}
		if refusal, err := g.judge(ctx, s.job, isNew); err != nil {
			return err
		} else if refusal != nil {
			return &InvalidError{Kind: records.JobSpec, Name: s.job.ID().String(), Index: s.index, Err: refusal}
		}
	}
	return nil
}

// admitAhead checks the jobs of several transactions before the first is written.
func (c *Client) admitAhead(ctx context.Context, specs []spec) error {
	if !slices.ContainsFunc(specs, func(s spec) bool { return s.job != nil }) {
		return nil
	}
	g, err := update(ctx, c, nil, func(found snapshot) (*gate, []clientv3.Op, error) {
		g, err := c.gateFor(ctx, found, specs)
		return g, nil, err
	})
	if err != nil {
		return err
	}
	for _, jobs := range transactions(g.doubtful()) {
		stored, err := c.read(ctx, readsOf(jobs)...)
		if err != nil {
			return err
		} else if err := g.check(ctx, jobs, index(stored)); err != nil {
			return err
		}
	}
	return nil
}

// admitAgain checks a job that is being moved, or run again.
func (c *Client) admitAgain(ctx context.Context, found snapshot, job *model.Job) error {
	g, err := c.gateFor(ctx, found, []spec{{job: job}})
	if err != nil {
		return err
	}
	refusal, err := g.judge(ctx, job, true)
	if field, refused := errors.AsType[*model.FieldError](refusal); refused {
		return field.Err // no manifest is at hand for the field to be in
	}
	return err
}
