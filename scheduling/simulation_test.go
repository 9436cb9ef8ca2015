package scheduling_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// anyWorker and anySet use every rule, if the run is to be varied.
func (c *cluster) anyWorker(name string, varied bool) model.Worker {
	spec, n := model.Worker{Name: name}, c.random.IntN
	if varied {
		spec.Labels = map[string]string{"zone": fmt.Sprint(n(3))}
		spec.Weight, spec.MaxMoving, spec.Capacity = float64(1+n(2)), n(3), model.Resources{"memory": model.Amount(4 + n(20))}
		spec.OnDisk = map[string][]string{fmt.Sprint("s", n(3)): {fmt.Sprint(n(8)), fmt.Sprint(n(8))}}
		if n(3) == 0 {
			spec.MaxReplicas = new(2 + n(6))
		}
		if n(5) == 0 {
			spec.Accepts.Sets = []string{fmt.Sprint("*", n(3)), "s0"}
		}
	}
	return spec
}

func (c *cluster) anySet(number int, varied bool) model.PartitionSet {
	n := c.random.IntN
	spec := set(fmt.Sprint("s", number), n(8), 1+n(3))
	if varied {
		spec.Spread, spec.Grace = []string{"", "zone"}[n(2)], model.Duration(n(3))*model.Duration(2*time.Second)
		spec.MaxMoving, spec.WarmUp, spec.RequireState, spec.KeepServing = n(3), n(3) == 0, n(6) == 0, n(4) == 0
		spec.Params = model.NewParams(map[string]string{"v": fmt.Sprint(n(2))})
	}
	return spec
}

func (c *cluster) operate(name string, id model.PartitionID) {
	switch n, w := c.random.IntN, c.workers[name]; n(9) {
	case 0:
		c.restrict(name, model.Restriction{Cordoned: n(3) == 0, Draining: n(3) == 0})
	case 1:
		c.pause(n(2) == 0)
	case 2:
		c.pin(id, []string{name, ""}[n(2)])
	case 3, 4:
		c.addPartition(id.Set, model.Partition{Name: id.Partition, Replicas: n(3), Load: float64(n(8) / 7 * 3)})
	case 5:
		c.removePartition(id)
	case 6:
		if w != nil {
			c.evict(name, model.Eviction{Incarnation: w.incarnation, TTL: model.Duration(time.Second)})
		}
	default:
		if w != nil && !w.spec.Leaving {
			c.exit(name, true)
		}
	}
}

func (c *cluster) disturb(varied bool) {
	name, number := fmt.Sprint("w", c.random.IntN(6)), c.random.IntN(3)
	w, setName := c.workers[name], fmt.Sprint("s", number)
	often := func() bool { return c.random.IntN(3) > 0 }
	switch event := c.random.IntN(40); {
	case event < 4 && w == nil, event == 4:
		c.joinAs(c.anyWorker(name, varied))
	case event > 36 && varied:
		c.operate(name, model.PartitionID{Set: setName, Partition: fmt.Sprint(c.random.IntN(10))})
	case event == 5 && w != nil:
		c.kill(name)
	case event == 6 && w != nil:
		c.leave(name)
	case event == 7 || event == 8:
		spec := c.anySet(number, varied)
		if varied && c.sized {
			spec.Resources = model.Resources{"memory": model.Amount(number)}
		}
		c.apply(spec)
	case event == 9:
		c.deleteSet(setName)
	case event == 10:
		c.cycle(often)
		if !often() {
			clear(c.reports)
		}
		c.failOver()
	case event == 11 && w != nil:
		for _, r := range w.running {
			r.State = model.Lost
		}
	case event == 12 && w != nil && len(w.running) > 0:
		if r := w.running[w.ids()[0]]; r.State != model.Lost {
			r.State, r.Error = model.Failed, "broken"
			if varied {
				r.Failures = model.PersistentFailures
			}
		}
	case event < 22:
		c.now = c.now.Add(time.Duration(c.random.IntN(600)-100) * time.Millisecond) // clocks go back too
		c.cycle(always)
	case w != nil:
		c.work(w, often)
	}
}

