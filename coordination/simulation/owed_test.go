package simulation_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// In these scenarios a new leader would see the jobs otherwise than the last, if either were wrong about who is owed room.

func (c *cluster) applyQueue(spec model.Queue) {
	c.apply(keys.Named(records.QueueSpec, spec.Name), &records.QueueRecord{Queue: spec})
}

func (c *cluster) jobStatus(t *testing.T, name string) model.JobStatus {
	t.Helper()
	var stored records.JobStatusRecord
	require.NoError(t, records.Decode(c.etcd.records[keys.Job(records.JobStatus, model.JobID{User: "ana", Name: name})].Value, &stored))
	return stored.JobStatus
}

func TestGangThatWaitedForLocalityStillPreemptsOnceAMaxHoldsIt(t *testing.T) {
	scenario(t, func(c *cluster) {
		c.addWorker("near", 2)
		c.applyJob(model.Job{Name: "filler", Groups: []model.Group{group(1, 2)}})
		c.settle(ttl)
		c.addWorker("far", 8)
		c.applyQueue(model.Queue{Name: "root.q", Bounds: model.Bounds{Max: memory(4)}})
		c.settle(ttl)
		local := group(1, 2)
		local.Locality = []model.Ask{{Worker: "near"}}
		c.applyJob(model.Job{Name: "urgent", Queue: "root.q", Priority: 1, Gang: true, Groups: []model.Group{local}})
		c.applyJob(model.Job{Name: "low", Queue: "root.q", Groups: []model.Group{group(1, 4)}})
		c.runFor(time.Second)
		require.Equal(t, 1, c.jobStatus(t, "low").Running)
		c.settle(time.Hour)
		require.Equal(t, 1, c.jobStatus(t, "urgent").Running)
	})
}

func TestJobBehindAnotherAtItsUsersLimitStillAppeals(t *testing.T) {
	scenario(t, func(c *cluster) {
		c.addWorker("w", 8)
		c.applyQueue(model.Queue{Name: "root.owed", Bounds: model.Bounds{Min: memory(2)}})
		c.apply(keys.Named(records.UserSpec, "ana"), &records.UserRecord{User: model.User{Name: "ana", MaxRunningJobs: new(2)}})
		c.applyJob(model.Job{Name: "filler", Groups: []model.Group{group(4, 2)}})
		c.applyJob(model.Job{Name: "tiny", Groups: []model.Group{group(1, 0)}})
		c.settle(ttl)
		c.applyJob(model.Job{Name: "older", Groups: []model.Group{group(1, 2)}})
		c.applyJob(model.Job{Name: "owed", Queue: "root.owed", Groups: []model.Group{group(1, 2)}})
		c.settle(time.Hour)
		c.applyJob(model.Job{Name: "tiny", Groups: []model.Group{group(0, 0)}})
		c.settle(time.Hour)
		require.Equal(t, 1, c.jobStatus(t, "owed").Running)
	})
}

func TestTaskKeepsItsCoverAcrossAFailoverThoughAHigherPriorityRuns(t *testing.T) {
	scenario(t, func(c *cluster) {
		c.addWorker("w", 6)
		c.runFor(ttl)
		c.reserve("r", model.Stage{Resources: memory(2), Duration: model.Duration(ages)})
		c.applyJob(model.Job{Name: "first", Reservation: "r", Groups: []model.Group{group(1, 2)}})
		c.settle(time.Hour)
		c.applyJob(model.Job{Name: "urgent", Reservation: "r", Priority: 1, Groups: []model.Group{group(1, 2)}})
		c.settle(time.Hour)
		c.loseLeader()
		c.settle(time.Hour)
		require.Equal(t, 1, c.jobStatus(t, "first").Draw.Tasks)
		require.Zero(t, c.jobStatus(t, "urgent").Draw.Tasks)
	})
}

func TestTaskTakesNoSecondSeatThatAnotherNeeds(t *testing.T) {
	scenario(t, func(c *cluster) {
		c.addWorker("w", 4)
		c.runFor(ttl)
		c.reserve("r", model.Stage{Resources: memory(2), Duration: model.Duration(ages)},
			model.Stage{Resources: memory(2), Duration: model.Duration(ages + 30*time.Second)})
		c.runFor(10 * time.Second)
		c.applyJob(model.Job{Name: "j", Reservation: "r", Groups: []model.Group{group(1, 2)}})
		c.settle(time.Hour)
		c.applyJob(model.Job{Name: "borrower", Groups: []model.Group{group(1, 2)}})
		c.settle(time.Hour)
		c.applyJob(model.Job{Name: "j", Reservation: "r", Groups: []model.Group{group(2, 2)}})
		c.settle(time.Hour)
		require.Equal(t, 2, c.jobStatus(t, "j").Draw.Tasks)
	})
}
