package scheduling_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// fill runs each job before the next is submitted, so that the last is the youngest.
func (c *cluster) fill(jobs ...model.Job) {
	for _, spec := range jobs {
		c.submit(spec)
		c.settle()
	}
}

func on(worker string, g model.Group) model.Group {
	g.Locality = []model.Ask{{Worker: worker, Count: g.Tasks(), Strict: true}}
	return g
}

func TestGuaranteeIsWonBackFromTheYoungestAfterItsWait(t *testing.T) {
	c := clusterOf(t, 5, 5)
	c.putQueues(guaranteed("root.a", 3), model.Queue{Name: "root", Preemption: model.Preemption{BelowShare: new(model.Never)}})
	c.fill(job("old", group("g", 6, 1)), job("young", group("g", 9, 1)))
	c.submit(in("root.a", job("owed", group("g", 9, 1))))
	c.pass(6 * time.Second)
	c.failOver()
	c.pass(3 * time.Second)
	require.Zero(t, c.preempted)
	c.pass(3 * time.Second)
	require.Equal(t, map[string]int{"old": 6, "young": 1, "owed": 3}, c.tasksByJob(), "the new leader went on with the wait")
	require.Equal(t, 3, c.job("young").Preempted)
	require.Contains(t, c.job("young").Reason, "it was preempted for job ana/owed, since queue root.a was below its min")

	c.pass(10 * time.Minute)
	require.Equal(t, 3, c.preempted)
	require.Empty(t, c.shortfalls)
	c.cancel("owed")
	c.settle()
	require.Equal(t, map[string]int{"old": 6, "young": 4}, c.tasksByJob())
	require.Zero(t, c.job("young").Failed+c.job("young").Retrying)
}

func TestFreedRoomIsHeldAcrossAFailover(t *testing.T) {
	c := clusterOf(t, 8)
	c.putQueues(guaranteed("root.a", 4), model.Queue{Name: "root.default", Preemption: model.Preemption{StopTimeout: new(model.Duration(time.Minute))}})
	c.fill(job("small", group("g", 20, 1)))
	c.deaf = func(a *attempt) bool { return a.Index == 7 }
	c.submit(in("root.a", job("big", group("g", 1, 4))))
	c.pass(15 * time.Second)
	c.failOver()
	c.pass(30 * time.Second)
	require.Equal(t, map[string]int{"small": 5}, c.tasksByJob())
	require.Equal(t, "room is held for 1 task while others stop", c.job("big").Reason)
	c.deaf = nil
	c.settle()
	require.Equal(t, map[string]int{"small": 4, "big": 1}, c.tasksByJob())
	require.Equal(t, 4, c.preempted)
}

func TestVictimThatWillNotStopIsPassedOver(t *testing.T) {
	c := clusterOf(t, 2, 2)
	c.putQueues(guaranteed("root.a", 2))
	c.fill(job("old", group("g", 1, 2)), job("deaf", group("g", 1, 2)))
	c.deaf = func(a *attempt) bool { return a.Name == "deaf" }
	c.submit(in("root.a", job("owed", group("g", 1, 2))))
	c.pass(time.Minute)
	require.Equal(t, map[string]int{"deaf": 1, "owed": 1}, c.tasksByJob())
}

func TestFairShareIsWonBackOnlyFromWellBelowIt(t *testing.T) {
	for held, want := range map[int]int{0: 6, 2: 6, 3: 3} {
		c := clusterOf(t, 12)
		c.putQueues(model.Queue{Name: "root.b"})
		c.fill(in("root.b", job("b", group("g", held, 1))), job("a", group("g", 20, 1)))
		c.submit(in("root.b", job("more", group("g", 20, 1))))
		c.pass(55 * time.Second)
		require.Zero(t, c.preempted)
		c.pass(10 * time.Minute)
		require.Equal(t, want, c.tasksByJob()["b"]+c.tasksByJob()["more"])
	}
}

