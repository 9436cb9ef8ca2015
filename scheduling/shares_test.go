package scheduling_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestIdleShareIsLentAndFreedRoomGoesToTheLowest(t *testing.T) {
	c := clusterOf(t, 6, 6)
	never := model.Preemption{BelowShare: new(model.Never)}
	c.putQueues(model.Queue{Name: "root", Preemption: never}, model.Queue{Name: "root.a"}, model.Queue{Name: "root.b", Weight: 3})
	c.submit(in("root.a", job("a", group("g", 100, 1))))
	c.settle()
	c.submit(in("root.b", job("b", group("g", 100, 1))))
	c.pass(time.Hour / 6)
	require.Equal(t, map[string]int{"a": 12}, c.tasksByJob())

	c.succeed("a")
	require.Equal(t, map[string]int{"a": 3, "b": 9}, c.tasksByJob())
	require.Equal(t, model.Limit, c.job("a").Cause)
	require.Contains(t, c.job("a").Reason, "queue root.a has a fair share of 3m memory and uses 3m")
	require.Equal(t, model.TotalOf(9, 1), c.queue("root.b").FairShare["memory"])
}

func TestMaxHoldsQueuesAndUsers(t *testing.T) {
	c := clusterOf(t, 50)
	c.putQueues(model.Queue{Name: "root.a", Bounds: model.Bounds{Max: memory(10)}}, model.Queue{Name: "root.a.x"}, model.Queue{Name: "root.a.y"})
	c.putUser(model.User{Name: model.AnyUser, Cap: model.Cap{Max: memory(13)}})
	c.submit(in("root.a.x", gang("over", group("g", 11, 1))))
	c.submit(in("root.a.x", job("x", group("g", 20, 1))))
	c.submit(in("root.a.y", job("y", group("g", 20, 1))))
	c.settle()
	c.submit(job("free", group("g", 20, 1)))
	c.settle()
	require.Equal(t, map[string]int{"x": 5, "y": 5, "free": 3}, c.tasksByJob())
	require.Equal(t, "queue root.a has a max of 10m memory and uses 10m; the job needs 1m more", c.job("x").Reason)
	require.Equal(t, "user ana has a max of 13m memory and uses 13m; the job needs 1m more", c.job("free").Reason)
	require.Equal(t, model.Limit, c.job("over").Cause)
	standing := c.standing("x")
	require.Equal(t, model.TotalOf(15, 1), standing.Asks[model.DefaultPool]["memory"])
	require.True(t, standing.Headroom[model.DefaultPool]["memory"].IsZero())

	c.putUser(model.User{Name: "ana", Cap: model.Cap{Max: memory(50)}})
	c.putQueues(model.Queue{Name: "root.a", Bounds: model.Bounds{Max: memory(4)}})
	c.succeed("x")
	require.Equal(t, map[string]int{"y": 5, "free": 20}, c.tasksByJob(), "a lower max stops nothing")
}

func TestDemandCountsInTheFirstPoolAndUseWhereItRuns(t *testing.T) {
	c := clusterOf(t, 4)
	c.joinAs(model.Worker{Name: "spot", Pool: "spot", Capacity: memory(10)})
	c.putQueues(model.Queue{Name: "root.a", Pools: map[string]model.Bounds{"spot": {Max: memory(3)}}})
	g := group("g", 20, 1)
	g.Pools = []string{model.DefaultPool, "spot"}
	c.submit(in("root.a", job("j", g)))
	c.settle()
	require.Equal(t, map[string]int{"w0": 4, "spot": 3}, c.tasksByWorker("j"))
	require.Contains(t, c.job("j").Reason, "has a max of 3m memory in pool spot and uses 3m")
	status := c.queue("root.a")
	require.Equal(t, model.TotalOf(17, 1), status.Demand["memory"])
	require.Equal(t, model.TotalOf(3, 1), status.Pools["spot"].Demand["memory"])

	c.succeed("j")
	require.Equal(t, map[string]int{"w0": 4, "spot": 3}, c.tasksByWorker("j"))
}

