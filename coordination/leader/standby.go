package leader

import (
	"context"
	"time"

	"github.com/coordinator/coordinator/coordination/internal/state"
	"github.com/coordinator/coordinator/internal/retry"
)

// After each batch of changes a standby rests for restPerWork times as long as it took, within these bounds.
// So it takes a fifth of a core at most, and reads a page that is written often only now and then.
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
		for ctx.Err() == nil {
			changes, _, err := feed.Next(ctx)
			if err != nil {
				return
			}
			began := time.Now()
			standby.Follow(changes)
			retry.Sleep(ctx, min(max(restPerWork*time.Since(began), shortestRest), longestRest))
		}
	}()
	return func() *state.Standby {
		end()
		<-stopped
		return standby
	}
}
