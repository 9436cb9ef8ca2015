package bench_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/model"
)

const liveTrials = 3

var (
	small = shape{partitions: 1000, replicas: 3, workers: 10, sets: 1, zones: 3}
	large = shape{partitions: 100_000, replicas: 3, workers: 100, sets: 1, zones: 3}
	sizes = []shape{small, large}
)

// BenchmarkLive compares a whole cluster with Gazette's writes alone. Each trial has a fresh etcd.
func BenchmarkLive(b *testing.B) {
	gazette := medians(liveTrials, gazetteLive(large))
	b.Run(fmt.Sprint(large, "/written"), func(b *testing.B) {
		compare(b, large, medians(liveTrials, writesAlone(large))(b, cold), "gazette", gazette(b, cold))
	})
	benchmarkRunning(b, "running", large, medians(liveTrials, realWorkers(large, false)), gazette)
	benchmarkRunning(b, "routed", large, medians(1, realWorkers(large, true)), gazette)
	benchmarkRunning(b, "running", small, medians(1, realWorkers(small, false)), medians(1, gazetteLive(small)))
}

func benchmarkRunning(b *testing.B, variant string, s shape, ours, gazette outcomes) {
	for _, row := range []struct{ ours, theirs step }{{cold, cold}, {join, join}, {leave, leave}, {gracefulLeave, leave}} {
		b.Run(fmt.Sprint(s, "/", variant, "/", row.ours), func(b *testing.B) {
			compare(b, s, ours(b, row.ours), "gazette", gazette(b, row.theirs))
		})
	}
}

// realWorkers takes Gazette's steps in Gazette's order, each until every replica is started and acknowledged.
func realWorkers(s shape, addressed bool) scenario {
	return func(tb testing.TB) map[step]result {
		f, j := startFleet(tb, s, addressed), newJudge(tb, s)
		defer f.close()
		noted := func(l lap, r result) result {
			r.note = fmt.Sprintf("%d KiB written", bytesOf(f.history(l))>>10)
			if addressed {
				r.note += fmt.Sprintf("; %d routed", f.routed(l.to))
			}
			return r
		}
		measure := func(c change, do func(int) lap) result {
			l := do(c.worker)
			return noted(l, j.after(c, l.took, f.granted(l.to)))
		}
		first := f.cold()
		results := map[step]result{cold: noted(first, j.cold(first.took, f.granted(first.to)))}
		results[join] = measure(joinOf(s.joiner()), f.join)
		results[leave] = measure(leaveOf(s.leaver()), f.revoke)
		// The leaver comes back, so that both ways of leaving start from the same workers.
		measure(joinOf(s.leaver()), f.join)
		results[gracefulLeave] = measure(leaveOf(s.leaver()), f.exit)
		return results
	}
}

func writesAlone(s shape) scenario {
	return func(tb testing.TB) map[step]result {
		_, r := writeGrants(startStore(tb), s)
		return map[step]result{cold: r}
	}
}

// writeGrants times a new set until all its grants are written, for workers that are only registrations.
func writeGrants(st store, s shape) (lap, result) {
	register(st, s)
	l := timeUntil(st, keys.Named(records.SetStatus, s.spec().Name), func() { st.apply(s.spec()) },
		func(status records.SetStatusRecord) bool { return status.Starting == s.partitions*s.replicas })
	return l, newJudge(st.tb, s).cold(l.took, st.granted(l.to))
}

// register gives each worker a lease that outlasts the run, as Gazette's members have.
func register(st store, s shape) {
	var workers errgroup.Group
	workers.SetLimit(64)
	for _, w := range s.founders() {
		workers.Go(func() error {
			lease, err := st.Client.Grant(st.tb.Context(), int64(time.Hour.Seconds()))
			if err == nil {
				record := records.Encode(&records.WorkerRecord{Worker: model.Worker{Name: workerName(w), Labels: s.labelsOf(w)}})
				_, err = st.Client.Put(st.tb.Context(), keys.Named(records.Registration, workerName(w)), string(record), clientv3.WithLease(lease.ID))
			}
			return err
		})
	}
	require.NoError(st.tb, workers.Wait())
	st.awaitWorkers(s.workers)
}

// BenchmarkMillion compares a cold start with the time that etcd needs just to take what it wrote.
func BenchmarkMillion(b *testing.B) {
	s := shape{partitions: 1_000_000, replicas: 1, workers: 10_000, sets: 1, zones: 1}
	var (
		ours   []result
		floors []time.Duration
		stored []*mvccpb.KeyValue
		peak   int
	)
	for range liveTrials {
		isolated(b, func(tb testing.TB) {
			st := startStore(tb)
			l, r := writeGrants(st, s)
			ours, stored = append(ours, r), st.changedIn(l)
			// The leader reads its own writes back before it acts on another set, and that takes memory too.
			st.apply(model.PartitionSet{Name: "empty"})
			require.NoError(tb, st.Admin.WaitForSet(tb.Context(), "empty"))
			peak = max(peak, st.Coordinators[0].PeakMemory())
		})
		isolated(b, func(tb testing.TB) { floors = append(floors, barePuts(tb, stored)) })
	}
	show(b, "ours", s, middle(ours))
	fmt.Fprintf(b.Output(), "%-8s %10.3f ms; %d keys, %d KiB\n", "etcd", milliseconds(median(floors)), len(stored), bytesOf(stored)>>10)
	report(b, "etcd", median(floors))
	b.ReportMetric(float64(middle(ours).took)/float64(median(floors)), "times-etcd")
	b.ReportMetric(float64(peak)/(1<<20), "leader-peak-MiB")
}

// barePuts times the writes on a fresh etcd that nobody watches, in full transactions with four in flight.
func barePuts(tb testing.TB, writes []*mvccpb.KeyValue) time.Duration {
	st := store{harness.StartEtcd(tb), tb}
	var txns [][]clientv3.Op
	for run := range batch.Split(writes, sizeOf) {
		puts := make([]clientv3.Op, len(run))
		for i, write := range run {
			puts[i] = clientv3.OpPut(string(write.Key), string(write.Value))
		}
		txns = append(txns, puts)
	}
	var writers errgroup.Group
	writers.SetLimit(4)
	took := timedClean(func() {
		for _, puts := range txns {
			writers.Go(func() error {
				_, err := st.Client.Txn(tb.Context()).Then(puts...).Commit()
				return err
			})
		}
		require.NoError(tb, writers.Wait())
	})
	require.Equal(tb, bytesOf(writes), bytesOf(st.read(keys.Prefix(), 0)))
	return took
}