func TestSharesAreOfWhatReplicasLeave(t *testing.T) {
	c := clusterOf(t, 10, 10)
	spec := set("s", 4, 1)
	spec.Resources = memory(2)
	c.apply(spec)
	c.putQueues(guaranteed("root.a", 20))
	c.submit(job("lent", group("g", 20, 1)))
	c.settle()
	replicas := c.running()
	c.submit(in("root.a", job("a", group("g", 20, 1))))
	c.pass(5 * time.Minute)
	require.Equal(t, map[string]int{"a": 12}, c.tasksByJob())
	require.Equal(t, replicas, c.running())
	require.Equal(t, model.TotalOf(12, 1), c.queue("root.a").Guarantee["memory"])
}

func TestQueueHoldsJobsThatItDoesNotAdmit(t *testing.T) {
	c := clusterOf(t, 10)
	c.putQueues(model.Queue{Name: "root.data", Users: []string{"bo"}}, model.Queue{Name: "root.low", MaxPriority: new(1)}, model.Queue{Name: "root.old"})
	c.submit(in("root.old", job("before", group("g", 1, 11))))
	c.putQueues(model.Queue{Name: "root.old", Closed: true})
	high := in("root.low", job("high", group("g", 1, 1)))
	high.Priority = 2
	for _, spec := range []model.Job{high, in("root.data", job("stranger", group("g", 1, 1))), in("root.dta", job("lost", group("g", 1, 1))), in("root.old", job("after", group("g", 1, 1)))} {
		c.submit(spec)
	}
	c.joinWith("w1", 11)
	c.pass(time.Minute)
	require.Equal(t, map[string]int{"before": 1}, c.tasksByJob())
	for name, reason := range map[string]string{
		"high": "2 is above the maxPriority of queue root.low, which is 1", "stranger": "ana is not among the users of queue root.data",
		"lost": `there is no queue "root.dta"; did you mean "root.data"?`, "after": "queue root.old is closed to new jobs",
	} {
		require.Equal(t, model.Limit, c.job(name).Cause)
		require.Equal(t, reason, c.job(name).Reason)
	}

	c.putQueues(model.Queue{Name: "root.data"}, model.Queue{Name: "root.low"}, model.Queue{Name: "root.old"}, model.Queue{Name: "root.dta.x"})
	c.settle()
	require.Len(t, c.tasksByJob(), 5)
}

func TestJobMovesWithItsTasksAndOutlivesItsQueue(t *testing.T) {
	c := clusterOf(t, 10)
	capped := func(name string) model.Queue { return model.Queue{Name: name, Bounds: model.Bounds{Max: memory(3)}} }
	c.putQueues(capped("root.a"), capped("root.b"))
	c.fill(in("root.a", job("mover", group("g", 5, 1))), in("root.a", job("stayer", group("g", 2, 1))))
	started := c.started
	c.editJob("mover", func(s *model.Submission) { s.Queue = "root.b" })
	c.settle()
	require.Equal(t, map[string]int{"mover": 3, "stayer": 2}, c.tasksByJob())
	require.Equal(t, started+2, c.started)

	c.deleteQueue("root.b")
	c.pass(time.Minute)
	require.Len(t, c.runningTasks("mover"), 3)
	require.Contains(t, c.job("mover").Reason, `there is no queue "root.b"`)
	c.editJob("mover", func(s *model.Submission) { s.Queue = "" })
	c.settle()
	require.Len(t, c.runningTasks("mover"), 5)
}

// A shareTwin deals tasks the slow way: for each, it goes down the tree and compares every child's shares as fractions.
type shareTwin struct {
	queues   map[string]model.Queue
	jobs     []model.Job
	placed   map[string]int
	capacity model.Resources
}

func (w *shareTwin) used(within func(*model.Job) bool) model.Resources {
	used := model.Resources{}
	for i := range w.jobs {
		if j := &w.jobs[i]; within(j) {
			used.Add(j.Groups[0].Resources, w.placed[j.Name])
		}
	}
	return used
}

func beneath(queue string) func(*model.Job) bool {
	return func(j *model.Job) bool { return slices.Contains(slices.Collect(model.Lineage(j.Queue)), queue) }
}

func (w *shareTwin) waits(j *model.Job) bool { return w.placed[j.Name] < j.Tasks() }

