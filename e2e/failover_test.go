package e2e_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/internal/testproxy"
)

// steadyTTL lets a worker ride out several elections in etcd, which a busy machine can cause.
var steadyTTL = []string{"--ttl", "30s"}

// forget stops using a coordinator's embedded member, as a load balancer would.
func forget(c *harness.Cluster, coordinator int) {
	if len(c.Endpoints) > 1 {
		c.Endpoints = slices.Delete(slices.Clone(c.Endpoints), coordinator, coordinator+1)
		c.Client.SetEndpoints(c.Endpoints...)
	}
}

func awaitOtherLeader(t *testing.T, c *harness.Cluster, old int) {
	t.Helper()
	harness.Eventually(t, "another coordinator leads", func() bool { return c.Leader() != old })
	c.Coordinators[c.Leader()].AwaitLog("leading")
}

func TestKilledLeaderIsReplacedAndNoWorkerNotices(t *testing.T) {
	withEachEtcd(t, threeCoordinators, func(t *testing.T, c *harness.Cluster) {
		startWorkers(c, 3, steadyTTL...)
		c.Apply("orders", 12, 2)
		before := c.Settle(3)

		leader, killed := c.Leader(), time.Now()
		c.Coordinators[leader].Kill()
		forget(c, leader)
		awaitOtherLeader(t, c, leader)
		require.Equal(t, before, c.Settle(3))
		require.Empty(t, c.History().Since(killed))

		c.Workers[0].Stop()
		require.Equal(t, []int{12, 12}, loads(c.Settle(2)))
		c.RequirePromises()
	})
}

func TestSIGTERMHandsLeadershipOverWithoutWaitingForTheLease(t *testing.T) {
	withEachEtcd(t, harness.Options{Coordinators: 3, Flags: []string{"--ttl", "1h"}}, func(t *testing.T, c *harness.Cluster) {
		startWorkers(c, 1, steadyTTL...)
		c.Settle(1)
		leader := c.Leader()
		c.Coordinators[leader].Stop()
		forget(c, leader)
		awaitOtherLeader(t, c, leader)
	})
}

func TestH8LeaderDiesInTheMiddleOfARebalance(t *testing.T) {
	withEachEtcd(t, threeCoordinators, func(t *testing.T, c *harness.Cluster) {
		startWorkers(c, 3, steadyTTL...)
		c.Run("{kind: PartitionSet, name: orders, partitions: 12, replicas: 2, maxMoving: 6}", "apply", "-f", "-")
		c.Settle(3)
		began, settled := time.Now(), slices.Clone(c.Workers)

		// One move finishes, and the rest wait for their targets to be ready.
		s := newScript(t, `
			note start
			mkdir first 2>/dev/null || until [ -e release ]; do sleep 0.05; done
			echo ready >&3
			while read -r role token <&3; do echo ack >&3; done`)
		c.StartWorker("joiner", slices.Concat(steadyTTL, []string{"--wait-ready", "--follow-roles"}, s.command())...)
		c.Workers = settled
		harness.Eventually(t, "some moves have finished", func() bool {
			return len(s.notes()) == 6 && len(c.History().Since(began).Only(harness.Stopped)) > 0
		})

		leader := c.Leader()
		c.Coordinators[leader].Kill()
		forget(c, leader)
		awaitOtherLeader(t, c, leader)
		require.Less(t, len(c.History().Since(began).Only(harness.Stopped)), 6)
		s.touch("release")

		require.Equal(t, []int{6, 6, 6, 6}, loads(c.Settle(4)))
		require.Len(t, s.notes(), 6)
		require.Empty(t, c.History().Since(began).Only(harness.Started))
		require.Len(t, c.History().Since(began).Only(harness.Stopped), 6)
	})
}

func TestH9DeposedLeadersWriteIsRefused(t *testing.T) {
	withEachEtcd(t, oneCoordinator, func(t *testing.T, c *harness.Cluster) {
		// The leader to be deposed reaches etcd through a link that can hold its writes back.
		link := testproxy.Start(t, c.Endpoints[0])
		old := harness.Start(t, "old", "coordinator", "--name", "old", "--endpoints", link.URL, "--ttl", "1h")
		harness.Eventually(t, "both stand", func() bool { return len(c.Standing()) == 2 })
		require.NoError(t, c.Admin.Depose(t.Context(), "c0"))
		old.AwaitLog("leading")
		startWorkers(c, 2, steadyTTL...)
		c.Settle(2)

		link.HoldRequests()
		c.Apply("s", 4, 1)
		harness.Eventually(t, "it has sent its grants", func() bool { return link.Holds(`"grants"`) })
		old.Signal(syscall.SIGSTOP)
		require.NoError(t, c.Admin.Depose(t.Context(), "old"))
		granted := c.Settle(2)
		revision := resultsRevision(t, c)

		link.Mend()
		old.Signal(syscall.SIGCONT)
		old.AwaitLog("no longer the leader")
		harness.Eventually(t, "it stands again", func() bool { return slices.Equal(c.Standing(), []string{"c0", "old"}) })
		require.Equal(t, revision, resultsRevision(t, c))
		require.Equal(t, granted, c.Settle(2))
	})
}

func resultsRevision(t *testing.T, c *harness.Cluster) int64 {
	t.Helper()
	latest, err := c.Client.Get(t.Context(), "/coordinator/results/", append(clientv3.WithLastRev(), clientv3.WithPrefix())...)
	require.NoError(t, err)
	return latest.Kvs[0].ModRevision
}

