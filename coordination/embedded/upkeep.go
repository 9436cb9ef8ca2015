package embedded

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
	"go.etcd.io/etcd/server/v3/storage/mvcc"

	"github.com/coordinator/coordinator/internal/retry"
)

// The looks after a compaction count its freed pages. A few find them all, unless a long read is under way.
const fewRecounts, mostRecounts = 2, 10

// pace is how long a member waits. Only this package's tests change it.
type pace struct {
	// lookEvery is the mean pause between looks. A look at a member that needs nothing reads only memory.
	lookEvery time.Duration
	// shortestTurn is how long a member with no data may take to defragment, before the others take it for dead.
	shortestTurn time.Duration
}

var usualPace = pace{lookEvery: 500 * time.Millisecond, shortestTurn: 10 * time.Second}

// upkeep keeps one member's database small, and within its quota. It calls the server directly,
// so it needs neither a leader among the coordinators, nor a login, nor room for a write.
type upkeep struct {
	server *etcdserver.EtcdServer
	door   *door
	log    hclog.Logger
	pace

	// revision is the store's at the last look, and compacted the last compaction that has left the file.
	revision, compacted int64
	// leastInUse since then tells growth, which may be history, from data that was there already.
	leastInUse int64
	recounted  int
	outage     outage
}

func (m *Member) upkeep() *upkeep {
	return &upkeep{server: m.etcd.Server, door: m.door, log: m.log, pace: m.pace}
}

func (u *upkeep) run(ctx context.Context) {
	// Uneven pauses keep members from asking for their turns at the same moment.
	for retry.Sleep(ctx, u.lookEvery/2+rand.N(u.lookEvery)) { //nolint:gosec // no secret rests on it
		if u.server.Leader() == 0 {
			continue
		}
		if err := u.look(ctx); err != nil && ctx.Err() == nil {
			u.log.Warn("etcd's upkeep failed; trying again", "error", err)
		}
	}
}

func (u *upkeep) look(ctx context.Context) error {
	u.recount()
	if alarms := spaceAlarms(u.server.Alarms()); len(alarms) > 0 {
		return u.makeRoom(ctx, alarms)
	}
	if u.space().overQuota() {
		// The next write would raise the alarm, and so would the lease for a turn.
		_, err := u.alarm(ctx, pb.AlarmRequest_ACTIVATE, uint64(u.server.MemberID()))
		return err
	}
	if u.outage.began() {
		u.log.Info("etcd has room again, and takes writes")
		u.outage = outage{}
	}

	earlier := u.revision
	u.revision = u.server.KV().Rev()
	upTo := u.server.KV().FirstRev()
	if u.leads() && u.space().crowdedSince(u.leastInUse) {
		upTo = max(upTo, earlier)
	}
	if err := u.compact(ctx, upTo); err != nil {
		return err
	}
	if !u.space().worthDefragmenting(u.alone()) {
		return nil
	}
	return u.inLeasedTurn(ctx, u.defragment)
}

func (u *upkeep) space() space {
	backend := u.server.Backend()
	return space{size: backend.Size(), inUse: backend.SizeInUse(), quota: u.server.Cfg.QuotaBackendBytes}
}

func (u *upkeep) leads() bool { return u.server.Leader() == u.server.MemberID() }

func (u *upkeep) alone() bool { return soleVoter(u.server) }

func soleVoter(server *etcdserver.EtcdServer) bool {
	return !slices.ContainsFunc(server.Cluster().Members(), func(m *membership.Member) bool { return !m.IsLearner && m.ID != server.MemberID() })
}

// compact returns once the history before a revision has left this member's file, whoever asked for that first.
func (u *upkeep) compact(ctx context.Context, revision int64) error {
	if revision <= u.compacted {
		return nil
	}
	if _, err := u.server.Compact(ctx, &pb.CompactionRequest{Revision: revision, Physical: true}); err != nil && !errors.Is(err, mvcc.ErrCompacted) {
		return fmt.Errorf("compact: %w", err)
	}
	u.compacted, u.recounted, u.leastInUse = revision, 0, u.space().inUse
	return nil
}

// recount brings the bytes in use up to date. A freed page counts until a later commit finds no reader left
// that could see it, and an idle member makes no commits.
func (u *upkeep) recount() {
	if u.recounted < mostRecounts {
		u.recounted++
		u.server.Backend().ForceCommit()
	}
	u.leastInUse = min(u.leastInUse, u.space().inUse)
}

// defragment stops this member's reads and writes for a while. etcd's leader holds the leases, so another leads first.
func (u *upkeep) defragment() error {
	if err := u.server.TryTransferLeadershipOnShutdown(); err != nil {
		return fmt.Errorf("hand over etcd's leadership before defragmenting: %w", err)
	}
	u.door.defragmenting.Store(true)
	defer u.door.defragmenting.Store(false)
	before, began := u.space(), time.Now()
	if err := u.server.Defragment(); err != nil {
		return fmt.Errorf("defragment: %w", err)
	}
	u.log.Info("defragmented etcd", "from", inBytes(before.size), "to", inBytes(u.space().size), "took", time.Since(began).Round(time.Millisecond))
	return nil
}
