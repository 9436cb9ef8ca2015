package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/internal/words"
)

// DrainProgress says how far a drain has got.
type DrainProgress struct {
	// Seen is false until the leader has acted on the drain.
	Seen bool
	// Replicas and Tasks count those that the worker still has, in any state.
	Replicas, Tasks int
	// Reason is what some of them wait for, if that may take an operator, or long.
	Reason string
}

func (p DrainProgress) String() string {
	text := words.Count(p.Replicas, "replica")
	if p.Tasks > 0 && p.Replicas > 0 {
		text += " and " + words.Count(p.Tasks, "task")
	} else if p.Tasks > 0 {
		text = words.Count(p.Tasks, "task")
	}
	if text += " left"; !p.Seen {
		return text + "; waiting for the leader"
	} else if p.Reason != "" {
		return text + "; " + p.Reason
	}
	return text
}

// WaitForDrain returns once the leader has seen a worker's drain and the worker has nothing left, or it has gone.
// It fails if the drain is lifted. Each change on the way goes to show, which may be nil.
func (c *Client) WaitForDrain(ctx context.Context, worker string, show func(DrainProgress)) error {
	var last *DrainProgress
	// It polls, since the answer rests on several parts of the keys, which must be of one revision.
	for pauses := retry.Pauses(); ; retry.Sleep(ctx, pauses.NextBackOff()) {
		progress, err := c.drainProgress(ctx, worker)
		switch {
		case err != nil && ctx.Err() != nil && last != nil:
			if last.Reason == "" {
				return fmt.Errorf("drain worker %q: %w: %v; %s", worker, context.Cause(ctx), last, c.WhyUnsettled(ctx))
			}
			return fmt.Errorf("drain worker %q: %w: %v", worker, context.Cause(ctx), last)
		case err != nil || progress.Seen && progress.Replicas+progress.Tasks == 0:
			return failed(err, "drain worker %q", worker)
		case last == nil || progress != *last:
			if last = &progress; show != nil {
				show(progress)
			}
			pauses.Reset()
		}
	}
}

func (c *Client) drainProgress(ctx context.Context, worker string) (p DrainProgress, err error) {
	registration, restriction := c.keys.Named(records.Registration, worker), c.keys.Named(records.Restriction, worker)
	stored, err := c.read(ctx, append(c.statusesButJobs(), clientv3.OpGet(registration), clientv3.OpGet(restriction),
		folder(c.keys.Pages(records.GrantPage, worker)), folder(c.keys.Pages(records.ReportPage, worker)))...)
	if err != nil {
		return p, err
	}
	found := index(stored)
	if !found[registration].Exists() {
		return DrainProgress{Seen: true}, nil
	}
	since := found[restriction].Modified
	if !restrictionIn(found[restriction]).Draining {
		if since = found[registration].Modified; !ownRestrictionIn(found[registration]).Draining {
			return p, errors.New("it is no longer draining")
		}
	}
	left := c.holdingsIn(stored, records.GrantPage, records.TaskPage, records.TaskReport)[worker]
	// A damaged page may hide grants until the leader has written it again.
	p.Seen = c.leaderHasSeen(found, since) && left.damage == nil
	if p.Replicas, p.Tasks = left.replicas, left.tasks; p.Seen {
		p.Reason = cmp.Or(c.whySetsWait(found, left.sets), left.whyTasksWait(restrictionIn(found[restriction]).Deadline))
	}
	return p, nil
}

func (h *holdings) whyTasksWait(deadline time.Time) string {
	switch {
	case h.stuck != "":
		return "task " + h.stuck + " was told to stop, and has not; kill the worker, or evict it"
	case !h.finishing:
		return ""
	case deadline.IsZero():
		return "tasks may finish, with no deadline"
	default:
		return "tasks may finish until " + deadline.Format(time.RFC3339)
	}
}

func (c *Client) whySetsWait(found snapshot, sets map[string]int) string {
	for _, set := range slices.Sorted(maps.Keys(sets)) {
		var status records.SetStatusRecord
		err := records.Decode(found[c.keys.Named(records.SetStatus, set)].Value, &status)
		if err == nil && status.Reason != "" && (status.Settled || status.Stuck+status.Failing > 0) {
			return Waiting{Set: set, Reason: status.Reason}.String()
		}
	}
	return ""
}

// leaderHasSeen reports whether the cluster's status, among those found, takes in the inputs of a revision.
func (c *Client) leaderHasSeen(found snapshot, revision int64) bool {
	var cluster records.ClusterRecord
	return records.Decode(found[c.keys.Of(records.ClusterStatus)].Value, &cluster) == nil && cluster.Revision >= revision
}
