package leader

import (
	"context"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
)

// While any result is of a newer format, a coordinator keeps out of the election. It does not exit,
// since its etcd member may be needed for the quorum, or to delete a stray key.

// refuseNewer returns a records.ErrNewerFormat if a later release wrote a result.
func (c *coordinator) refuseNewer(r mirror.Record) error {
	if err := records.RefuseNewer(r.Key, r.Value); err != nil && c.keys.Parse(r.Key).Kind.IsResult() {
		return err
	}
	return nil
}

// untilNewer returns a context that ends once the mirror shows a newer result.
func (c *coordinator) untilNewer(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, end := context.WithCancelCause(ctx)
	go func() {
		feed := c.Mirror.Follow()
		defer feed.Close()
		for ctx.Err() == nil {
			changes, _, _ := feed.Next(ctx)
			for _, r := range changes {
				if err := c.refuseNewer(r); err != nil {
					end(err)
				}
			}
		}
	}()
	return ctx, func() { end(nil) }
}

// refuseNewerEpoch asks etcd, since the mirror may lag, and the first thing that a leader does is to write over that key.
func (c *coordinator) refuseNewerEpoch(ctx context.Context) error {
	found, _, err := mirror.Load(ctx, mirror.Config{Client: c.Client, Key: c.keys.Of(records.Epoch), Exact: true, Logger: c.Logger})
	if len(found) > 0 {
		return c.refuseNewer(found[0])
	}
	return err
}

// mirrorLag is time enough, as a rule, for the mirror to show what etcd has said.
const mirrorLag = 200 * time.Millisecond

// awaitNoNewer returns once every newer result has gone, or the context has ended.
func (c *coordinator) awaitNoNewer(ctx context.Context) {
	retry.Sleep(ctx, mirrorLag)
	feed, newer := c.Mirror.Follow(), map[string]bool{}
	defer feed.Close()
	for {
		changes, _, err := feed.Next(ctx)
		for _, r := range changes {
			if newer[r.Key] = true; c.refuseNewer(r) == nil {
				delete(newer, r.Key)
			}
		}
		if err != nil || len(newer) == 0 {
			return
		}
	}
}
