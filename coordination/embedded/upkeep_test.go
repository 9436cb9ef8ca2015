package embedded_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/embedded"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/lease"
)

const smallQuota = 4 << 20

var bulk = strings.Repeat("x", 128<<10)

// refuses puts a large value, and reports whether etcd lacked the space.
func (f *fleet) refuses(key string) (full bool) {
	f.t.Helper()
	f.do(func(ctx context.Context) error {
		_, err := f.client.Put(ctx, key, bulk)
		if full = errors.Is(err, rpctypes.ErrNoSpace); full {
			return nil
		}
		return err
	})
	return full
}

// fill writes new keys until every member has found that it can free nothing.
func (f *fleet) fill() {
	f.t.Helper()
	next := 0
	harness.Eventually(f.t, "every member is full", func() bool {
		for !f.refuses(fmt.Sprint("bulk/", next)) {
			next++
		}
		return !slices.ContainsFunc(f.configs, func(c embedded.Config) bool {
			return !strings.Contains(f.log.String(), c.Name+": etcd is full of live data; delete what is not needed")
		})
	})
}

func (f *fleet) awaitLog(text string, times int) {
	f.t.Helper()
	harness.Eventually(f.t, "the log has "+text, func() bool { return strings.Count(f.log.String(), text) >= times })
}

func (f *fleet) awaitSmall(members ...int) {
	f.t.Helper()
	for _, i := range members {
		harness.Eventually(f.t, "the file has shrunk and no alarm is up", func() bool {
			status := f.status(i)
			return status.DbSize < smallQuota/4 && len(status.Errors) == 0
		})
	}
	f.must(clientv3.OpPut("after", "1"))
}

func TestRecoversFromAFullQuota(t *testing.T) {
	t.Parallel()
	for _, size := range []int{1, 3} {
		t.Run(fmt.Sprint(size, " members"), func(t *testing.T) {
			t.Parallel()
			f := startFleet(t, size, smallQuota)
			held, err := lease.Grant(t.Context(), lease.Config{Client: f.client, TTL: lease.DefaultTTL, Logger: hclog.NewNullLogger()})
			require.NoError(t, err)
			defer held.Abandon()
			first := held.Hold()

			f.fill()
			_, err = f.client.Put(t.Context(), "k", "v")
			require.ErrorIs(t, err, rpctypes.ErrNoSpace, "the alarm stays up while nothing can be freed")

			f.must(clientv3.OpDelete("bulk/", clientv3.WithPrefix()))
			f.awaitSmall([]int{0, 1, 2}[:size]...)
			require.Same(t, first, held.Hold(), "the lease was never in doubt")
		})
	}
}

func TestRecoversWhenStartedWithTheAlarmUp(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 1, smallQuota)
	f.fill()
	f.stop(0)
	require.NoError(t, f.start(0))
	before := f.log.String()
	f.awaitLog("full of live data", 2)
	require.NotContains(t, strings.TrimPrefix(f.log.String(), before), "defragmented", "that would be a pause for nothing")

	f.stop(0)
	f.configs[0].Quota = 1 << 30
	require.NoError(t, f.start(0))
	f.must(clientv3.OpPut("after", "1"))
}

func TestAlarmOfADeadMemberIsLifted(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 3, smallQuota, impatient)
	f.fill()
	f.stop(2)
	f.must(clientv3.OpDelete("bulk/", clientv3.WithPrefix()))
	f.awaitSmall(0, 1)

	require.NoError(t, f.start(2))
	f.awaitSmall(0, 1, 2)
}

func TestHistoryNeverKeepsTheQuotaFull(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 1, smallQuota)
	for full := false; !full; {
		full = f.refuses("one")
	}
	f.must(clientv3.OpPut("after", bulk))
	require.NotContains(t, f.log.String(), "full of live data")
}

func TestCompactsEarlyRatherThanFill(t *testing.T) {
	t.Parallel()
	// The file grows by a few megabytes more than is written.
	const quota = 32 << 20
	f := startFleet(t, 1, quota, func(c *embedded.Config) { c.History = time.Hour })
	for range 9 * quota / 16 / len(bulk) {
		f.must(clientv3.OpPut("one", bulk))
	}
	harness.Eventually(t, "the first write is compacted", func() bool {
		_, err := f.client.Get(t.Context(), "one", clientv3.WithRev(2))
		return errors.Is(err, rpctypes.ErrCompacted)
	})
	require.NotContains(t, f.log.String(), "reached its quota")
}

