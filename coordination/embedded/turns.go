package embedded

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/lease"
)

// Members defragment in turn, so that the others can serve and lead meanwhile. The turn is a lease with a fixed ID,
// which etcd grants only once. A full etcd grants no lease and stores no key, but it does take alarms, so then the
// turn is a flag: an alarm under the complement of the member's ID.

// turnLease is far below the IDs that etcd makes up.
const turnLease = 0xdef4a9

func (u *upkeep) longestTurn() time.Duration { return u.shortestTurn + u.space().longestCopy() }

// inLeasedTurn does nothing if it is another's turn.
func (u *upkeep) inLeasedTurn(ctx context.Context, work func() error) error {
	if u.alone() {
		return work()
	}
	ctx = u.server.AuthStore().WithRoot(ctx)
	if taken, err := u.turnIsLeased(ctx); taken || err != nil {
		return err
	}
	_, err := u.server.LeaseGrant(ctx, &pb.LeaseGrantRequest{ID: turnLease, TTL: int64(u.longestTurn().Seconds())})
	if errors.Is(err, lease.ErrLeaseExists) {
		return nil
	} else if err != nil {
		return fmt.Errorf("take a turn to defragment: %w", err)
	}
	err = work()
	_, _ = u.server.LeaseRevoke(ctx, &pb.LeaseRevokeRequest{ID: turnLease}) // or else it expires
	return err
}

func (u *upkeep) turnIsLeased(ctx context.Context) (bool, error) {
	_, err := u.server.LeaseTimeToLive(ctx, &pb.LeaseTimeToLiveRequest{ID: turnLease})
	if errors.Is(err, lease.ErrLeaseNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (u *upkeep) flag() uint64 { return ^uint64(u.server.MemberID()) }

func (u *upkeep) othersFlags(alarms []uint64) []uint64 {
	return slices.DeleteFunc(slices.Clone(alarms), func(id uint64) bool {
		return id == u.flag() || !u.server.IsMemberExist(types.ID(^id))
	})
}

// inFlaggedTurn does nothing if it is another's turn, unless that is overdue.
// Each raises its flag before it looks for others, so of two that try at once at least one gives way.
func (u *upkeep) inFlaggedTurn(ctx context.Context, overdue bool, work func() error) error {
	if u.alone() {
		return work()
	}
	if others := u.othersFlags(u.outage.alarms); overdue {
		if err := u.disarm(ctx, others...); err != nil {
			return err
		}
	} else if taken, err := u.turnIsLeased(u.server.AuthStore().WithRoot(ctx)); taken || len(others) > 0 || err != nil {
		return err
	}
	if _, err := u.alarm(ctx, pb.AlarmRequest_ACTIVATE, u.flag()); err != nil {
		return err
	}
	alarms, err := u.alarm(ctx, pb.AlarmRequest_GET, 0)
	if err == nil && len(u.othersFlags(alarms)) == 0 {
		err = work()
	}
	return errors.Join(err, u.disarm(ctx, u.flag()))
}
