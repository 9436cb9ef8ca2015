package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// ErrDeleted means that a job was deleted before it ended.
var ErrDeleted = errors.New("it was deleted before it ended")

// WaitForJob returns the status of a job's latest run once that has ended, however it has, and even if the job is
// then removed or run again at once. For a long-running job it also returns once the leader has acted on every change
// so far, and the job is settled. If the context ends first, the error says what the job waits for.
func (c *Client) WaitForJob(ctx context.Context, id model.JobID) (model.JobStatus, error) {
	last, err := c.followJob(ctx, id)
	if err != nil && ctx.Err() != nil && last.spec.Exists() {
		why := "it is " + string(last.Status.State) + ": " + whatItWaitsFor(last.Status)
		if c.hasNoLeader(ctx) {
			why += "; " + noLeader
		}
		err = fmt.Errorf("%w: %s", context.Cause(ctx), why)
	}
	return last.Status, failed(err, "wait for job %q", id)
}

func whatItWaitsFor(status model.JobStatus) string {
	if status.Reason == "" || status.Outcome != "" {
		return "tasks: " + DescribeTasks(status.TaskCounts)
	}
	return status.Reason
}

func (c *Client) followJob(ctx context.Context, id model.JobID) (last sighting, err error) {
	changes := c.follow(ctx)
	defer changes.close()
	if last, err = c.seeJob(ctx, id, last, 0); err != nil {
		return last, err
	}
	// The cluster's status is from before each sighting, so that the job's takes in all that it does.
	for cluster := (mirror.Record{}); ; {
		if err := last.usable(); err != nil || last.Status.State.Ended() {
			return last, err
		}
		changes.add(c.keys.Job(records.JobSpec, id), c.keys.Job(records.JobStatus, id))
		if last.LongRunning {
			changes.add(c.keys.Of(records.ClusterStatus))
			settled := func(context.Context, records.ClusterRecord) (bool, error) {
				return last.Status.Settled && !last.Cancelled, nil
			}
			if finished, err := c.look(ctx, cluster, settled); finished || err != nil {
				return last, err
			}
		}
		if err := changes.next(); err != nil {
			return last, err
		}
		cluster = changes.get(c.keys.Of(records.ClusterStatus))
		now, err := c.seeJob(ctx, id, last, 0)
		if err != nil {
			return last, err
		} else if !now.sameRun(last) {
			return c.endOfRun(ctx, last, now.revision)
		}
		last = now
	}
}

// endOfRun finds in etcd's history how a run stood just before its job was deleted or run again.
// Watching is not enough, since a watch that breaks or lags shows only the latest of a key.
func (c *Client) endOfRun(ctx context.Context, last sighting, over int64) (sighting, error) {
	for before := last.revision; before+1 < over; {
		middle := before + (over-before)/2
		switch then, err := c.seeJob(ctx, last.ID(), last, middle); {
		case errors.Is(err, rpctypes.ErrCompacted):
			before = middle
		case err != nil:
			return last, err
		case then.sameRun(last):
			before, last = middle, then
		default:
			over = middle
		}
	}
	switch {
	case last.Status.State.Ended():
		return last, nil
	case last.revision+1 < over:
		return last, errors.New("it has gone or been run again, and etcd's history no longer says how it ended")
	default:
		return last, ErrDeleted
	}
}

// A sighting is a job at one revision.
type sighting struct {
	Job
	spec     mirror.Record
	revision int64
}

func (s sighting) sameRun(other sighting) bool {
	return s.spec.Created == other.spec.Created && (s.Status.Run == other.Status.Run || s.Error != "")
}

func (s sighting) usable() error {
	if !s.spec.Exists() {
		return ErrNotFound
	} else if s.Error != "" {
		return errors.New(unusableSpec + s.Error)
	}
	return nil
}

// seeJob reads a job at a revision, or at the latest if that is 0. It reads the spec, which may be large,
// only if it has changed since an earlier sighting.
func (c *Client) seeJob(ctx context.Context, id model.JobID, earlier sighting, revision int64) (sighting, error) {
	specKey, statusKey := c.keys.Job(records.JobSpec, id), c.keys.Job(records.JobStatus, id)
	readSpec := clientv3.OpGet(specKey, clientv3.WithRev(revision))
	if earlier.spec.Exists() {
		readSpec = clientv3.OpGet(specKey, clientv3.WithRev(revision), clientv3.WithKeysOnly())
	}
	response, err := c.commit(ctx, nil, readSpec, clientv3.OpGet(statusKey, clientv3.WithRev(revision)))
	if err != nil {
		return earlier, fmt.Errorf("read from etcd: %w", err)
	}
	found := index(recordsOf(response))
	seen := sighting{Job: earlier.Job, spec: found[specKey], revision: cmp.Or(revision, response.Header.Revision)}
	switch {
	case !seen.spec.Exists():
		return sighting{revision: seen.revision}, nil
	case !earlier.spec.Exists():
		seen.Job = jobIn(c.keys.Parse(specKey), seen.spec)
	case seen.spec.Modified != earlier.spec.Modified:
		return c.seeJob(ctx, id, sighting{}, revision)
	}
	err = seen.takeStatus(seen.spec, found[statusKey])
	return seen, err
}