func TestDefragmentsOnlyOnceItPays(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 3, 4*smallQuota)
	for i := range 3 * smallQuota / 2 / len(bulk) {
		f.must(clientv3.OpPut(fmt.Sprint("bulk/", i), bulk))
	}
	forget := func(prefix string) {
		f.must(clientv3.OpDelete(prefix, clientv3.WithPrefix()))
		f.do(func(ctx context.Context) error {
			now, err := f.client.Get(ctx, "any")
			if err == nil {
				_, err = f.client.Compact(ctx, now.Header.Revision)
			}
			return err
		})
	}
	forget("bulk/1")
	harness.Eventually(t, "the freed pages are counted", func() bool {
		status := f.status(0)
		return status.DbSize-status.DbSizeInUse > 10*int64(len(bulk))
	})
	require.NotContains(t, f.log.String(), "defragmented")

	forget("bulk/")
	f.awaitSmall(0, 1, 2)
	f.awaitLog("defragmented etcd", 3)
	require.Equal(t, 3, strings.Count(f.log.String(), "defragmented"))
}

func TestMembersTakeTurns(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 3, smallQuota, hurried)
	// whileOneHas reports whether another member got a turn too.
	whileOneHas := func(firstFull, secondFull bool) (both bool) {
		for had := false; !had; {
			f.do(func(ctx context.Context) error {
				return f.members[0].InTurn(ctx, firstFull, func() error {
					had = true
					return f.members[1].InTurn(ctx, secondFull, func() error {
						both = true
						return nil
					})
				})
			})
		}
		return both
	}
	require.False(t, whileOneHas(false, false))
	require.False(t, whileOneHas(false, true), "the quota filled during a routine turn")
	f.fill()
	require.False(t, whileOneHas(true, true))
}

func TestMemberThatWasCutOffWhileFullTakesWritesAgain(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 3, smallQuota, impatient)
	f.fill()
	for _, link := range f.links {
		link.CutIf(f.links[2].URL) // members name their own URL in each request
	}
	f.links[2].Cut()
	f.client = dial(t, connect.Config{Endpoints: f.members[0].Endpoints()})
	f.must(clientv3.OpDelete("bulk/", clientv3.WithPrefix()))
	f.awaitSmall(0, 1)
	// After so many writes, the others can only send it their database.
	for range 700 {
		f.must(clientv3.OpPut("k", "v"))
	}

	for _, link := range f.links {
		link.Mend()
	}
	f.client = dial(t, connect.Config{Endpoints: f.members[2].Endpoints()})
	f.awaitSmall(2)
}

func TestUpkeepNeedsNoLogin(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 3, smallQuota, hurried)
	own, err := f.members[0].Connect()
	require.NoError(t, err)
	defer own.Close()
	f.client = own
	embedded.EnableAuth(t, own)
	f.fill()
	f.must(clientv3.OpDelete("bulk/", clientv3.WithPrefix()))
	f.must(clientv3.OpPut("after", "1"))
	for had := false; !had; {
		f.do(func(ctx context.Context) error {
			return f.members[1].InTurn(ctx, false, func() error {
				had = true
				return nil
			})
		})
	}
}

func TestPacksPagesThatAreHalfEmpty(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 1, 0)
	for batch := range 64 {
		var puts []clientv3.Op
		for i := range 128 {
			puts = append(puts, clientv3.OpPut(fmt.Sprint(i%2, "/", batch, "/", i), bulk[:500]))
		}
		f.must(clientv3.OpTxn(nil, puts, nil))
	}
	f.must(clientv3.OpDelete("0/", clientv3.WithPrefix()))
	f.stop(0)
	f.configs[0].Quota = smallQuota
	require.NoError(t, f.start(0))
	f.must(clientv3.OpPut("after", "1"))
	require.Contains(t, f.log.String(), "defragmented")
}

func TestMemoryDoesNotFollowWhatIsWritten(t *testing.T) {
	f := startFleet(t, 1, 0)
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	const writes, size = 2000, 16 << 10
	before := heap()
	for range writes {
		// It changes nothing, but goes through the log like any other write.
		f.must(clientv3.OpDelete(bulk[:size]))
	}
	require.Less(t, heap()-before, writes*size/2)
	snapshots, err := filepath.Glob(filepath.Join(f.configs[0].DataDir, "member/snap/*.snap"))
	require.NoError(t, err)
	require.NotEmpty(t, snapshots, "the log on disk is kept back to the last snapshot")
}

func TestLeasesAreRenewedWhileALoneMemberDefragments(t *testing.T) {
	t.Parallel()
	f := startFleet(t, 1, 0)
	granted, err := f.client.Grant(t.Context(), 600)
	require.NoError(t, err)
	finish := f.members[0].DefragmentSlowly()
	defer func() { require.NoError(t, finish()) }()
	harness.Eventually(t, "reads have stopped", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := f.client.Get(ctx, "k")
		return err != nil
	})
	f.do(func(ctx context.Context) error {
		renewed, err := f.client.KeepAliveOnce(ctx, granted.ID)
		if err == nil {
			require.Equal(t, granted.TTL, renewed.TTL)
		}
		return err
	})
}