func TestPriorityPreemptsTheLowestInItsOwnQueueOnly(t *testing.T) {
	c := clusterOf(t, 9)
	c.putQueues(model.Queue{Name: "root.b"})
	at := func(priority int, spec model.Job) model.Job {
		spec.Priority = priority
		return spec
	}
	c.fill(at(1, job("low", group("g", 2, 1))), at(2, job("middle", group("g", 2, 1))), at(3, job("equal", group("g", 1, 1))), in("root.b", job("other", group("g", 4, 1))))
	c.submit(at(3, job("high", group("g", 3, 1))))
	c.pass(9 * time.Second)
	require.Zero(t, c.preempted)
	c.pass(10 * time.Minute)
	require.Equal(t, map[string]int{"middle": 1, "equal": 1, "other": 4, "high": 3}, c.tasksByJob())
	require.Equal(t, 3, c.preempted)
}

func TestFewestVictimsAreChosen(t *testing.T) {
	for _, owed := range []model.Job{job("owed", group("g", 1, 4)), job("owed", group("g", 4, 1)), gang("owed", group("g", 2, 2))} {
		c := clusterOf(t, 4, 4, 4, 4)
		c.putQueues(guaranteed("root.a", 4))
		c.fill(job("oldest", on("w0", group("g", 1, 4))), job("big", on("w1", group("g", 1, 4))), gang("gang", on("w2", group("g", 2, 2))), job("small", group("g", 4, 1)))
		c.submit(in("root.a", owed))
		c.pass(5 * time.Minute)
		require.Equal(t, map[string]int{"oldest": 1, "gang": 2, "small": 4, "owed": owed.Tasks()}, c.tasksByJob())
	}
}

func TestVictimsAreThoseThatARuleOrAMaxPutsInTheWay(t *testing.T) {
	c := newCluster(t, 1)
	for i := range 2 {
		c.joinAs(model.Worker{Name: fmt.Sprint("w", i), Capacity: memory(10), Labels: map[string]string{"zone": "a"}})
	}
	c.fill(job("foe", on("w0", group("x", 1, 1)), on("w1", group("y", 1, 1))), job("bystander", group("g", 4, 1)))
	shy := job("shy", group("g", 1, 1))
	shy.Priority, shy.Apart = 1, []model.Rule{{Scope: "zone", Groups: []model.GroupRef{{Group: "g"}, {Job: "foe", Group: "x"}}}, {Scope: "zone", Groups: []model.GroupRef{{Group: "g"}, {Job: "foe", Group: "y"}}}}
	c.submit(shy)
	c.pass(time.Minute)
	require.Equal(t, map[string]int{"bystander": 4, "shy": 1}, c.tasksByJob())

	c.putQueues(model.Queue{Name: "root.p", Bounds: model.Bounds{Max: memory(6)}}, guaranteed("root.p.owed", 4), model.Queue{Name: "root.p.greedy"})
	c.fill(in("root.p.greedy", job("greedy", on("w0", group("x", 3, 1)), on("w1", group("y", 3, 1)))))
	c.submit(in("root.p.owed", job("owed", group("g", 1, 4))))
	c.pass(5 * time.Minute)
	require.Equal(t, map[string]int{"bystander": 4, "shy": 1, "greedy": 2, "owed": 1}, c.tasksByJob())
}

func TestJ10NothingIsEvictedInVain(t *testing.T) {
	c := clusterOf(t, 4, 4, 4)
	c.putQueues(guaranteed("root.a", 3), guaranteed("root.kept", 6))
	for i := range 3 {
		c.fill(in("root.kept", job(fmt.Sprint("kept", i), on(fmt.Sprint("w", i), group("g", 1, 2)))))
	}
	c.fill(job("lent", group("g", 6, 1)))
	c.submit(in("root.a", job("wide", group("g", 1, 3))))
	c.pass(10 * time.Minute)
	require.Zero(t, c.preempted)
	require.Equal(t, model.Infeasible, c.job("wide").Cause)

	c.submit(in("root.a", job("narrow", group("g", 1, 2))))
	c.pass(15 * time.Second)
	require.Len(t, c.runningTasks("narrow"), 1, "the job ahead of it blocks nobody")
	require.Equal(t, 2, c.preempted)
}

