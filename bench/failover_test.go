package bench_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/election"
	"github.com/coordinator/coordinator/model"
)

const (
	ttl    = election.DefaultTTL
	trials = 8
)

// pause lets a kill fall anywhere between two renewals, and between two of etcd's scans for expired leases.
func pause() { time.Sleep(ttl/5 + rand.N(ttl/5)) }

func reportBeyondTTL(b *testing.B, samples []time.Duration) {
	report(b, "median-past-TTL", median(samples)-ttl)
	report(b, "worst-past-TTL", slices.Max(samples)-ttl)
}

// BenchmarkKilledWorker times SIGKILL until the last of the worker's partitions has a new primary.
func BenchmarkKilledWorker(b *testing.B) {
	c := harness.StartCluster(b, harness.Options{Coordinators: 1})
	c.Apply("s", 300, 2)
	for i := range 3 {
		c.StartWorker(fmt.Sprint("w", i))
	}
	var samples []time.Duration
	for i := range trials {
		victim := c.StartWorker(fmt.Sprint("victim", i))
		orphans := map[string]bool{}
		for _, a := range c.Settle(4) {
			if a.Worker == victim.Name && a.Role == model.Primary {
				orphans[a.Partition] = true
			}
		}
		require.NotEmpty(b, orphans)
		pause()
		killed := time.Now()
		victim.Kill()
		c.Settle(3)
		var last time.Time
		for _, e := range c.History().Since(killed) {
			if e.Role == model.Primary && orphans[e.Partition] {
				delete(orphans, e.Partition)
				last = e.Time
			}
		}
		require.Empty(b, orphans)
		samples = append(samples, last.Sub(killed))
	}
	reportBeyondTTL(b, samples)
}

// BenchmarkLeaderChange times a signal to the leader until the next has begun its epoch, and counts what workers saw.
func BenchmarkLeaderChange(b *testing.B) {
	for _, test := range []struct {
		name                       string
		separate, ledEtcd, sigterm bool
	}{
		{name: "killed/separate", separate: true},
		{name: "killed/embedded"},
		{name: "killed/embedded-led-etcd", ledEtcd: true},
		{name: "sigterm/separate", separate: true, sigterm: true},
		{name: "sigterm/embedded-led-etcd", ledEtcd: true, sigterm: true},
	} {
		b.Run(test.name, func(b *testing.B) {
			c := harness.StartCluster(b, harness.Options{Coordinators: 3, SeparateEtcd: test.separate})
			for i := range 3 {
				c.StartWorker(fmt.Sprint("w", i))
			}
			c.Settle(3)
			c.Apply("s", 300, 2)
			c.Settle(3)
			began := time.Now()

			var samples, elections []time.Duration
			for range trials {
				old := c.Leader()
				if !test.separate {
					moveEtcdLeader(b, c, old, test.ledEtcd)
				}
				sample, etcdElection := replaceLeader(b, c, old, test.sigterm)
				samples, elections = append(samples, sample), append(elections, etcdElection)
			}
			switch {
			case test.sigterm:
				report(b, "median", median(samples))
				report(b, "worst", slices.Max(samples))
			case test.ledEtcd:
				for i := range samples {
					samples[i] -= elections[i]
				}
				report(b, "median-etcd-election", median(elections))
				fallthrough
			default:
				reportBeyondTTL(b, samples)
			}
			b.ReportMetric(float64(len(c.History().Since(began))), "worker-events")
		})
	}
}

// moveEtcdLeader makes a coordinator's member lead etcd, or another's.
func moveEtcdLeader(b *testing.B, c *harness.Cluster, coordinator int, leads bool) {
	if !leads {
		coordinator = (coordinator + 1) % len(c.Endpoints)
	}
	harness.Eventually(b, "the right member leads etcd", func() bool {
		status, err := c.Client.Status(b.Context(), c.Endpoints[coordinator])
		if err != nil || status.Leader == status.Header.MemberId {
			return err == nil
		}
		_, _ = c.Client.MoveLeader(b.Context(), status.Header.MemberId) // only the present leader accepts
		return false
	})
	time.Sleep(time.Second) // a new etcd leader adds this much to every lease, until it is next renewed
}

// replaceLeader returns how long the cluster had no leader, and how much of that etcd had none.
func replaceLeader(b *testing.B, c *harness.Cluster, old int, sigterm bool) (took, etcdElection time.Duration) {
	survivor := c.Connect(c.Endpoints[(old+1)%len(c.Endpoints)])
	defer survivor.Close()
	epochs := survivor.Watch(b.Context(), records.Under("").Of(records.Epoch))
	pause()
	before, err := survivor.Status(b.Context(), survivor.Endpoints()[0])
	require.NoError(b, err)

	signalled := time.Now()
	if sigterm {
		c.Coordinators[old].Signal(syscall.SIGTERM)
	} else {
		c.Coordinators[old].Kill()
	}
	for {
		select {
		case <-epochs:
			took = time.Since(signalled)
			c.Coordinators[old].Wait()
			c.Coordinators[old] = c.Coordinators[old].Restart()
			harness.Eventually(b, "all three stand", func() bool { return len(c.Standing()) == 3 })
			return took, etcdElection
		case <-time.After(10 * time.Millisecond):
			now, err := survivor.Status(b.Context(), survivor.Endpoints()[0])
			if err == nil && etcdElection == 0 && now.Leader != 0 && now.Leader != before.Leader {
				etcdElection = time.Since(signalled)
			}
		}
	}
}

// BenchmarkStart times the coordinator's process from its start until it leads.
func BenchmarkStart(b *testing.B) {
	var fresh, again []time.Duration
	for range trials {
		var p *harness.Process
		args := []string{
			"--data-dir", b.TempDir(), "--listen-client-urls", "http://" + harness.FreeAddress(), "--listen-peer-urls", "http://" + harness.FreeAddress(),
		}
		start := func() {
			p = harness.Start(b, "c", "coordinator", args...)
			p.AwaitLog("leading")
		}
		fresh = append(fresh, timed(start))
		p.Kill()
		again = append(again, timed(start))
		p.Kill()
	}
	report(b, "worst-fresh", slices.Max(fresh))
	report(b, "worst-after-kill", slices.Max(again))
}
