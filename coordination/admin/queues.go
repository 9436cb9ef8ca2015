package admin

import (
	"context"
	"strings"
	"time"

	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// A Queue is a queue with its defaults and what it inherits, and how its subtree is doing.
type Queue struct {
	model.Queue
	// Declared is false for a queue that is only implied.
	Declared bool `json:"declared"`
	// ClosedBy names the nearest queue that is itself closed, from this one up.
	ClosedBy string            `json:"closedBy,omitempty"`
	Status   model.QueueStatus `json:"status"`
	// Error says why the stored spec cannot be used.
	Error string `json:"error,omitempty"`
}

// Queues lists a queue and all beneath it, each parent just before its subtree. An empty name means the root.
// It runs the leader's planner on what is in etcd, so it needs no leader.
func (c *Client) Queues(name string) List[Queue] {
	return planned(c, c.readForQueues, c.queues).Where(func(q Queue) bool { return name == "" || InQueue(q.Name, name) })
}

func (c *Client) queues(p *scheduling.Planner, found []mirror.Record) (queues []Queue) {
	specs, damage := c.queuesIn(found)
	statuses := map[string]model.QueueStatus{}
	for _, status := range p.Queues(time.Now()) {
		statuses[status.Name] = status
	}
	for _, name := range specs.Names() {
		q := Queue{Queue: specs.Resolved(name), Declared: specs.Declared(name) != nil, ClosedBy: closedBy(specs, name), Status: statuses[name], Error: damage[name]}
		q.Status.Name = name // the planner does not know one whose spec is damaged
		queues = append(queues, q)
	}
	return queues
}

// FindQueue returns an ErrNotFound, with the near match, for a queue that does not exist.
func (c *Client) FindQueue(ctx context.Context, name string) error {
	queues, err := c.DeclaredQueues(ctx)
	if err != nil {
		return err
	}
	return findQueue(queues, name)
}

// InQueue reports whether a queue is another, or beneath it.
func InQueue(name, ancestor string) bool {
	return name == ancestor || strings.HasPrefix(name, ancestor+beneath)
}