func TestSettlesSafelyAfterRandomFaults(t *testing.T) {
	for seed := range uint64(600) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c, varied := newCluster(t, seed), seed%4 > 0
			c.followsRoles = func() bool { return seed%3 == 0 || seed%3 == 1 && c.random.IntN(2) == 0 }
			c.sized = seed%4 == 3
			for _, name := range names("w", 4) {
				c.joinAs(c.anyWorker(name, varied))
			}
			for range 3 {
				for range 150 {
					c.disturb(varied)
				}
				c.calmDown()
				c.requireAsPlanned(varied)
				c.requireRoutes()
				if c.awaits("wait") {
					continue // a plan that cannot be carried out is on no page, so a new leader may choose another
				}

				writes := c.writes
				c.round()
				c.failOver()
				c.settle()
				require.Equal(t, writes, c.writes, "a settled cluster was written to")
			}
		})
	}
}

// calmDown lets every worker that is exiting go, and every timer run out.
func (c *cluster) calmDown() {
	c.pause(false)
	for _, name := range c.workerNames() {
		if c.workers[name].spec.Restarting {
			c.kill(name)
		}
	}
	for range 2 {
		c.round()
		c.settle()
		c.now = c.now.Add(time.Hour)
	}
	c.round()
	c.settle()
}

func (c *cluster) awaits(reason string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.statuses)), func(s model.SetStatus) bool { return strings.Contains(s.Reason, reason) })
}

func (c *cluster) requireAsPlanned(varied bool) {
	running := c.running()
	plan, err := c.planner.Plan(c.now, c.searcher)
	require.NoError(c.t, err)
	if c.awaits("wait") {
		return // for room, state or a place: it has gone as far as it can
	}
	require.ElementsMatch(c.t, plan.Assignments, running)
	require.Zero(c.t, plan.Moves)
	if held := loads(running, anyReplica); len(held) > 0 && !varied {
		require.LessOrEqual(c.t, slices.Max(held)-slices.Min(held), 1)
	}
}

func (c *cluster) requireRoutes() {
	var want, got []string
	for _, a := range c.running() {
		want = append(want, fmt.Sprint(a.Set, a.Partition, c.workers[a.Worker].spec.Address, isPrimary(a)))
	}
	for id, routes := range c.routes {
		for _, route := range routes {
			if route.Token != 0 {
				got = append(got, fmt.Sprint(id.Set, route.Partition, route.Primary.Address, true))
			}
			for _, standby := range route.Standbys {
				got = append(got, fmt.Sprint(id.Set, route.Partition, standby.Address, false))
			}
		}
	}
	require.ElementsMatch(c.t, want, got, "routes")
}

func TestVoluntaryMovesNeverLowerReadyReplicas(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, seed)
			replicas, least := 2+int(seed%2), 2+int(seed%2)
			if seed%4 < 2 {
				c.followsRoles = func() bool { return false }
				least-- // for the one that restarts as primary
			}
			c.join(names("old", 4)...)
			c.apply(set("s", 12, replicas))
			c.settle()

			staying := names("old", 4)
			for step := range 400 {
				switch event := c.random.IntN(40); {
				case event == 0:
					staying = append(staying, fmt.Sprint("new", step))
					c.join(staying[len(staying)-1])
				case event == 1 && len(staying) > replicas:
					c.exit(staying[0], step%2 == 0)
					staying = staying[1:]
				case event == 2:
					if step%2 == 0 {
						clear(c.reports)
					}
					c.failOver()
				case event < 15:
					c.now = c.now.Add(300 * time.Millisecond)
					c.cycle(always)
				default:
					all := c.workerNames()
					c.work(c.workers[all[c.random.IntN(len(all))]], func() bool { return c.random.IntN(4) > 0 })
				}
				ready := c.readyReplicas()
				require.Len(t, ready, 12)
				for id, n := range ready {
					require.GreaterOrEqual(t, n, least, "%v at step %d", id, step)
				}
			}
		})
	}
}
