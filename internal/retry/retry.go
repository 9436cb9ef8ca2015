// Package retry holds the one policy for calling etcd again.
package retry

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/hashicorp/go-hclog"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc/codes"
)

// AttemptTimeout bounds one small call. Without it, a call sent during an etcd election hangs for 7 s.
const AttemptTimeout = 2 * time.Second

// Pauses returns the growing pauses between attempts.
func Pauses() *backoff.ExponentialBackOff {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 20*time.Millisecond, time.Second
	return pauses
}

// Do calls attempt, with a deadline, until it succeeds, the context ends, or etcd denies it access.
func Do(ctx context.Context, log hclog.Logger, action string, attempt func(context.Context) error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		ctx, cancel := context.WithTimeout(ctx, AttemptTimeout)
		defer cancel()
		err := attempt(ctx)
		if Denied(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(Pauses()), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
		log.Warn("cannot "+action+"; trying again", "error", err)
	}))
	return err
}

// Denied reports whether etcd refused a call for want of a user or a permission.
func Denied(err error) bool {
	var refusal rpctypes.EtcdError
	return errors.As(err, &refusal) && refusal.Code() == codes.PermissionDenied ||
		errors.Is(err, rpctypes.ErrUserEmpty) || errors.Is(err, rpctypes.ErrAuthFailed)
}

// Sleep reports whether the pause passed before the context ended.
func Sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}
