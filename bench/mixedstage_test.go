package bench_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/bench/mixed"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
)

// stagePatience is how long the largest cluster may take to settle.
const stagePatience = 10 * time.Minute

// A mixedStage is a mixed cluster that has settled on a stock etcd, under a coordinator in a process of its own.
type mixedStage struct {
	store
	*standIns
	specs *mixed.Cluster
	// filled is how long the specs took to apply and settle.
	filled time.Duration
}

func startMixedStage(tb testing.TB, specs *mixed.Cluster) *mixedStage {
	return startMixedStageOn(tb, harness.StartEtcd(tb), keys.Prefix(), specs)
}

func startMixedStageOn(tb testing.TB, etcd *harness.Cluster, prefix string, specs *mixed.Cluster) *mixedStage {
	s := &mixedStage{store: store{etcd.Under(prefix), tb}, specs: specs}
	s.standIns = startStandIns(tb, s.Connect(s.Endpoints...), records.Under(prefix))
	s.startCoordinator("c0")
	s.awaitSettled() // for its first minute, a leader is slow on purpose to replace the workers that were there before it
	s.join(specs.Workers...)
	s.awaitSettled()
	s.filled = timed(func() {
		s.applySpecs(admin.Specs{Queues: specs.Queues, Users: specs.Users})
		s.applySpecs(admin.Specs{Sets: specs.Sets})
		s.awaitSettled()
		s.applySpecs(admin.Specs{Jobs: slices.Concat(specs.Jobs, specs.Backlog), Reservations: specs.Reservations})
		s.awaitSettled()
	})
	return s
}

// startCoordinator adds one to Coordinators, and returns the address of its HTTP server once it stands for election.
func (s *mixedStage) startCoordinator(name string, flags ...string) (address string) {
	address, tb := harness.FreeAddress(), s.store.tb
	flags = append(flags, "--name", name, "--endpoints", s.Endpoints[0], "--prefix", s.keys.Prefix(), "--http", address, "--log-level", "warn", "--ttl", "60s")
	s.Coordinators = append(s.Coordinators, harness.Start(tb, name, "coordinator", flags...))
	harness.Eventually(tb, name+" stands", func() bool { return slices.Contains(s.Standing(), name) })
	return address
}

func (s *mixedStage) applySpecs(specs admin.Specs) {
	_, err := s.Admin.Apply(s.store.tb.Context(), specs)
	require.NoError(s.store.tb, err)
}

// awaitSettled waits until the leader has settled on all the inputs so far.
func (s *mixedStage) awaitSettled() {
	tb := s.store.tb
	ctx, cancel := context.WithTimeout(tb.Context(), stagePatience)
	defer cancel()
	require.NoError(tb, s.Admin.Wait(ctx))
}