// The twin tries every set of tasks on every worker.
func TestVictimsForOneTaskAreTheFewestAndKeepTheirGuarantee(t *testing.T) {
	for seed := range seeds(100) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, seed)
			n := c.random.IntN
			kept, need := model.Amount(n(2)*n(20)), model.Amount(2+n(8))
			for i := range 3 {
				c.joinWith(fmt.Sprint("w", i), 10)
			}
			c.putQueues(guaranteed("root.a", need), guaranteed("root.default", kept), model.Queue{Name: "root", Preemption: model.Preemption{BelowShare: new(model.Never)}})
			for i := range 12 {
				c.submit(job(fmt.Sprint("j", i), group("g", 1, model.Amount(1+n(5)))))
				c.rounds(2)
			}
			fewest := c.fewestVictims(need, kept)
			c.submit(in("root.a", job("owed", group("g", 1, need))))
			c.pass(time.Minute)
			require.Equal(t, fewest >= 0, len(c.runningTasks("owed")) == 1)
			require.Equal(t, max(0, fewest), c.preempted)
		})
	}
}

func (c *cluster) fewestVictims(need, kept model.Amount) (fewest int) {
	fewest = -1
	var used model.Amount
	for _, w := range c.workers {
		used += c.memoryOfTasks(w)
	}
	for name, w := range c.workers {
		tasks := slices.DeleteFunc(c.runningTasks(""), func(a *attempt) bool { return a.on.spec.Name != name })
		for set := range 1 << len(tasks) {
			freed, count := model.Amount(0), 0
			for i, a := range tasks {
				freed, count = freed+model.Amount(set>>i&1)*a.Resources["memory"], count+set>>i&1
			}
			if 10-c.memoryOfTasks(w)+freed >= need && (count == 0 || used-freed >= kept) && (fewest < 0 || count < fewest) {
				fewest = count
			}
		}
	}
	return fewest
}

func TestRoomThatIsHeldForAGangIsNotTakenFromReplicas(t *testing.T) {
	c := clusterOf(t, 4)
	spec := set("s", 1, 1)
	spec.Resources = memory(1)
	c.apply(spec)
	c.putQueues(guaranteed("root.a", 2))
	c.fill(job("lent", group("g", 3, 1)))
	c.deaf = func(*attempt) bool { return true }
	c.submit(in("root.a", gang("owed", group("g", 2, 1))))
	c.pass(12 * time.Second)
	c.apply(set("other", 0, 1))
	c.deaf = func(a *attempt) bool { return a.Index == 2 }
	c.pass(3 * time.Second)
	require.Len(t, c.running(), 1)
	require.Equal(t, map[string]int{"lent": 2}, c.tasksByJob())
}

func TestGangPreemptsInWhicheverPoolIsShort(t *testing.T) {
	spot := group("spot", 1, 4)
	spot.Pools = []string{"spot"}
	for _, owed := range []model.Job{gang("owed", spot, group("g", 2, 1)), gang("owed", group("g", 2, 1), spot)} {
		c := clusterOf(t, 4)
		c.joinAs(model.Worker{Name: "s", Pool: "spot", Capacity: memory(4)})
		c.putQueues(guaranteed("root.a", 2))
		c.fill(job("lent", group("g", 4, 1)))
		c.submit(in("root.a", owed))
		c.pass(15 * time.Second)
		require.Equal(t, map[string]int{"lent": 2, "owed": 3}, c.tasksByJob())
	}
}

