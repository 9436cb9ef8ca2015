package simulation_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// scenario runs a script with no random faults, and judges its history. Each is the least that showed a fault.
func scenario(t *testing.T, script func(*cluster)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t, 0, bug{})
		defer c.stop()
		c.followers = 3
		script(c)
		c.calm()
		c.rest()
		c.failOver()
		require.NoError(t, c.verdict())
	})
}

func (c *cluster) addWorker(name string, capacity int) *worker {
	c.startWorker(model.Worker{Name: name, Labels: map[string]string{"rack": "r"}, Capacity: memory(capacity)})
	return c.workers[len(c.workers)-1]
}

// runFor lets everything go on, whether or not it settles.
func (c *cluster) runFor(d time.Duration) {
	if c.leader == nil {
		c.elect()
	}
	for end := c.now.Add(d); c.now.Before(end); c.pass(50 * time.Millisecond) {
		c.round()
	}
}

func setOf(partitions, replicas, size int) model.PartitionSet {
	return model.PartitionSet{Name: "s", Partitions: model.Partitions{Count: partitions}, Replicas: replicas, Resources: memory(size)}
}

func TestSecondEvictionDoesNotEndTheFirstOnesWait(t *testing.T) {
	scenario(t, func(c *cluster) {
		first := c.addWorker("w", 8)
		c.applySet(setOf(1, 1, 0))
		c.settle(ttl)
		first.cutOff = true
		c.evict(first)
		second := c.addWorker("w", 8)
		c.runFor(200 * time.Millisecond)
		c.evict(second)
		c.loseLeader()
		c.runFor(ttl)
	})
}

func TestWorkerThatIsBackOnlyToLeaveIsGivenNothing(t *testing.T) {
	scenario(t, func(c *cluster) {
		first, spec := c.addWorker("a", 8), setOf(1, 2, 0)
		c.addWorker("b", 8)
		spec.Grace = seconds(60)
		c.applySet(spec)
		c.settle(ttl)
		first.crash()
		c.runFor(2 * ttl)
		again := c.addWorker("a", 8)
		again.spec.Leaving = true
		again.step()
		again.stalled = true
		c.apply(keys.Partition(records.Pin, model.PartitionID{Set: "s", Partition: "0"}), &records.PinRecord{Worker: "b"})
		c.runFor(time.Second)
	})
}

func TestLoneReplicaServesOnWhileItsPlaceIsAway(t *testing.T) {
	for away := range 2 {
		t.Run(fmt.Sprint("worker ", away), func(t *testing.T) {
			scenario(t, func(c *cluster) {
				workers, spec := []*worker{c.addWorker("a", 8), c.addWorker("b", 8)}, setOf(2, 2, 0)
				spec.Grace = seconds(60)
				c.applySet(spec)
				c.settle(ttl)
				workers[away].crash()
				c.runFor(2 * ttl)
				spec.Replicas = 1
				c.applySet(spec)
				c.runFor(ttl)
				require.Len(t, workers[1-away].replicas, 2)
			})
		})
	}
}

func TestRulesCountTheTasksOfAWorkerThatWentWithTheLeader(t *testing.T) {
	scenario(t, func(c *cluster) {
		first := c.addWorker("a", 8)
		c.applyJob(model.Job{Name: "old", Grace: seconds(10), Groups: []model.Group{group(1, 1)}})
		c.settle(ttl)
		c.loseLeader()
		first.cutOff = true
		c.pass(ttl)
		c.addWorker("b", 8)
		c.applyJob(apartFrom("old"))
		c.runFor(ttl)
	})
}

func apartFrom(job string) model.Job {
	rule := model.Rule{Groups: []model.GroupRef{{Group: "g"}, {Job: job, Group: "g"}}, Scope: "rack"}
	return model.Job{Name: "new", Groups: []model.Group{group(1, 1)}, Apart: []model.Rule{rule}}
}

func TestRulesCountTheTasksOfAJobThatWasDeletedWithNoLeader(t *testing.T) {
	scenario(t, func(c *cluster) {
		c.addWorker("a", 8)
		c.applyJob(model.Job{Name: "old", Groups: []model.Group{group(1, 1)}})
		c.applyJob(apartFrom("old"))
		c.settle(ttl)
		c.loseLeader()
		c.etcd.write(mirror.Record{Key: keys.Job(records.JobSpec, model.JobID{User: "ana", Name: "old"})})
		c.workers[0].stalled = true
		c.runFor(time.Second)
		c.loseLeader()
	})
}

func TestBookingsThatHavePassedTakeNoRoomFromReplicas(t *testing.T) {
	scenario(t, func(c *cluster) {
		c.addWorker("a", 7)
		c.runFor(ttl)
		c.reserve("r", model.Stage{Count: 3, Resources: memory(2), Duration: seconds(1)})
		c.settle(time.Hour)
		c.applySet(setOf(3, 1, 2))
		c.settle(ttl)
		c.loseLeader()
		c.apply(keys.Named(records.Restriction, "a"), &records.RestrictionRecord{Restriction: model.Restriction{Cordoned: true}})
		c.settle(ttl)
		require.Len(t, c.workers[0].replicas, 3)
	})
}

