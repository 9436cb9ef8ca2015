package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/worker"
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