func (w *shareTwin) fits(j *model.Job) bool {
	for queue := range model.Lineage(j.Queue) {
		most, used := w.queues[queue].Max, w.used(beneath(queue))
		if used.Add(j.Groups[0].Resources, 1); queue == model.RootQueue {
			most = w.capacity
		}
		for resource, amount := range most {
			if used[resource] > amount {
				return false
			}
		}
	}
	return w.waits(j)
}

// fractions are of a bundle, over a weight, the largest first.
func fractions(used, bundle model.Resources, weight float64) (parts []*big.Rat) {
	for resource, amount := range bundle {
		parts = append(parts, new(big.Rat).Quo(big.NewRat(int64(used[resource]), int64(amount)), new(big.Rat).SetFloat64(weight)))
	}
	slices.SortFunc(parts, func(a, b *big.Rat) int { return b.Cmp(a) })
	return parts
}

// key is lowest for the queue that comes first.
func (w *shareTwin) key(queue string) []*big.Rat {
	q, used, filled := w.queues[queue], w.used(beneath(queue)), big.NewRat(1, 1)
	if parts := fractions(used, q.Min, 1); len(parts) > 0 && parts[0].Cmp(filled) < 0 {
		filled = parts[0]
	}
	oldest := slices.IndexFunc(w.jobs, func(j model.Job) bool { return beneath(queue)(&j) && w.waits(&j) })
	return slices.Concat([]*big.Rat{filled}, fractions(used, w.capacity, q.Weight), []*big.Rat{big.NewRat(int64(oldest), 1)})
}

func (w *shareTwin) compare(a, b model.Job) int {
	x, y := slices.Collect(model.Lineage(a.Queue)), slices.Collect(model.Lineage(b.Queue))
	for i := 1; a.Queue != b.Queue; i++ {
		if x, y := x[len(x)-i], y[len(y)-i]; x != y {
			return slices.CompareFunc(w.key(x), w.key(y), (*big.Rat).Cmp)
		}
	}
	if a.Priority != b.Priority || w.queues[a.Queue].Order == model.FIFO {
		return b.Priority - a.Priority
	}
	shares := func(j model.Job) []*big.Rat {
		return fractions(w.used(func(other *model.Job) bool { return other.Name == j.Name }), w.capacity, 1)
	}
	return slices.CompareFunc(shares(a), shares(b), (*big.Rat).Cmp)
}

func (w *shareTwin) deal() {
	for {
		able := slices.DeleteFunc(slices.Clone(w.jobs), func(j model.Job) bool { return !w.fits(&j) })
		if len(able) == 0 {
			return
		}
		w.placed[slices.MinFunc(able, w.compare).Name]++
	}
}

func TestSharesAgreeWithTheirTwin(t *testing.T) {
	leaves := []string{"root.a.x", "root.a.y.one", "root.a.y.two", "root.b", "root.c"}
	for seed := range seeds(100) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, seed)
			n := c.random.IntN
			amounts := func(least, spread int) model.Resources {
				return model.Resources{"cpu": model.Amount(least + n(spread)), "memory": model.Amount(least + n(spread))}
			}
			w := shareTwin{queues: map[string]model.Queue{}, placed: map[string]int{}, capacity: amounts(20, 60)}
			c.joinAs(model.Worker{Name: "w", Capacity: w.capacity})
			for _, name := range append(leaves, "root.a", "root.a.y") {
				q := model.Queue{Name: name, Weight: []float64{0.5, 1, 1, 2}[n(4)], Order: []model.Order{model.DRF, model.DRF, model.FIFO}[n(3)]}
				q.Min, q.Max = []model.Resources{nil, nil, amounts(1, 10)}[n(3)], []model.Resources{nil, nil, amounts(10, 20)}[n(3)]
				w.queues[name] = q
				c.putQueues(q)
			}
			for i := range 2 + n(8) {
				spec := in(leaves[n(len(leaves))], job(fmt.Sprint("j", i), model.Group{Name: "g", Count: new(1 + n(12)), Resources: amounts(1, 4)}))
				spec.Priority = n(5) / 4
				w.jobs = append(w.jobs, spec)
				c.submit(spec)
			}
			c.rounds(10)
			w.deal()
			require.Equal(t, w.placed, c.tasksByJob())
		})
	}
}

