package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

func TestStandbyTakesOver(t *testing.T) {
	cluster := coordtest.Start(t)
	stopFirst := cluster.StartWorker("first", serve)
	cluster.StartWorker("second", serve)
	cluster.Apply("{kind: PartitionSet, name: orders, partitions: 4, replicas: 2}")
	require.Len(t, cluster.Wait(), 8)

	stopFirst()
	left := cluster.Wait()
	require.Len(t, left, 4)
	for _, a := range left {
		require.Equal(t, worker.Primary, a.Role)
	}
}

func TestJobSucceeds(t *testing.T) {
	cluster := coordtest.Start(t)
	cluster.StartWorker("w", serve)
	cluster.Apply("{kind: Job, name: etl, groups: [{name: parse, count: 3}, {name: publish, after: [parse]}]}")
	status := cluster.WaitForJob("etl")
	require.Equal(t, model.JobSucceeded, status.State)
	require.Equal(t, 4, status.Attempts)
}
