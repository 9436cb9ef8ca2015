package router_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/router"
	"github.com/coordinator/coordinator/internal/testproxy"
	"github.com/coordinator/coordinator/model"
)

const patience = time.Minute

var keys = records.Under("")

// A fixture has no leader, so that the test decides what is written, and in which order.
type fixture struct {
	*coordtest.Cluster
	t *testing.T
}

func start(t *testing.T) fixture {
	t.Parallel()
	return fixture{coordtest.StartEtcd(t), t}
}

func (f fixture) open(client *clientv3.Client) *router.Router {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), patience)
	defer cancel()
	r, err := router.Open(ctx, router.Config{Client: client, Set: "orders", Logger: f.Logger})
	require.NoError(f.t, err)
	f.t.Cleanup(r.Close)
	return r
}

// write gives each operation a revision of its own, and returns the last.
func (f fixture) write(ops ...clientv3.Op) (revision int64) {
	f.t.Helper()
	for _, op := range ops {
		response, err := f.Client.Txn(f.t.Context()).Then(op).Commit()
		require.NoError(f.t, err)
		revision = response.Header.Revision
	}
	return revision
}

// await looks again only when the router says that it has changed.
func (f fixture) await(r *router.Router, condition func() bool) {
	f.t.Helper()
	timeout := time.After(patience)
	for changed := r.Changed(); !condition(); changed = r.Changed() {
		select {
		case <-changed:
		case <-timeout:
			f.t.Fatal("the router did not catch up")
		}
	}
}

// sync waits until the router has applied every page written so far.
func (f fixture) sync(r *router.Router) {
	f.t.Helper()
	marker := strconv.FormatInt(f.write(clientv3.OpPut("elsewhere", "")), 10)
	f.write(putPage(999, led(marker, "w", 1)))
	f.await(r, func() bool { return primaryOf(r, marker) != "" })
}

func endpoint(worker string) model.Endpoint {
	return model.Endpoint{Worker: worker, Address: worker + ".example:7000"}
}

func led(partition, primary string, token model.Token, standbys ...model.Endpoint) model.Route {
	return model.Route{Partition: partition, Primary: endpoint(primary), Token: token, Standbys: standbys}
}

func pageKey(number int) string { return keys.Routes(model.RoutePageID{Set: "orders", Number: number}) }

func putPage(number int, routes ...model.Route) clientv3.Op {
	return clientv3.OpPut(pageKey(number), string(records.EncodeRoutes(model.RoutePage{Routes: routes})))
}

var setKey = keys.Named(records.AcceptedSet, "orders")

func putSet(partitions model.Partitions) clientv3.Op {
	set := records.SetRecord{PartitionSet: model.PartitionSet{Name: "orders", Partitions: partitions}, Incarnation: 1}
	return clientv3.OpPut(setKey, string(records.Encode(&set)))
}

func primaryOf(r *router.Router, partition string) string {
	primary, _ := r.Primary(partition)
	return primary.Worker
}

func partitionOf(r *router.Router, key string) string {
	partition, _ := r.Partition(key)
	return partition
}

func TestFollowsRoutes(t *testing.T) {
	f := start(t)
	a, b := endpoint("a"), endpoint("b")
	f.write(putPage(0, led("0", "a", 5, b), model.Route{Partition: "eu/west 1", Standbys: []model.Endpoint{b}}))
	r := f.open(f.Client)

	primary, ok := r.Primary("0")
	require.True(t, ok)
	require.Equal(t, router.Primary{Endpoint: a, Token: 5}, primary)
	before := r.Replicas("0")
	require.Equal(t, []model.Endpoint{a, b}, before)
	_, ok = r.Primary("eu/west 1")
	require.False(t, ok)
	require.Equal(t, []model.Endpoint{b}, r.Replicas("eu/west 1"))

	f.write(putPage(0, led("0", "b", 6)))
	f.sync(r)
	require.Equal(t, []model.Endpoint{b}, r.Replicas("0"))
	require.Empty(t, r.Replicas("eu/west 1"))
	require.Equal(t, []model.Endpoint{a, b}, before, "an answer changed after it was given")

	f.write(clientv3.OpDelete(pageKey(0)))
	f.await(r, func() bool { return len(r.Replicas("0")) == 0 })
}

