package mirror_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/internal/testproxy"
)

type fixture struct {
	*coordtest.Cluster
	t    *testing.T
	feed *mirror.Feed
}

func follow(t *testing.T, c *coordtest.Cluster, endpoints ...string) fixture {
	t.Helper()
	m := mirror.Start(t.Context(), mirror.Config{Client: c.Connect(endpoints...), Key: "k/", Logger: c.Logger})
	t.Cleanup(m.Close)
	return fixture{c, t, m.Follow()}
}

func (f fixture) write(ops ...clientv3.Op) int64 {
	response, err := f.Client.Txn(f.t.Context()).Then(ops...).Commit()
	require.NoError(f.t, err)
	return response.Header.Revision
}

// changesUpTo gives each changed key's value, or "deleted".
func (f fixture) changesUpTo(revision int64) map[string]string {
	ctx, cancel := context.WithTimeout(f.t.Context(), 40*time.Second)
	defer cancel()
	changes, _, err := f.feed.Reach(ctx, revision)
	require.NoError(f.t, err)
	values := map[string]string{}
	for _, r := range changes {
		if values[r.Key] = string(r.Value); !r.Exists() {
			values[r.Key] = "deleted"
		}
	}
	return values
}

func TestCatchesUpAfterCompaction(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	link := testproxy.Start(t, c.Endpoints[0])
	f := follow(t, c, link.URL)
	require.Len(t, f.changesUpTo(f.write(clientv3.OpPut("k/same", "1"), clientv3.OpPut("k/changed", "1"), clientv3.OpPut("k/gone", "1"))), 3)

	link.Cut()
	f.write(clientv3.OpPut("k/changed", "2"), clientv3.OpDelete("k/gone"))
	f.write(clientv3.OpPut("elsewhere", ""))
	last := f.write(clientv3.OpPut("k/new", "3"))
	_, err := c.Client.Compact(t.Context(), last, clientv3.WithCompactPhysical())
	require.NoError(t, err)
	link.Mend()

	require.Equal(t, map[string]string{"k/changed": "2", "k/gone": "deleted", "k/new": "3"}, f.changesUpTo(last))
}

func TestLeavesASilentMember(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	links := []*testproxy.Proxy{testproxy.Start(t, c.Endpoints[0]), testproxy.Start(t, c.Endpoints[0])}
	links[1].Freeze()
	f := follow(t, c, links[0].URL, links[1].URL)
	f.changesUpTo(f.write(clientv3.OpPut("k/a", "1")))

	links[0].Freeze()
	links[1].Mend()
	require.Equal(t, map[string]string{"k/a": "2"}, f.changesUpTo(f.write(clientv3.OpPut("k/a", "2"))))
}

// A slow login has the same effect, since each stream has its own.
func TestOpensAWatchThatTakesLongerThanOneAttemptMay(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	link := testproxy.Start(t, c.Endpoints[0])
	link.Delay(retry.AttemptTimeout * 3 / 5)
	f := follow(t, c, link.URL)
	require.Equal(t, map[string]string{"k/a": "1"}, f.changesUpTo(f.write(clientv3.OpPut("k/a", "1"))))
}

func TestQuietWatchIsNotLoadedAgain(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	f := follow(t, c, c.Endpoints...)
	_, _, err := f.feed.Next(t.Context())
	require.NoError(t, err)
	select {
	case <-f.feed.Ready():
		t.Fatal("the mirror loaded again")
	case <-time.After(7 * time.Second):
	}
}

func TestShowsEachRevisionWhole(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	f := follow(t, c, c.Endpoints...)
	for i := range 200 {
		f.write(clientv3.OpPut("k/a", fmt.Sprint(i)), clientv3.OpPut("k/b", fmt.Sprint(i)))
		values := f.changesUpTo(0)
		require.Equal(t, values["k/a"], values["k/b"])
	}
}
