package retry

import (
	"context"
	"time"
)

type callLimitKey struct{}

// LimitCalls returns a context under which each call is given up once it has gone unanswered for some time, with all its attempts.
func LimitCalls(ctx context.Context, limit time.Duration) context.Context {
	return context.WithValue(ctx, callLimitKey{}, limit)
}

// OneCall gives the context for a call that makes its own attempts.
func OneCall(ctx context.Context) (context.Context, context.CancelFunc) {
	if limit, given := ctx.Value(callLimitKey{}).(time.Duration); given {
		return context.WithTimeout(ctx, limit)
	}
	return ctx, func() {}
}

// Call is a quiet Do within the limit on calls. It must be harmless for an attempt to land twice.
func Call(ctx context.Context, attempt func(context.Context) error) error {
	ctx, cancel := OneCall(ctx)
	defer cancel()
	return Do(ctx, nil, "", attempt)
}
