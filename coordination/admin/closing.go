package admin

import (
	"context"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A QueueOutcome is what was done to a queue's spec.
type QueueOutcome struct {
	Outcome Outcome
	// ClosedBy names the queue that keeps this one closed, although the call did not close it.
	// Apply looks only at the queue itself, and OpenQueue only above it.
	ClosedBy string
}

// CloseQueue keeps new jobs out of a queue and all beneath it. One that is only implied gets declared.
func (c *Client) CloseQueue(ctx context.Context, queue string) (QueueOutcome, error) {
	outcome, err := c.setClosed(ctx, queue, true)
	return QueueOutcome{Outcome: outcome.Outcome}, failed(err, "close queue %q", queue)
}

// OpenQueue takes CloseQueue back.
func (c *Client) OpenQueue(ctx context.Context, queue string) (QueueOutcome, error) {
	outcome, err := c.setClosed(ctx, queue, false)
	return outcome, failed(err, "open queue %q", queue)
}

func (c *Client) setClosed(ctx context.Context, name string, closed bool) (QueueOutcome, error) {
	key := c.keys.Named(records.QueueSpec, name)
	return update(ctx, c, []clientv3.Op{clientv3.OpGet(key)}, func(found snapshot) (none QueueOutcome, _ []clientv3.Op, _ error) {
		queues, err := c.lineages(ctx, found[c.keys.Of(records.Fence)].Modified, map[string]bool{name: true})
		if err == nil && !queues.Has(name) {
			queues, err = c.DeclaredQueues(ctx) // for the near match
		}
		if err != nil {
			return none, nil, err
		} else if err := findQueue(queues, name); err != nil {
			return none, nil, err
		}
		q, damage := c.queueIn(found[key])
		if damage != nil {
			return none, nil, fmt.Errorf("%s%w", unusableSpec, damage)
		} else if q == nil {
			q = &model.Queue{Name: name}
		}
		done := QueueOutcome{Outcome: Unchanged, ClosedBy: closedBy(queues, model.ParentQueue(name))}
		if q.Closed == closed {
			return done, nil, nil
		}
		q.Closed, done.Outcome = closed, Changed
		return done, []clientv3.Op{clientv3.OpPut(key, c.queueSpec(*q).value), c.fenceRaising()}, nil
	})
}

func findQueue(queues *model.Queues, name string) error {
	if err := queues.Find(name); err != nil {
		return absenceError{err}
	}
	return nil
}

// closedBy names the nearest queue that is closed, from one up to the root, if any is.
func closedBy(queues *model.Queues, from string) string {
	for name := range model.Lineage(from) {
		if q := queues.Declared(name); q != nil && q.Closed {
			return name
		}
	}
	return ""
}

func (c *Client) queueSpec(q model.Queue) spec {
	return putting(c.keys.Named(records.QueueSpec, q.Name), &records.QueueRecord{Queue: q})
}

// A queueChange is a queue that is being applied.
type queueChange struct {
	model.Queue
	opens bool
	// keptClosed is set once it has replaced a closed queue that it neither closes nor opens.
	keptClosed bool
}

func (s *Specs) queueChanges() []queueChange {
	opened := make(map[string]bool, len(s.Opened))
	for _, name := range s.Opened {
		opened[name] = true
	}
	changes := make([]queueChange, len(s.Queues))
	for i, q := range s.Queues {
		changes[i] = queueChange{Queue: q, opens: opened[q.Name]}
	}
	return changes
}

// queuesOver gives the Queues as Apply would store them over some others.
func (s *Specs) queuesOver(stored *model.Queues) []model.Queue {
	queues := make([]model.Queue, len(s.Queues))
	for i, change := range s.queueChanges() {
		queues[i] = change.over(stored.Declared(change.Name))
	}
	return queues
}

// over leaves an operator's switch as it is, unless the change says otherwise. The old queue may be nil.
func (ch *queueChange) over(old *model.Queue) model.Queue {
	q := ch.Queue
	q.Closed = q.Closed || old != nil && old.Closed && !ch.opens
	return q
}

func (c *Client) replaceQueue(change *queueChange, stored mirror.Record) spec {
	old, _ := c.queueIn(stored) // a damaged one is replaced like any other
	q := change.over(old)
	change.keptClosed = q.Closed && !change.Closed
	return c.queueSpec(q)
}

func (ch *queueChange) outcome(done Outcome) QueueOutcome {
	if ch.keptClosed && done != Created {
		return QueueOutcome{Outcome: done, ClosedBy: ch.Name}
	}
	return QueueOutcome{Outcome: done}
}
