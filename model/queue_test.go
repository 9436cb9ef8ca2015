package model_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestTotalsBeyondAnAmountAreExact(t *testing.T) {
	for _, total := range []model.Total{{}, model.TotalOf(1500, 1), model.TotalOf(1000<<40, 10_000), model.TotalOf(math.MaxInt64-1, 1_000_001)} {
		var read model.Total
		require.NoError(t, read.UnmarshalText([]byte(total.String())))
		require.Equal(t, total, read, total.String())
	}
	total := model.TotalOf(math.MaxInt64, 3)
	total.Add(math.MaxInt64, -2)
	require.Equal(t, model.TotalOf(math.MaxInt64, 1), total)
	require.True(t, total.Less(total.Plus(total)).IsZero())
}

func TestQueuesImplyParentsAndInherit(t *testing.T) {
	var qs model.Queues
	qs.Put(model.Queue{Name: "root.data-x"})
	qs.Put(model.Queue{Name: "root.data.etl.nightly", MaxPriority: new(5)})
	qs.Put(model.Queue{Name: "root.data", Users: []string{"ana"}, MaxPriority: new(1), Closed: true, Preemption: model.Preemption{BelowMin: new(model.Never)}})
	require.Equal(t, []string{"root", "root.data", "root.data.etl", "root.data.etl.nightly", "root.data-x", "root.default"}, qs.Names())

	resolved := qs.Resolved("root.data.etl.nightly")
	require.Equal(t, model.Never, *resolved.Preemption.BelowMin)
	require.Equal(t, model.DefaultPreemption().BelowShare, resolved.Preemption.BelowShare)
	job := &model.Job{User: "ana", Queue: resolved.Name, Priority: 5}
	require.NoError(t, qs.Admit(job, false))
	require.EqualError(t, qs.Admit(job, true), "queue: queue root.data.etl.nightly is closed to new jobs")
	job.Queue = "root.data.etl"
	require.EqualError(t, qs.Admit(job, false), "priority: 5 is above the maxPriority of queue root.data.etl, which is 1")
	job.User = "bo"
	require.EqualError(t, qs.Admit(job, false), "queue: bo is not among the users of queue root.data.etl")

	require.ErrorContains(t, qs.Find("root.dta"), `did you mean "root.data"?`)
	require.ErrorContains(t, qs.Find("root.nightly"), `did you mean "root.data.etl.nightly"?`)
	qs.Remove("root.data.etl.nightly")
	require.EqualError(t, qs.Find("root.data.etl.x"), `there is no queue "root.data.etl.x"; the queues are root, root.data, root.data-x, root.default`)
}
