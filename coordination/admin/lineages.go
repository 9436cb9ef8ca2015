package admin

import (
	"context"
	"slices"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// beneath, after a queue's name, begins the names of its descendants.
const beneath = "."

// A lookup is what was declared under a name while the fence had some revision.
type lookup struct {
	fence int64
	queue *model.Queue
}

// lineages reads as little as tells whether some queues exist, and what they inherit.
func (c *Client) lineages(ctx context.Context, fence int64, named map[string]bool) (*model.Queues, error) {
	var (
		queues           model.Queues
		above, undecided []string
	)
	for name := range named {
		above = slices.AppendSeq(above, model.Lineage(name))
	}
	slices.Sort(above)
	if err := c.lookUp(ctx, fence, slices.Compact(above), &queues); err != nil {
		return nil, err
	}
	for name := range named {
		if !queues.Has(name) {
			undecided = append(undecided, name+beneath)
		}
	}
	return &queues, c.lookUp(ctx, fence, undecided, &queues)
}

// lookUp adds the queue of each name, or for a name that ends in beneath, any one descendant.
// It reads only what it has not read since the fence was raised, and returns errOutdated if that has been raised again.
func (c *Client) lookUp(ctx context.Context, fence int64, names []string, into *model.Queues) error {
	take := func(l lookup) {
		if l.queue != nil {
			into.Put(*l.queue)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		cached, _ := c.lookups.Load(name)
		l, known := cached.(lookup)
		if known = known && l.fence == fence; known {
			take(l)
		}
		return known
	})
	for some := range batch.Split(names, func(name string) int { return len(name) }) {
		found, err := c.readQueues(ctx, some)
		if err != nil {
			return err
		}
		for i, l := range found {
			c.lookups.Store(some[i], l)
			take(l)
		}
		if found[0].fence != fence {
			return errOutdated
		}
	}
	return nil
}

func (c *Client) readQueues(ctx context.Context, names []string) ([]lookup, error) {
	reads := make([]clientv3.Op, len(names))
	for i, name := range names {
		key := c.keys.Named(records.QueueSpec, name)
		if reads[i] = clientv3.OpGet(key); strings.HasSuffix(name, beneath) {
			reads[i] = clientv3.OpGet(key, clientv3.WithPrefix(), clientv3.WithLimit(1))
		}
	}
	fence := c.keys.Of(records.Fence)
	response, err := c.commit(ctx, nil, append(reads, head(fence))...)
	if err != nil {
		return nil, failed(err, "read %s from etcd", c.keys.Of(records.QueueSpec))
	}
	found := slices.Repeat([]lookup{{fence: index(recordsOf(response))[fence].Modified}}, len(names))
	for i := range found {
		for _, r := range mirror.Records(response.Responses[i].GetResponseRange().Kvs) {
			found[i].queue, _ = c.queueIn(r)
		}
	}
	return found, nil
}

// queueIn returns nil for a record that is not a queue's spec. A damaged one is taken to have the defaults,
// so that it holds up nobody's submission: the leader judges every job too.
func (c *Client) queueIn(r mirror.Record) (_ *model.Queue, damage error) {
	key := c.keys.Parse(r.Key)
	if key.Kind != records.QueueSpec {
		return nil, nil
	}
	q, damage := records.DecodeQueue(key, r.Value)
	if damage != nil {
		q = model.Queue{Name: key.Name}
	}
	return &q, damage
}

// queuesIn also says, by name, what is wrong with those that are damaged.
func (c *Client) queuesIn(found []mirror.Record) (queues *model.Queues, damage map[string]string) {
	queues, damage = &model.Queues{}, map[string]string{}
	for _, r := range found {
		q, err := c.queueIn(r)
		if q != nil {
			queues.Put(*q)
		}
		if err != nil {
			damage[q.Name] = err.Error()
		}
	}
	return queues, damage
}

// DeclaredQueues reads the specs of all queues.
func (c *Client) DeclaredQueues(ctx context.Context) (*model.Queues, error) {
	found, err := c.read(ctx, folder(c.keys.Of(records.QueueSpec)))
	queues, _ := c.queuesIn(found)
	return queues, err
}
