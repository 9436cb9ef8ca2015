package admin

import (
	"context"
	"time"
)

type patienceKey struct{}

// WithPatience returns a context under which a Client gives up on etcd once one call, with its retries, has gone
// unanswered for some time. Unlike a deadline, it counts neither the calls before nor the client's own work.
func WithPatience(ctx context.Context, patience time.Duration) context.Context {
	return context.WithValue(ctx, patienceKey{}, patience)
}

// oneCall gives the context for a call to etcd.
func oneCall(ctx context.Context) (context.Context, context.CancelFunc) {
	if patience, given := ctx.Value(patienceKey{}).(time.Duration); given {
		return context.WithTimeout(ctx, patience)
	}
	return ctx, func() {}
}
