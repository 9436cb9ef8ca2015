//go:build unix

package admin_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
	"github.com/coordinator/coordinator/scheduling/check"
)

// standIn registers workers, and reports for them that all they are granted is ready.
func standIn(b *testing.B, c *coordtest.Cluster, workers int) {
	b.Helper()
	ctx := b.Context()
	lease, err := c.Client.Grant(ctx, 3600)
	require.NoError(b, err)
	put := func(values map[string][]byte) {
		var ops []clientv3.Op
		for key, value := range values {
			ops = append(ops, clientv3.OpPut(key, string(value), clientv3.WithLease(lease.ID)))
		}
		for some := range slices.Chunk(ops, 120) {
			if _, err := c.Client.Txn(ctx).Then(some...).Commit(); ctx.Err() == nil && err != nil {
				b.Error(err)
			}
		}
	}
	registrations := map[string][]byte{}
	for i := range workers {
		w := model.Worker{Name: fmt.Sprint("w", i), Labels: map[string]string{"zone": fmt.Sprint(i % 4)}, Capacity: model.Resources{"cpu": 16 * model.Unit}}
		registrations[defaultKeys.Named(records.Registration, w.Name)] = records.Encode(&records.WorkerRecord{Worker: w})
	}
	put(registrations)
	pages := c.Client.Watch(ctx, defaultKeys.Of(records.GrantPage), clientv3.WithPrefix(), clientv3.WithFilterDelete())
	go func() {
		for changes := range pages {
			reports := map[string][]byte{}
			for _, e := range changes.Events {
				key := defaultKeys.Parse(string(e.Kv.Key))
				kind, report := readyReport(key, e.Kv.Value)
				reports[defaultKeys.Page(kind, key.PageID())] = report
			}
			put(reports)
		}
	}()
}

func readyReport(key records.Key, value []byte) (records.Kind, []byte) {
	if key.Kind == records.TaskPage {
		page, _ := records.DecodeTaskPage(key, value)
		report := model.TaskReport{Incarnation: page.Incarnation, Seen: page.Token}
		for _, g := range page.Grants {
			report.Holdings = append(report.Holdings, model.TaskHolding{GroupID: g.GroupID, Index: g.Index, Token: g.Token, State: model.Ready})
		}
		return records.TaskReport, records.EncodeTaskReport(report)
	}
	page, _ := records.DecodePage(key, value)
	report := model.Report{Incarnation: page.Incarnation, Seen: page.Token}
	for _, g := range page.Grants {
		if g.Withdrawn == 0 {
			report.Holdings = append(report.Holdings, model.Holding{Terms: g.Terms, Partition: g.Partition, State: model.Ready, FollowsRoles: true})
		}
	}
	return records.ReportPage, records.EncodeReport(report)
}

// BenchmarkQuestions asks a settled cluster in which each worker has 100 replicas and 10 tasks.
func BenchmarkQuestions(b *testing.B) {
	for _, workers := range []int{12, 10_000} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			c, ctx := coordtest.StartEtcd(b), b.Context()
			standIn(b, c, workers)
			c.Apply(fmt.Sprintf("{kind: PartitionSet, name: s, partitions: %d, replicas: 3, spread: zone}", 100*workers/3))
			c.Apply(fmt.Sprintf("{kind: Job, name: j, user: u, groups: [{name: g, count: %d, resources: {cpu: 1}}]}", 10*workers))
			stop := c.StartCoordinator(leader.Config{Name: "bench", Logger: hclog.NewNullLogger()})
			require.NoError(b, c.Admin.Wait(ctx))
			job := model.JobID{User: "u", Name: "j"}
			timeAnswers(b, "worker", "w1", c.Admin.ExplainWorker)
			timeAnswers(b, "partition", model.PartitionID{Set: "s", Partition: "7"}, c.Admin.ExplainPartition)
			timeAnswers(b, "set", "s", c.Admin.Explain)
			timeAnswers(b, "job", job, c.Admin.ExplainJob)
			timeAnswers(b, "task", model.TaskID{GroupID: model.GroupID{JobID: job, Group: "g"}}, c.Admin.ExplainTask)
			timeAnswers(b, "queue", model.DefaultQueue, c.Admin.ExplainQueue)
			timeAnswers(b, "user", "u", c.Admin.ExplainUser)
			timeAnswers(b, "pool", model.DefaultPool, c.Admin.ExplainPool)
			timeAnswers(b, "without-worker", admin.WhatIf{Without: []scheduling.Loss{{Worker: "w1"}}, Brief: true}, c.Admin.WhatIf)
			timeAnswers(b, "without-zone", admin.WhatIf{Without: []scheduling.Loss{{Label: "zone", Value: "0"}}, Brief: true}, c.Admin.WhatIf)
			timeAnswers(b, "check", c.Admin, func(ctx context.Context, c *admin.Client) (check.Report, error) { return c.Check(ctx) })
			stop()
			timeAnswers(b, "partition-no-leader", model.PartitionID{Set: "s", Partition: "7"}, c.Admin.ExplainPartition)
		})
	}
}

// timeAnswers also reports the CPU time of the whole process, etcd's included, which a busy machine changes less.
func timeAnswers[Q, A any](b *testing.B, name string, question Q, ask func(context.Context, Q) (A, error)) {
	b.Helper()
	b.Run(name, func(b *testing.B) {
		runtime.GC()
		before := cpuTime(b)
		for b.Loop() {
			_, err := ask(b.Context(), question)
			require.NoError(b, err)
		}
		b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
	})
}

func cpuTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