func TestH10WatchersCatchUpAfterCompaction(t *testing.T) {
	withEachEtcd(t, oneCoordinator, func(t *testing.T, c *harness.Cluster) {
		toLeader, toWorker := testproxy.Start(t, c.Endpoints[0]), testproxy.Start(t, c.Endpoints[0])
		leader := harness.Start(t, "leader", "coordinator", "--name", "leader", "--endpoints", toLeader.URL, "--ttl", "1h")
		harness.Eventually(t, "both stand", func() bool { return len(c.Standing()) == 2 })
		require.NoError(t, c.Admin.Depose(t.Context(), "c0"))
		worker := c.StartWorker("w", "--endpoints", toWorker.URL, "--ttl", "1h")
		c.Settle(1)

		compact := func() {
			for range 3 {
				written, err := c.Client.Put(t.Context(), "elsewhere", "")
				require.NoError(t, err)
				_, err = c.Client.Compact(t.Context(), written.Header.Revision, clientv3.WithCompactPhysical())
				require.NoError(t, err)
			}
		}
		toLeader.Cut()
		toWorker.Cut()
		c.Apply("s", 4, 1)
		compact()
		toLeader.Mend()
		harness.Eventually(t, "the leader grants", func() bool { return strings.Contains(c.Run("", "get", "assignments"), "starting") })
		compact()
		toWorker.Mend()

		require.Len(t, c.Settle(1), 4)
		leader.AwaitLog("lost the watch")
		worker.AwaitLog("lost the watch")
	})
}

func TestH10MemberIsCutOffFromTheQuorum(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{Coordinators: 3, Partitionable: true, Flags: []string{"--ttl", shortTTL}})
	leader := c.Leader()

	// The worker's watches open on the leader's member, since it can reach no other at first.
	other := testproxy.Start(t, c.Endpoints[(leader+1)%3])
	other.Cut()
	worker := c.StartWorker("w", append([]string{"--endpoints", c.Endpoints[leader] + "," + other.URL}, steadyTTL...)...)
	c.Apply("before", 2, 1)
	c.Settle(1)
	other.Mend()

	mend := c.Isolate(leader) // coordctl goes on being given every member
	awaitOtherLeader(t, c, leader)
	c.Apply("during", 2, 1)
	require.Len(t, c.Settle(1), 4)
	require.Len(t, worker.Events(), 4)

	mend()
	harness.Eventually(t, "the old leader stands again", func() bool { return len(c.Standing()) == 3 })
}

func TestEverythingSurvivesARestartOfTheOnlyCoordinator(t *testing.T) {
	t.Parallel()
	address := harness.FreeAddress()
	c := harness.StartCluster(t, harness.Options{Coordinators: 1, Flags: []string{"--ttl", "1h", "--http", address}})
	startWorkers(c, 2, steadyTTL...)
	c.Apply("orders", 4, 2)
	before := c.Settle(2)

	killed := time.Now()
	c.Coordinators[0].Kill()
	c.Coordinators[0].Restart().AwaitLog("leading")
	require.Equal(t, before, c.Settle(2))
	require.Empty(t, c.History().Since(killed))
	for _, path := range []string{"/livez", "/readyz"} {
		require.Equal(t, http.StatusOK, statusOf(t.Context(), "http://"+address+path))
	}
}

func TestEtcdLogsThroughTheCoordinatorsLogger(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{Coordinators: 1, Flags: []string{"--log-level", "debug"}})
	log := c.Coordinators[0].Log()
	require.Contains(t, log, "[DEBUG] coordinator.etcd: ready to serve client requests")
	require.NotContains(t, log, `{"level":`, "etcd wrote through a logger of its own")
}

func TestCoordinatorIsNotReadyWithoutEtcd(t *testing.T) {
	t.Parallel()
	address, link := harness.FreeAddress(), testproxy.Start(t, harness.FreeAddress())
	p := harness.Start(t, "c", "coordinator", "--endpoints", link.URL, "--http", address)
	p.AwaitLog("cannot reach etcd")
	require.Equal(t, http.StatusOK, statusOf(t.Context(), "http://"+address+"/livez"))
	require.Equal(t, http.StatusServiceUnavailable, statusOf(t.Context(), "http://"+address+"/readyz"))
	p.Stop()
}

func statusOf(ctx context.Context, url string) int {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestWorkersAreOnLeasesThatAFrozenEtcdLeaderDoesNotKnow(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{Coordinators: 3})
	startWorkers(c, 2, "--ttl", "15s")
	c.Apply("orders", 4, 2)
	before := c.Settle(2)
	known := leasesOfWorkers(c)
	frozen := slices.IndexFunc(c.Endpoints, func(endpoint string) bool {
		status, err := c.Client.Status(t.Context(), endpoint)
		return err == nil && status.Leader == status.Header.MemberId
	})

	began := time.Now()
	c.Coordinators[frozen].Signal(syscall.SIGSTOP)
	forget(c, frozen)
	harness.Eventually(t, "no key is on a lease that it knows", func() bool {
		return !slices.ContainsFunc(leasesOfWorkers(c), func(id clientv3.LeaseID) bool { return slices.Contains(known, id) })
	})
	// Whether it revokes them on waking is a race inside etcd, so the test does that for it.
	for _, id := range known {
		require.NoError(t, lease.Revoke(t.Context(), c.Client, id))
	}
	c.Coordinators[frozen].Signal(syscall.SIGCONT)

	require.Equal(t, before, c.Settle(2))
	require.Empty(t, c.History().Since(began))
	c.RequirePromises()
}

// leasesOfWorkers has the lease of each registration and report.
func leasesOfWorkers(c *harness.Cluster) (leases []clientv3.LeaseID) {
	all, _ := c.Read()
	for _, r := range all {
		if r.Lease != clientv3.NoLease && !strings.Contains(r.Key, "/election/") {
			leases = append(leases, r.Lease)
		}
	}
	return leases
}
