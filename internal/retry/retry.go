// Package retry holds the one policy for calling etcd again.
package retry

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/hashicorp/go-hclog"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
)

// AttemptTimeout bounds one small call. Without it, a call sent during an etcd election hangs for 7 s.
const AttemptTimeout = 2 * time.Second

// Patience bounds an attempt after some have timed out. Repeated timeouts may mean a large answer, a slow link or
// a queue of logins, and not a silent member.
func Patience(timeouts int) time.Duration { return AttemptTimeout << min(timeouts/2, 5) }

// Pauses returns the growing pauses between attempts.
func Pauses() *backoff.ExponentialBackOff {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 20*time.Millisecond, time.Second
	return pauses
}

// Do calls attempt until it succeeds, the context ends, or etcd denies it access. The client sends
// each call to the next member, so this gets past one that is frozen or cut off from the others.
// A nil log keeps quiet.
func Do(ctx context.Context, log hclog.Logger, action string, attempt func(context.Context) error) error {
	pauses := Pauses()
	for failures, timeouts := 0, 0; ; failures++ {
		err := try(ctx, Patience(timeouts), attempt)
		if err == nil || Denied(err) {
			return err
		}
		if errors.Is(err, context.DeadlineExceeded) {
			timeouts++
		}
		if passing := failures == 0 && errors.Is(err, rpctypes.ErrNoLeader); log != nil && !passing && ctx.Err() == nil {
			log.Warn("cannot "+action+"; trying again", "error", err)
		}
		if !Sleep(ctx, pauses.NextBackOff()) {
			if errors.Is(err, ctx.Err()) {
				return context.Cause(ctx)
			}
			return fmt.Errorf("%w (%w)", context.Cause(ctx), err)
		}
	}
}

func try(ctx context.Context, timeout time.Duration, attempt func(context.Context) error) error {
	// A member that has no leader then refuses at once, where it would hang.
	ctx, cancel := context.WithTimeout(clientv3.WithRequireLeader(ctx), timeout)
	defer cancel()
	return attempt(ctx)
}

// Denied reports whether etcd refused a call for want of a user or a permission.
func Denied(err error) bool {
	var refusal rpctypes.EtcdError
	return errors.As(err, &refusal) && refusal.Code() == codes.PermissionDenied ||
		errors.Is(err, rpctypes.ErrUserEmpty) || errors.Is(err, rpctypes.ErrAuthFailed) || Passwordless(err)
}

// Passwordless reports whether a login failed because the account has no password. etcd has no code for that.
func Passwordless(err error) bool {
	return err != nil && strings.Contains(err.Error(), "password was given for no password user")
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
