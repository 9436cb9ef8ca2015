package bench_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/bench/mixed"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

// BenchmarkMixedTakeover measures a leader that has settled, and then times two takeovers: at rest, and in the midst of churn.
// Their floor is one read of all the cluster's keys.
func BenchmarkMixedTakeover(b *testing.B) {
	atEachSize(b, func(b *testing.B, c *mixed.Cluster) {
		s := startMixedStage(b, c)
		read := medianOf(3, func(int) time.Duration {
			return timedClean(func() {
				_, err := s.Client.Get(b.Context(), s.keys.Prefix(), clientv3.WithPrefix())
				require.NoError(b, err)
			})
		})
		report(b, "etcd-read", read)
		takeOver := func(name string) {
			took := s.takeOver(b)
			report(b, name, took)
			reportFigure(b, name+"-x-read", float64(took)/float64(read))
		}

		s.startStandby("c1")
		s.measureRest(b)
		takeOver("at-rest")

		standby := s.startStandby("c2")
		reportFigure(b, "standby-churn-cpu-%", cpuShare(standby, func() { s.churn(b, 8) }))
		takeOver("in-churn")
	})
}

// measureRest is of a leader and its one standby.
func (s *mixedStage) measureRest(b *testing.B) {
	time.Sleep(6 * time.Second) // a coordinator gives its garbage back once it has rested for some seconds
	reportFigure(b, "settled-cpu-%", cpuShare(s.Coordinators[0], func() { time.Sleep(6 * time.Second) }))
	reportResident(b, "leader", s.Coordinators[0])
	reportResident(b, "standby", s.Coordinators[1])
}

func reportResident(b *testing.B, name string, process *harness.Process) {
	bytes, err := process.Memory()
	require.NoError(b, err)
	reportMemory(b, name, bytes)
}

// startStandby returns once the standby has read the cluster, which shows in its being idle.
func (s *mixedStage) startStandby(name string) *harness.Process {
	s.startCoordinator(name)
	standby := s.Coordinators[len(s.Coordinators)-1]
	for quiet := 0; quiet < 2; quiet++ {
		if cpuShare(standby, func() { time.Sleep(time.Second) }) > 2 {
			quiet = -1
		}
	}
	return standby
}

// takeOver kills the leader and applies a new set. It times from the deletion of the leader's key until the set's grants and status are written.
func (s *mixedStage) takeOver(b *testing.B) time.Duration {
	s.Coordinators[s.Leader()].Kill()
	set := s.specs.NewSet()
	s.applySpecs(admin.Specs{Sets: []model.PartitionSet{set}})
	oldest, err := s.Client.Get(b.Context(), s.keys.Of(records.Candidate), clientv3.WithFirstCreate()...)
	require.NoError(b, err)
	took := timeUntil(s.store, s.keys.Named(records.SetStatus, set.Name), func() {
		_, err := s.Client.Delete(b.Context(), string(oldest.Kvs[0].Key))
		require.NoError(b, err)
	}, func(status records.SetStatusRecord) bool { return status.Starting+status.Ready > 0 }).took
	s.awaitSettled()
	return took
}
