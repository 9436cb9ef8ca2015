// Package e2e_test drives the built programs as separate processes.
package e2e_test

import (
	"fmt"
	"testing"

	"github.com/coordinator/coordinator/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// shortTTL is for the processes that a test is going to kill or freeze.
const shortTTL = "3s"

// withEachEtcd runs a test on embedded members, and on a separate etcd.
func withEachEtcd(t *testing.T, options harness.Options, test func(*testing.T, *harness.Cluster)) {
	t.Helper()
	t.Parallel()
	for _, separate := range []bool{false, true} {
		t.Run(etcdName(separate), func(t *testing.T) {
			t.Parallel()
			options := options
			options.SeparateEtcd = separate
			test(t, harness.StartCluster(t, options))
		})
	}
}

func etcdName(separate bool) string {
	if separate {
		return "separate"
	}
	return "embedded"
}

var (
	oneCoordinator    = harness.Options{Coordinators: 1}
	threeCoordinators = harness.Options{Coordinators: 3, Flags: []string{"--ttl", shortTTL}}
)

func startWorkers(c *harness.Cluster, n int, args ...string) {
	for range n {
		c.StartWorker(fmt.Sprint("w", len(c.Workers)), args...)
	}
}
