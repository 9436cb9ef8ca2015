package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

// ErrInUse means that a queue cannot be deleted, for the jobs, reservations or queues that are in it.
var ErrInUse = errors.New("it is in use")

// Any job's spec that is written while an open queue is being deleted may be of a job in it, and starts the deletion again.
const maxDeleteAttempts = 8

// DeleteQueue deletes a queue's spec. It refuses if queues are declared beneath it, or if a job or reservation that has
// not ended is in it, or in a parent that only it implies. The root and the default queue remain, with their defaults.
func (c *Client) DeleteQueue(ctx context.Context, name string) error {
	return failed(c.deleteQueue(ctx, name), "delete queue %q", name)
}

func (c *Client) deleteQueue(ctx context.Context, name string) error {
	key, fence := c.keys.Named(records.QueueSpec, name), c.keys.Of(records.Fence)
	var incarnation int64
	for attempt := 1; ; attempt++ {
		stored, err := c.read(ctx, slices.Concat([]clientv3.Op{head(fence), c.restoreMarker(), folder(c.keys.Of(records.QueueSpec))}, c.Jobs().reads, c.Reservations().reads)...)
		if err != nil {
			return err
		}
		found, marker := index(stored), c.keys.Of(records.Restore)
		if err := c.refuseChange(found[key], found[marker]); err != nil {
			return err
		}
		if incarnation = cmp.Or(incarnation, found[key].Created); incarnation != found[key].Created {
			return nil // it has gone meanwhile, and a new queue of its name must stay
		}
		queues, _ := c.queuesIn(stored)
		top, err := takeOut(queues, name)
		if err != nil {
			return err
		} else if err := c.checkEmpty(ctx, stored, name, top.name); err != nil {
			return err
		}
		guards := []clientv3.Cmp{found.guard(fence), found.guard(key), found.guard(marker)}
		if !top.closed {
			newest := slices.MaxFunc(stored, func(x, y mirror.Record) int { return cmp.Compare(x.Modified, y.Modified) })
			for _, kind := range []records.Kind{records.JobSpec, records.ReservationSpec} {
				guards = append(guards, clientv3.Compare(clientv3.ModRevision(c.keys.Of(kind)).WithPrefix(), "<", newest.Modified+1))
			}
		}
		if err := c.write(ctx, fence, guards, []clientv3.Op{clientv3.OpDelete(key), c.fenceRaising()}); !errors.Is(err, errOutdated) {
			return err
		} else if attempt >= maxDeleteAttempts && !top.closed {
			return fmt.Errorf("jobs keep being submitted, and one might be to it; first run 'coordctl close queue %s'", top.name)
		}
	}
}

// A branch is the highest of the queues that go with a declaration.
type branch struct {
	name   string
	closed bool
}

// takeOut removes a declaration, unless others are beneath it.
func takeOut(queues *model.Queues, name string) (top branch, _ error) {
	if err := findQueue(queues, name); err != nil {
		return top, err
	}
	descendants := slices.DeleteFunc(queues.Names(), func(other string) bool {
		return other == name || !InQueue(other, name) || queues.Declared(other) == nil
	})
	inUse := fmt.Errorf("%w by %s beneath it (%s)", ErrInUse, words.Count(len(descendants), "queue"), words.Some(descendants, namesListed))
	switch implied := queues.Declared(name) == nil; {
	case implied && (name == model.RootQueue || name == model.DefaultQueue):
		return top, errors.New("it always exists, and has no spec to delete")
	case implied:
		return top, fmt.Errorf("%w, and has no spec to delete: it exists only as a parent", inUse)
	case len(descendants) > 0:
		return top, fmt.Errorf("%w; delete those first, or give it the defaults by applying it with only its name", inUse)
	}
	top = branch{name, closedBy(queues, name) != ""}
	queues.Remove(name)
	for above := model.ParentQueue(name); above != "" && !queues.Has(above); above = model.ParentQueue(above) {
		top = branch{above, closedBy(queues, above) != ""}
	}
	return top, nil
}

// checkEmpty returns an error that names the jobs, or else the reservations, that have not ended in the branch that goes with a queue.
func (c *Client) checkEmpty(ctx context.Context, stored []mirror.Record, name, top string) error {
	jobs, err := c.jobs(stored)
	if err != nil {
		return err
	}
	found, open := index(stored), holders{queue: name, top: top, noun: "job", ids: map[string][]string{}}
	for _, job := range jobs {
		if job.Error != "" {
			if job.Submission, err = c.submissionIn(ctx, found[c.keys.Job(records.JobSpec, job.ID())]); err != nil {
				return err
			}
			job.Error = ""
		}
		if job.Name != "" && (!job.Status.State.Ended() || !NextRun(job.Status).IsZero()) {
			open.add(job.RunsIn(), job.ID().String())
		}
	}
	reservations, err := c.reservations(stored)
	booked := holders{queue: name, top: top, noun: "reservation", ids: map[string][]string{}}
	for _, r := range reservations {
		for _, queue := range r.queuesHeld() {
			booked.add(queue, r.ID().String())
		}
	}
	return cmp.Or(err,
		open.objection(fmt.Sprintf("move or cancel them, or keep new ones out with 'coordctl close queue %s' and wait", name)),
		booked.objection("delete them, or apply them in another queue"))
}

// holders are the objects of one kind that keep a queue from being deleted.
type holders struct {
	queue, top, noun string
	ids              map[string][]string // by queue
}

func (h holders) add(where, id string) {
	if InQueue(where, h.top) {
		if !InQueue(h.queue, where) {
			where = h.queue
		}
		h.ids[where] = append(h.ids[where], id)
	}
}

func (h holders) objection(remedy string) error {
	// The lowest comes first: declaring a parent keeps all above it, and does nothing for what is in the queue itself.
	for where := range model.Lineage(h.queue) {
		ids := h.ids[where]
		count := words.Agree(len(ids), h.noun+" that has", h.noun+"s that have") + " not ended (" + words.Some(ids, namesListed) + ")"
		if len(ids) > 0 && where == h.queue {
			return fmt.Errorf("%w by %s; %s", ErrInUse, count, remedy)
		} else if len(ids) > 0 {
			return fmt.Errorf("%w: %s exists only as its parent, and holds %s; declare that queue first, or move them", ErrInUse, where, count)
		}
	}
	return nil
}

// namesListed is how many of the objects that are in the way an error names.
const namesListed = 5
