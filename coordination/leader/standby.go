package leader

import (
	"context"
	"time"

	"github.com/coordinator/coordinator/coordination/internal/state"
	"github.com/coordinator/coordinator/internal/retry"
)

// After each batch of changes but the first a standby rests for restPerWork times as long as it took, within these bounds.
// So it works for a fifth of the time at most, and reads a page that is written often only now and then.
const (
	restPerWork  = 4
	shortestRest = 100 * time.Millisecond
	longestRest  = 20 * time.Second
)

// standBy keeps a standby close behind the mirror, until stop is called.
func (c *coordinator) standBy(ctx context.Context) (stop func() *state.Standby) {
	ctx, end := context.WithCancel(ctx)
	standby, stopped := state.NewStandby(c.keys), make(chan struct{})
	go func() {
		defer close(stopped)
		feed := c.Mirror.Follow()
		defer feed.Close()
		for loaded := false; ctx.Err() == nil; loaded = true {
			changes, _, err := feed.Next(ctx)
			if err != nil {
				return
			}
			began := time.Now()
			if standby.Follow(changes); loaded {
				retry.Sleep(ctx, min(max(restPerWork*time.Since(began), shortestRest), longestRest))
			}
		}
	}()
	return func() *state.Standby {
		end()
		<-stopped
		return standby
	}
}
