package lease

import (
	"context"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/retry"
)

// Outdated signals that etcd has had an election since the lease was granted.
//
// A member that was frozen while it led etcd knows nothing of the renewals since. On waking it may take
// the leases that it knows for expired, and have the new leader revoke them. It cannot know a later one.
func (l *Lease) Outdated() <-chan struct{} { return l.outdated }

// Replace gets a new ID, and calls move to put every key on it. Holds go on as they were, and until move
// has returned they rest on both leases. The old one is left to expire. After an error, the lease is only to be revoked.
func (l *Lease) Replace(ctx context.Context, move func() error) error {
	granted, _, err := l.grant(ctx)
	if err != nil {
		return err
	}
	l.kept.Store(&kept{ids: []clientv3.LeaseID{l.ID, granted.ID}, term: granted.RaftTerm})
	// The hold may have been extended while the answer was on its way.
	if err := retry.Do(ctx, l.config.Logger, "renew a new lease", func(ctx context.Context) error {
		_, err := l.config.Client.KeepAliveOnce(ctx, granted.ID)
		return err
	}); err != nil {
		return fmt.Errorf("renew a new lease: %w", err)
	}
	l.outdated.Silence() // the next renewal says so again if it still is
	l.ID = granted.ID
	if err := move(); err != nil {
		return err
	}
	l.kept.Store(&kept{ids: []clientv3.LeaseID{l.ID}, term: granted.RaftTerm})
	return nil
}

// kept is what is being renewed, and etcd's term when the latest of that was granted.
type kept struct {
	ids  []clientv3.LeaseID
	term uint64
}
