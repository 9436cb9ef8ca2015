package embedded

import (
	"context"
	"fmt"
	"slices"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/storage/schema"
)

// An outage is a stretch of time in which etcd refuses writes, because some member has reached its quota.
type outage struct {
	// alarms have been the same since a time.
	alarms []uint64
	since  time.Time

	// data is the bytes of all keys and values, as they were after the compaction at a revision.
	data, weighedAt int64

	packed, explained bool
}

func (o outage) began() bool { return !o.since.IsZero() }

// spaceAlarms lists the IDs under which an alarm for lack of space is up.
func spaceAlarms(alarms []*pb.AlarmMember) (ids []uint64) {
	for _, alarm := range alarms {
		if alarm.Alarm == pb.AlarmType_NOSPACE {
			ids = append(ids, alarm.MemberID)
		}
	}
	slices.Sort(ids)
	return ids
}

// makeRoom takes the next step out of an outage. Each member keeps its own alarm up until its own file has room.
func (u *upkeep) makeRoom(ctx context.Context, alarms []uint64) error {
	if !u.outage.began() {
		u.log.Warn("etcd has reached its quota and refuses writes; making room")
	}
	if !slices.Equal(alarms, u.outage.alarms) {
		u.outage.alarms, u.outage.since = alarms, time.Now()
	}
	if err := u.compact(ctx, u.server.KV().Rev()); err != nil {
		return err
	}
	self, space := uint64(u.server.MemberID()), u.space()
	overdue := time.Since(u.outage.since) > u.longestTurn()
	switch {
	case space.hasRoom() && overdue:
		// Their members are dead or removed. One that comes back raises its alarm again if it has to.
		return u.disarm(ctx, alarms...)
	case space.hasRoom():
		return u.disarm(ctx, slices.DeleteFunc(slices.Clone(alarms), func(id uint64) bool { return id != self && id != u.flag() })...)
	case !slices.Contains(alarms, self):
		_, err := u.alarm(ctx, pb.AlarmRequest_ACTIVATE, self)
		return err
	case space.wouldHaveRoom() || u.worthPacking(space):
		return u.inFlaggedTurn(ctx, overdue, func() error {
			err := u.defragment()
			u.outage.packed = err == nil
			return err
		})
	case !u.outage.explained && u.recounted >= fewRecounts:
		u.outage.explained = true
		u.log.Error("etcd is full of live data; delete what is not needed, or restart each coordinator with a higher --quota-backend-bytes",
			"size", inBytes(space.size), "quota", inBytes(space.quota))
	}
	return nil
}

// worthPacking reports whether the pages in use are largely empty, as compaction can leave them.
// Defragmenting a file that is truly full would be the longest pause of all, and for nothing.
func (u *upkeep) worthPacking(space space) bool {
	if u.outage.weighedAt != u.compacted {
		u.outage.weighedAt, u.outage.data = u.compacted, 0
		tx := u.server.Backend().ConcurrentReadTx()
		defer tx.RUnlock()
		_ = tx.UnsafeForEach(schema.Key, func(key, value []byte) error { // only the visitor can fail
			u.outage.data += int64(len(key) + len(value))
			return nil
		})
	}
	return !u.outage.packed && u.outage.data < space.inUse/10*7
}

func (u *upkeep) disarm(ctx context.Context, ids ...uint64) error {
	for _, id := range ids {
		if _, err := u.alarm(ctx, pb.AlarmRequest_DEACTIVATE, id); err != nil {
			return err
		}
	}
	return nil
}

func (u *upkeep) alarm(ctx context.Context, action pb.AlarmRequest_AlarmAction, id uint64) ([]uint64, error) {
	response, err := u.server.Alarm(ctx, &pb.AlarmRequest{Action: action, MemberID: id, Alarm: pb.AlarmType_NOSPACE})
	if err != nil {
		return nil, fmt.Errorf("alarm %v: %w", action, err)
	}
	return spaceAlarms(response.Alarms), nil
}