func TestVictimThatALaterOneMakesNeedlessIsSpared(t *testing.T) {
	c := clusterOf(t, 10)
	c.putQueues(guaranteed("root.a", 1), guaranteed("root.b", 4))
	c.fill(job("big", group("g", 1, 9)), job("small", group("g", 1, 1)))
	c.submit(in("root.a", job("a", group("g", 1, 1))))
	c.submit(in("root.b", job("b", group("g", 1, 4))))
	c.pass(15 * time.Second)
	require.Equal(t, map[string]int{"small": 1, "a": 1, "b": 1}, c.tasksByJob())
	require.Equal(t, 1, c.preempted)
}

func TestJobAppealsInEveryPoolThatItAsksFor(t *testing.T) {
	c, absent := clusterOf(t, 4), group("absent", 1, 4)
	absent.Pools = []string{"spot"}
	c.putQueues(model.Queue{Name: "root.a"})
	c.fill(job("lent", group("g", 4, 1)), in("root.a", job("owed", absent, group("g", 2, 1))))
	c.pass(2 * time.Minute)
	require.Equal(t, map[string]int{"lent": 2, "owed": 2}, c.tasksByJob())
}

func TestHopelessJobsAheadDoNotUseUpEveryReview(t *testing.T) {
	c := newCluster(t, 1)
	const workers, each = 20, 500
	for i := range workers {
		c.joinWith(fmt.Sprint("w", i), 2*each)
	}
	kept := group("g", workers, each)
	kept.MaxPer = map[model.Scope]int{model.WorkerScope: 1}
	c.putQueues(guaranteed("root.a", 2*each), guaranteed("root.kept", workers*each), model.Queue{Name: "root", Preemption: model.Preemption{BelowShare: new(model.Never)}})
	c.submit(in("root.kept", job("kept", kept)))
	c.submit(job("lent", group("g", workers*each/20, 20)))
	c.pass(time.Second)
	for i := range 100 {
		c.submit(in("root.a", job(fmt.Sprint("wide", i), group("g", 1, model.Amount(each+1+i)))))
	}
	c.submit(in("root.a", job("narrow", group("g", 1, 1))))
	c.pass(5 * time.Minute)
	require.Len(t, c.runningTasks("narrow"), 1)
	require.Equal(t, 1, c.preempted)
	require.Zero(t, c.result.Wake)
}

func TestNothingIsStoppedForAPromiseThatItsEndWouldVoid(t *testing.T) {
	c := newCluster(t, 1)
	for i := range 2 {
		c.joinAs(model.Worker{Name: fmt.Sprint("w", i), Capacity: memory(2), Labels: map[string]string{"rack": fmt.Sprint("r", i)}})
	}
	c.putQueues(guaranteed("root.a", 2))
	c.fill(job("lent", group("g", 4, 1)))
	owed := in("root.a", job("owed", group("g", 1, 2)))
	owed.Together = []model.Rule{{Scope: "rack", Groups: []model.GroupRef{{Group: "g"}, {Job: "lent", Group: "g"}}}}
	c.submit(owed)
	c.pass(time.Hour)
	require.Zero(t, c.preempted)
}

func TestGuaranteeIsNoGroundForAGangThatNeedsNoneOfIt(t *testing.T) {
	c := newCluster(t, 1)
	c.joinAs(model.Worker{Name: "w", Capacity: model.Resources{"memory": 8, "gpu": 2}})
	gpus := func(n model.Amount) model.Group { return model.Group{Name: "g", Resources: model.Resources{"gpu": n}} }
	c.putQueues(model.Queue{Name: "root", Preemption: model.Preemption{BelowShare: new(model.Never)}}, model.Queue{Name: "root.a", Bounds: model.Bounds{Min: model.Resources{"gpu": 1}}})
	c.fill(job("lent", group("g", 8, 1)), job("gpu", gpus(1)))
	c.submit(in("root.a", job("owed", gpus(2))))
	c.submit(in("root.a", gang("stowaway", group("g", 2, 1))))
	c.pass(time.Minute)
	require.Empty(t, c.runningTasks("stowaway"))
}