func TestHashesKeysToTheSetsPartitions(t *testing.T) {
	f := start(t)
	r := f.open(f.Client)
	_, ok := r.Partition("a")
	require.False(t, ok)

	f.write(putSet(model.Partitions{Count: 1000}))
	f.await(r, func() bool { return partitionOf(r, "a") == "163" })

	f.write(putSet(model.Partitions{Named: []model.Partition{{Name: "z"}, {Name: "y"}, {Name: "x"}}}), putPage(0, led("tenant", "a", 1)))
	f.await(r, func() bool { return partitionOf(r, "a") == "x" && primaryOf(r, "tenant") == "a" })
	hashedTo := map[string]bool{}
	for i := range 100 {
		hashedTo[partitionOf(r, strconv.Itoa(i))] = true
	}
	require.Equal(t, map[string]bool{"x": true, "y": true, "z": true}, hashedTo)

	f.write(clientv3.OpDelete(setKey))
	f.await(r, func() bool { return partitionOf(r, "a") == "" })
}

func TestPartitionReappearsOnAnotherPage(t *testing.T) {
	for _, pages := range [][2]int{{1, 2}, {2, 1}} {
		from, to := pages[0], pages[1]
		add, drop := putPage(to, led("p", "new", 2)), putPage(from, led("q", "old", 1))
		for name, writes := range map[string][]clientv3.Op{
			"added":               {add},
			"added, then dropped": {add, drop},
			"added, then deleted": {add, clientv3.OpDelete(pageKey(from))},
			"dropped, then added": {drop, add},
		} {
			t.Run(name+" to page "+strconv.Itoa(to), func(t *testing.T) {
				f := start(t)
				f.write(putPage(from, led("p", "old", 1), led("q", "old", 1)))
				r := f.open(f.Client)
				for _, op := range writes {
					f.write(op)
					f.sync(r)
				}
				require.Equal(t, "new", primaryOf(r, "p"))
				require.Equal(t, "new", primaryOf(f.open(f.Client), "p"), "a router that loads both pages at once")

				f.write(clientv3.OpDelete(pageKey(to)))
				f.sync(r)
				require.Empty(t, r.Replicas("p"))
			})
		}
	}
}

func TestDamagedKeysAreIgnored(t *testing.T) {
	f := start(t)
	f.write(putSet(model.Partitions{Count: 8}), putPage(0, led("0", "a", 1)))
	r := f.open(f.Client)

	changed := r.Changed()
	f.write(clientv3.OpPut(setKey, `{"format":1,"name":"orders","partitions":-1}`))
	<-changed
	require.Equal(t, "2", partitionOf(r, "a"))

	good := string(putPage(0, led("0", "b", 2)).ValueBytes())
	f.write(clientv3.OpPut(keys.Pages(records.RoutePage, "orders")+"stray", good))
	for _, damage := range [][2]string{
		{good, "garbage"},
		{`"format":1`, `"format":2`},
		{`[0]`, `[1]`},
		{`[0]`, `[-1]`},
		{`[0]`, `[]`},
		{`"token":2`, `"token":-2`},
		{`"partition":"0"`, `"partition":""`},
		{`"name":"b"`, `"name":"b/c"`},
		{`b.example:7000`, ``},
		{`b.example:7000`, `\u001b[2J`},
	} {
		f.write(clientv3.OpPut(pageKey(0), strings.Replace(good, damage[0], damage[1], 1)))
		f.sync(r)
		require.Equal(t, "a", primaryOf(r, "0"), damage[1])
	}
	require.Empty(t, f.open(f.Client).Replicas("0"))

	f.write(clientv3.OpPut(pageKey(0), good))
	f.await(r, func() bool { return primaryOf(r, "0") == "b" })
}