func TestMoveWaitsRatherThanTakeBookedRoom(t *testing.T) {
	scenario(t, func(c *cluster) {
		slow := c.addWorker("a", 8)
		c.applySet(setOf(1, 1, 4))
		c.settle(ttl)
		c.reserve("r", model.Stage{Resources: memory(4), Duration: model.Duration(ages)})
		c.settle(ttl)
		slow.stalled = true
		next := setOf(1, 1, 4)
		next.Name = "next"
		c.etcd.write(mirror.Record{Key: keys.Named(records.SetSpec, "s")})
		c.applySet(next)
		c.runFor(time.Second)
		status := c.etcd.records[keys.Reservation(records.ReservationStatus, model.ReservationID{User: "ana", Name: "r"})]
		require.Contains(t, string(status.Value), `"state":"accepted"`)
	})
}

func TestBookingsThatCannotBeUsedAreNotRetriedForEver(t *testing.T) {
	scenario(t, func(c *cluster) {
		c.addWorker("a", 20)
		c.runFor(ttl)
		c.reserve("r", model.Stage{Count: 4, Resources: memory(2), Duration: model.Duration(ages)}, model.Stage{Count: 5, Resources: memory(2), Duration: model.Duration(ages)})
		g := group(4, 1)
		g.MaxPer = map[model.Scope]int{model.WorkerScope: 1}
		c.applyJob(model.Job{Name: "j", Reservation: "r", Groups: []model.Group{g}})
	})
}

func TestTasksKeepTheirBookingAcrossAFailover(t *testing.T) {
	scenario(t, func(c *cluster) {
		c.addWorker("a", 6)
		c.runFor(ttl)
		c.reserve("r", model.Stage{Count: 3, Resources: memory(2), Duration: model.Duration(ages)})
		c.applyJob(model.Job{Name: "first", Reservation: "r", Groups: []model.Group{group(3, 2)}})
		c.settle(time.Hour)
		c.applyJob(model.Job{Name: "urgent", Reservation: "r", Priority: 1, Groups: []model.Group{group(2, 2)}})
	})
}

func TestStateThatANewLeaderHasSeenIsRememberedByTheNext(t *testing.T) {
	scenario(t, func(c *cluster) {
		first, spec := c.addWorker("a", 8), setOf(1, 1, 0)
		c.applySet(spec)
		c.settle(ttl)
		c.loseLeader()
		spec.RequireState = true
		c.applySet(spec)
		c.settle(ttl)
		first.crash()
		c.settle(time.Hour)
		c.loseLeader()
		empty := c.addWorker("b", 8)
		c.settle(time.Hour)
		require.Empty(t, empty.replicas)
	})
}

func TestSetThatIsCreatedAgainIsNotRemovedWithItsPredecessor(t *testing.T) {
	scenario(t, func(c *cluster) {
		pinned, deletion := setOf(0, 1, 0), mirror.Record{Key: keys.Named(records.SetSpec, "s")}
		pinned.Partitions.Named = []model.Partition{{Name: "p", Pin: "b"}}
		c.addWorker("a", 8)
		for _, spec := range []model.PartitionSet{pinned, setOf(0, 1, 0)} {
			c.applySet(spec)
			c.settle(ttl)
			c.etcd.write(deletion)
		}
		c.settle(ttl)
		c.applySet(setOf(6, 1, 0))
		for _, name := range []string{"b", "c"} {
			c.settle(time.Hour)
			c.addWorker(name, 8)
		}
	})
}

func TestGarbageOnAPageOfNoWorkerMakesUpNone(t *testing.T) {
	scenario(t, func(c *cluster) {
		only := c.addWorker("a", 8)
		c.applySet(setOf(4, 1, 0))
		c.settle(ttl)
		c.loseLeader()
		for _, kind := range []records.Kind{records.GrantPage, records.TaskPage} {
			c.etcd.write(mirror.Record{Key: keys.Page(kind, model.PageID{Worker: "stray"}), Value: []byte("garbage")})
			c.etcd.commits[len(c.etcd.commits)-1].Foreign = true
		}
		c.applySet(setOf(6, 1, 0))
		c.settle(time.Minute)
		require.Len(t, only.replicas, 6)
	})
}

func TestPromotionsOfANewLeaderDeleteNoResultThatItStillNeeds(t *testing.T) {
	scenario(t, func(c *cluster) {
		first, spec := c.addWorker("a", 8), setOf(2, 2, 0)
		c.addWorker("b", 8)
		spec.Grace = seconds(60)
		c.applySet(spec)
		c.applyJob(model.Job{Name: "j", Groups: []model.Group{group(1, 1)}})
		c.settle(ttl)
		status := keys.Job(records.JobStatus, model.JobID{User: "ana", Name: "j"})
		created := c.etcd.records[status].Created
		require.NotZero(t, created)
		c.loseLeader()
		first.crash()
		c.pass(2 * ttl)
		c.settle(time.Hour)
		require.Equal(t, created, c.etcd.records[status].Created)
	})
}