// With more sizes than the queues have classes, jobs share lots. None may then be passed over while it has room, or go before an older that has.
func TestJobsOfManySizesStartOldestFirstAsRoomIsFreed(t *testing.T) {
	for seed := range seeds(2) {
		c := clusterOf(t, 4000)
		c.random = rand.New(rand.NewPCG(seed, 3))
		c.putQueues(model.Queue{Name: model.DefaultQueue, Order: model.FIFO})
		sizes, started := make([]model.Amount, 600), map[string]int{}
		for i := range sizes {
			sizes[i] = model.Amount(300 + c.random.IntN(1500))
			c.submit(job(fmt.Sprint(i), group("g", 1, sizes[i])))
		}
		for step, free := 0, model.Amount(4000); step < 60; step++ {
			if step == 30 && seed%2 == 1 {
				c.putQueues(model.Queue{Name: model.DefaultQueue, Order: model.FIFO, Bounds: model.Bounds{Max: memory(4000)}})
			}
			for i, size := range sizes {
				if size <= free {
					started[fmt.Sprint(i)], free, sizes[i] = 1, free-size, math.MaxInt64
				}
			}
			c.rounds(3)
			require.Equal(t, started, c.tasksByJob(), "seed %d, step %d", seed, step)
			ending := c.runningTasks("")[c.random.IntN(len(started))]
			free += ending.Resources["memory"]
			delete(started, ending.Name)
			c.conclude(ending, model.Succeeded)
		}
	}
}

func TestRoomThatRepackingWinsIsSharedToo(t *testing.T) {
	c := newCluster(t, 1)
	for i := range 60 {
		c.joinAs(model.Worker{Name: fmt.Sprint("w", i), Capacity: model.Resources{"cpu": 16, "memory": 24}})
	}
	for i := range 12 {
		c.putQueues(model.Queue{Name: fmt.Sprint("root.q", i)})
		size := []model.Resources{{"cpu": 3, "memory": 4}, {"cpu": 2, "memory": 7}, {"cpu": 5, "memory": 2}}[i%3]
		c.submit(in(fmt.Sprint("root.q", i), job(fmt.Sprint(i), model.Group{Name: "g", Count: new(100), Resources: size})))
	}
	c.settle()
	for i, tasks := 3, c.tasksByJob(); i < 12; i++ {
		require.InDelta(t, tasks[fmt.Sprint(i%3)], tasks[fmt.Sprint(i)], 1, "%v", tasks)
	}
}

func TestJobsThatCouldNotStartTakeNoShare(t *testing.T) {
	ghost := in("root.c", job("ghost", group("g", 12, 1)))
	ghost.User = "bo"
	for name, arrange := range map[string]func(*cluster){
		"too large": func(c *cluster) { c.submit(in("root.c", job("ghost", group("g", 1, 99)))) },
		"a gang above its max": func(c *cluster) {
			c.submit(in("root.c", gang("ghost", group("g", 11, 1))))
			c.putQueues(model.Queue{Name: "root.c", Weight: 10, Bounds: model.Bounds{Max: memory(10)}})
		},
		"by its limit": func(c *cluster) {
			c.submit(ghost)
			c.round()
			c.putUser(model.User{Name: "bo", MaxRunningJobs: new(0)})
		},
		"by a user's max": func(c *cluster) { c.submit(ghost); c.putUser(model.User{Name: "bo", Cap: model.Cap{Max: memory(0)}}) },
	} {
		c := clusterOf(t, 12)
		c.putQueues(model.Queue{Name: "root.b"}, model.Queue{Name: "root.c", Weight: 10})
		c.fill(job("a", group("g", 12, 1)))
		arrange(c)
		c.submit(in("root.b", job("b", group("g", 12, 1))))
		c.pass(2 * time.Minute)
		require.Equal(t, map[string]int{"a": 6, "b": 6}, c.tasksByJob(), name)
		require.Equal(t, model.TotalOf(6, 1), c.queue("root.b").FairShare["memory"], name)
	}
}