func TestWaitPrimary(t *testing.T) {
	f := start(t)
	f.write(putPage(0, led("0", "a", 5)))
	r := f.open(f.Client)
	primary, err := r.WaitPrimary(t.Context(), "0", 0)
	require.NoError(t, err)
	require.Equal(t, "a", primary.Worker)

	successor := make(chan router.Primary, 1)
	go func() {
		next, _ := r.WaitPrimary(t.Context(), "0", primary.Token)
		successor <- next
	}()
	f.write(putPage(0, led("0", "a", 5, endpoint("b"))))
	f.sync(r)
	f.write(putPage(0, led("0", "b", 6)))
	require.Equal(t, router.Primary{Endpoint: endpoint("b"), Token: 6}, <-successor)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = r.WaitPrimary(ctx, "1", 0)
	require.ErrorIs(t, err, context.Canceled)
	r.Close()
	_, err = r.WaitPrimary(t.Context(), "1", 0)
	require.ErrorIs(t, err, router.ErrClosed)
}

func TestH10KeepsItsCopyAndCatchesUpAfterCompaction(t *testing.T) {
	f := start(t)
	link := testproxy.Start(t, f.Endpoints[0])
	f.write(putSet(model.Partitions{Count: 8}), putPage(0, led("0", "a", 1)), putPage(1, led("1", "a", 1)), putPage(2, led("2", "a", 1)))
	client := f.Connect(link.URL)
	r := f.open(client)

	link.Cut()
	last := f.write(putSet(model.Partitions{Count: 64}), putPage(0, led("0", "b", 2)), clientv3.OpDelete(pageKey(1)), putPage(3, led("3", "b", 2)))
	_, err := f.Client.Compact(t.Context(), last, clientv3.WithCompactPhysical())
	require.NoError(t, err)
	view := func() string {
		return strings.Join([]string{partitionOf(r, "a"), primaryOf(r, "0"), primaryOf(r, "1"), primaryOf(r, "2"), primaryOf(r, "3")}, ",")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err = router.Open(ctx, router.Config{Client: client, Set: "orders"})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.Equal(t, "2,a,a,a,", view())

	link.Mend()
	f.await(r, func() bool { return view() == "31,b,,a,b" })
}

func TestNeedsAccessOnlyToItsOwnSet(t *testing.T) {
	f := start(t)
	must := func(_ any, err error) { require.NoError(t, err) }
	ctx, read, folder := t.Context(), clientv3.PermissionType(clientv3.PermRead), keys.Pages(records.RoutePage, "orders")
	f.write(putSet(model.Partitions{Count: 8}), putPage(0, led("0", "a", 1)))
	for _, name := range []string{"root", "client"} {
		must(f.Client.UserAdd(ctx, name, "test"))
		must(f.Client.RoleAdd(ctx, name))
		must(f.Client.UserGrantRole(ctx, name, name))
	}
	must(f.Client.RoleGrantPermission(ctx, "client", setKey, "", read))
	must(f.Client.RoleGrantPermission(ctx, "client", folder, clientv3.GetPrefixRangeEnd(folder), read))
	must(f.Client.AuthEnable(ctx))
	client, err := connect.Dial(connect.Config{Endpoints: f.Endpoints, User: "client", Password: "test"}, hclog.NewNullLogger())
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })

	r := f.open(client)
	require.Equal(t, "a", primaryOf(r, "0"))
	require.Equal(t, "2", partitionOf(r, "a"))
	_, err = router.Open(ctx, router.Config{Client: client, Set: "orders-2"})
	require.ErrorIs(t, err, rpctypes.ErrPermissionDenied)
}

func TestBadConfig(t *testing.T) {
	_, err := router.Open(t.Context(), router.Config{Set: "orders"})
	require.EqualError(t, err, `route to set "orders": a client is required`)
	_, err = router.Open(t.Context(), router.Config{Client: &clientv3.Client{}})
	require.EqualError(t, err, `route to set "": its name must not be empty`)
}
