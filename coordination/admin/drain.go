package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/model"
)

// DrainProgress says how far a drain has got.
type DrainProgress struct {
	// Seen is false until the leader has acted on the drain.
	Seen bool
	// Replicas counts those that the worker still has, in any state.
	Replicas int
	// Reason is what one of their sets waits for, if that may take an operator.
	Reason string
}

func (p DrainProgress) String() string {
	text := fmt.Sprintf("%d replicas left", p.Replicas)
	if p.Replicas == 1 {
		text = "1 replica left"
	}
	if !p.Seen {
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
	// It polls, since the answer rests on four parts of the keys, which must be of one revision.
	for pauses := retry.Pauses(); ; retry.Sleep(ctx, pauses.NextBackOff()) {
		progress, err := c.drainProgress(ctx, worker)
		switch {
		case err != nil && ctx.Err() != nil && last != nil:
			if last.Reason == "" {
				return fmt.Errorf("drain worker %q: %w: %v; %s", worker, context.Cause(ctx), last, c.whyUnsettled(ctx))
			}
			return fmt.Errorf("drain worker %q: %w: %v", worker, context.Cause(ctx), last)
		case err != nil || progress.Seen && progress.Replicas == 0:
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
	stored, err := c.read(ctx,
		clientv3.OpGet(registration), clientv3.OpGet(restriction), folder(c.keys.Pages(records.GrantPage, worker)), folder(c.keys.Statuses()))
	if err != nil {
		return p, err
	}
	found := index(stored)
	if !found[registration].Exists() {
		return DrainProgress{Seen: true}, nil
	}
	since := found[restriction].Modified
	if !restrictionIn(found[restriction]).Draining {
		if since = found[registration].Modified; !restrictionIn(found[registration]).Draining {
			return p, errors.New("it is no longer draining")
		}
	}
	p.Seen = c.leaderHasSeen(found, since)

	sets := map[string]bool{}
	for _, r := range stored {
		key := c.keys.Parse(r.Key)
		if key.Kind != records.GrantPage {
			continue
		}
		page, err := records.DecodePage(key, r.Value)
		if errors.Is(err, records.ErrNewerFormat) {
			return p, fmt.Errorf("%s: %w", r.Key, err)
		}
		// A damaged page may hide grants until the leader has written it again.
		if p.Seen = p.Seen && err == nil; page.Incarnation == model.Incarnation(found[registration].Created) {
			p.Replicas += len(page.Grants)
			for _, grant := range page.Grants {
				sets[grant.Set] = true
			}
		}
	}
	for _, set := range slices.Sorted(maps.Keys(sets)) {
		var status records.SetStatusRecord
		err := records.Decode(found[c.keys.Named(records.SetStatus, set)].Value, &status)
		if p.Seen && err == nil && status.Reason != "" && (status.Settled || status.Stuck+status.Failing > 0) {
			p.Reason = cmp.Or(p.Reason, "set "+set+": "+status.Reason)
		}
	}
	return p, nil
}

// leaderHasSeen reports whether the cluster's status, among those found, takes in the inputs of a revision.
func (c *Client) leaderHasSeen(found snapshot, revision int64) bool {
	var cluster records.ClusterRecord
	return records.Decode(found[c.keys.Of(records.ClusterStatus)].Value, &cluster) == nil && cluster.Revision >= revision
}
