package epoch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/scheduling/place"
)

// ErrFleetLost ends an epoch that has yet to act on the loss of most workers. The next one waits for them.
var ErrFleetLost = errors.New("most workers have vanished just after an outage")

// rollCallLasts is how long after an outage a lease from before it may still expire. etcd starts each afresh.
const rollCallLasts = time.Minute

// A comeback holds the loss of workers back from an epoch, until it is clear whether they went down with the coordinators.
// It stores nothing: their grants stay in etcd as they were, so any leader can go on with the wait, and then give them back.
type comeback struct {
	World
	keys   records.Keys
	logger hclog.Logger
	until  time.Time
	roll   *rollCall // nil until the first Reach
	answer *place.Answer
}

// AfterOutage wraps the world of a leader that got through to etcd again at some time, and took over from nobody that it knew to be alive.
func AfterOutage(world World, back time.Time, keys records.Keys, logger hclog.Logger) World {
	until := back.Add(rollCallLasts)
	if world.Now().After(until) {
		return world
	}
	return &comeback{World: world, keys: keys, logger: logger, until: until}
}

func (c *comeback) Reach(ctx context.Context, written int64) ([]mirror.Record, int64, error) {
	changes, revision, err := c.World.Reach(ctx, written)
	planning := c.roll != nil
	switch {
	case err != nil || planning && c.Now().After(c.until):
		return changes, revision, err
	case planning:
		c.roll.note(changes, c.Now())
	default:
		c.roll = newRollCall(c.keys, changes, c.Now())
	}
	if c.roll.lost == 0 {
		return changes, revision, nil
	}
	defer c.roll.dismiss()

	for held, announced := changes, false; ; held = overlay(held, changes) {
		var status int64
		switch {
		case planning && c.roll.mostAreLost():
			return nil, 0, ErrFleetLost
		case !c.Now().Before(c.roll.ends()):
			return held, revision, nil
		case c.roll.isShort() && !announced:
			announced = true
			if status, err = c.announce(ctx, records.TokenRecord{Epoch: written, Seen: revision}); err != nil {
				return nil, 0, err
			}
		default:
			c.wait(ctx)
		}
		if changes, revision, err = c.World.Reach(ctx, status); err != nil || ctx.Err() != nil {
			return nil, 0, errors.Join(err, context.Cause(ctx))
		}
		c.roll.note(changes, c.Now())
	}
}

// overlay adds later changes to earlier ones. The result is in key order, as a feed gives them.
func overlay(earlier, later []mirror.Record) []mirror.Record {
	all := slices.Concat(later, earlier)
	slices.SortStableFunc(all, mirror.ByKey)
	return slices.CompactFunc(all, func(x, y mirror.Record) bool { return x.Key == y.Key })
}

// announce puts the reason for the wait in the cluster's status. It leaves records that it cannot read to the epoch.
func (c *comeback) announce(ctx context.Context, stamp records.TokenRecord) (written int64, err error) {
	reason := fmt.Sprintf("most of the %d workers went away during an outage; nothing is assigned until they are back, "+
		"or for %v after the last that is", c.roll.size, returnGap)
	c.logger.Info("waiting for the workers", "reason", hclog.Quote(reason))
	var (
		key    = c.keys.Of(records.ClusterStatus)
		status records.ClusterRecord
		token  records.TokenRecord
	)
	if errors.Join(records.Decode(c.Get(key).Value, &status), records.Decode(c.Get(c.keys.Of(records.LastToken)).Value, &token)) != nil {
		return 0, nil //nolint:nilerr // the log has the reason
	}
	status.Settled, status.Awaiting = false, reason
	results := newResults(c.keys, c.World, nil)
	results.stamp = stamp
	results.put(key, records.Encode(&status))
	return results.commit(ctx, token.Last)
}

// wait sets a search's answer aside, or it would end every wait at once.
func (c *comeback) wait(ctx context.Context) {
	c.World.Await(ctx, c.roll.ends())
	if answer, ready := c.World.Answer(); ready {
		c.answer = &answer
	}
}

func (c *comeback) Await(ctx context.Context, wake time.Time) {
	if c.answer == nil {
		c.World.Await(ctx, wake)
	}
}

func (c *comeback) Answer() (answer place.Answer, ready bool) {
	if c.answer == nil {
		return c.World.Answer()
	}
	answer, c.answer = *c.answer, nil
	return answer, true
}
