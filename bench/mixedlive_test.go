package bench_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/bench/mixed"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

// joinGap keeps one join from counting as a burst with the last.
const joinGap = 1100 * time.Millisecond

// BenchmarkMixedLive times changes to a live cluster, each until the leader has written that it has settled.
func BenchmarkMixedLive(b *testing.B) {
	atEachSize(b, func(b *testing.B, c *mixed.Cluster) {
		s := startMixedStage(b, c)
		report(b, "fill", s.filled)
		reportMemory(b, "stored", bytesOf(s.read(s.keys.Prefix(), 0)))
		probe := watchProbe(b, s.Client, s.Connect(s.Endpoints...))
		report(b, "put-to-watch", medianOf(99, func(int) time.Duration { return probe() }))
		s.timeWorkers(b)
		s.timeSpecs(b)
		s.timeRouter(b)
		s.timeChurn(b)
	})
}

const liveRounds = 9

// settle times a change that writes or deletes some input.
func (s *mixedStage) settle(change func()) lap {
	before, err := s.Client.Get(s.store.tb.Context(), s.keys.Of(records.ClusterStatus))
	require.NoError(s.store.tb, err)
	return timeUntil(s.store, s.keys.Of(records.ClusterStatus), change, func(status records.ClusterRecord) bool {
		return status.Settled && status.Revision > before.Header.Revision
	})
}

// replace has a new worker join in the place of one that was lost.
func (s *mixedStage) replace(lost string) {
	at := slices.IndexFunc(s.specs.Workers, func(w model.Worker) bool { return w.Name == lost })
	s.specs.Workers[at] = s.specs.NewWorker()
	s.join(s.specs.Workers[at])
}

func (s *mixedStage) timeWorkers(b *testing.B) {
	var joins []time.Duration
	written := 0
	report(b, "leave", medianOf(liveRounds, func(i int) time.Duration {
		time.Sleep(joinGap)
		left := s.settle(func() { s.lose(s.specs.Workers[i].Name) })
		written += bytesOf(s.history(left))
		joins = append(joins, s.settle(func() { s.replace(s.specs.Workers[i].Name) }).took)
		return left.took
	}))
	reportMemory(b, "leave-written", written/liveRounds)
	report(b, "join", median(joins))
}

// A passingSpec is a kind of object that comes and goes. Adding one returns how to delete it.
type passingSpec struct {
	name string
	add  func() (remove func() error)
}

func (s *mixedStage) passingSpecs() []passingSpec {
	ctx := s.store.tb.Context()
	return []passingSpec{
		{"set", func() func() error {
			set := s.specs.NewSet()
			s.applySpecs(admin.Specs{Sets: []model.PartitionSet{set}})
			return func() error { return s.Admin.DeleteSet(ctx, set.Name) }
		}},
		{"job", func() func() error {
			job := s.specs.NewJob()
			s.applySpecs(admin.Specs{Jobs: []model.Job{job}})
			return func() error { return s.Admin.DeleteJob(ctx, job.ID()) }
		}},
		{"reservation", func() func() error {
			request := s.specs.NewReservation()
			s.applySpecs(admin.Specs{Reservations: []model.Reservation{request}})
			return func() error { return s.Admin.DeleteReservation(ctx, request.ID()) }
		}},
	}
}

func (s *mixedStage) timeSpecs(b *testing.B) {
	for _, kind := range s.passingSpecs() {
		var deletions []time.Duration
		report(b, "add-"+kind.name, medianOf(liveRounds, func(int) time.Duration {
			var remove func() error
			added := s.settle(func() { remove = kind.add() })
			deletions = append(deletions, s.settle(func() { require.NoError(b, remove()) }).took)
			return added.took
		}))
		report(b, "delete-"+kind.name, median(deletions))
	}
}

func (s *mixedStage) timeChurn(b *testing.B) {
	reportFigure(b, "churn-etcd-cpu-%", cpuShare(s.Etcd, func() {
		reportFigure(b, "churn-cpu-%", cpuShare(s.Coordinators[0], func() {
			s.churn(b, 10)
			report(b, "churn-to-settled", timed(s.awaitSettled))
		}))
	}))
	reportResident(b, "etcd", s.Etcd)
}

// cpuShare is the percentage of a core that a process uses while something is done.
func cpuShare(process *harness.Process, during func()) float64 {
	used := process.CPUTime()
	took := timed(during)
	return 100 * float64(process.CPUTime()-used) / float64(took)
}

// churn keeps up the same changes at every size, without waiting for the leader. In each second it replaces a worker, and adds and
// deletes five objects of each kind.
func (s *mixedStage) churn(b *testing.B, seconds int) {
	const stepsEach = 5
	steps := time.NewTicker(time.Second / stepsEach)
	defer steps.Stop()
	var removals []func() error
	for step := range seconds * stepsEach {
		<-steps.C
		if at := step / stepsEach; step%stepsEach == 0 {
			s.lose(s.specs.Workers[at].Name)
			s.replace(s.specs.Workers[at].Name)
		}
		for _, kind := range s.passingSpecs() {
			if removals = append(removals, kind.add()); step >= stepsEach {
				require.NoError(b, removals[0]())
				removals = removals[1:]
			}
		}
	}
}
