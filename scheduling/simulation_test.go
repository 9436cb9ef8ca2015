package scheduling_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func (c *cluster) disturb() {
	name, setName := fmt.Sprint("w", c.random.IntN(6)), fmt.Sprint("s", c.random.IntN(3))
	w := c.workers[name]
	often := func() bool { return c.random.IntN(3) > 0 }
	switch event := c.random.IntN(40); {
	case event < 4 && w == nil, event == 4:
		c.join(name)
	case event == 5 && w != nil:
		c.kill(name)
	case event == 6 && w != nil:
		c.leave(name)
	case event == 7 || event == 8:
		c.apply(set(setName, c.random.IntN(8), 1+c.random.IntN(3)))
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
		}
	case event < 22:
		c.now = c.now.Add(time.Duration(c.random.IntN(600)-100) * time.Millisecond) // clocks go back too
		c.cycle(always)
	case w != nil:
		c.work(w, often)
	}
}

func TestSettlesSafelyAfterRandomFaults(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, seed)
			c.followsRoles = func() bool { return seed%3 == 0 || seed%3 == 1 && c.random.IntN(2) == 0 }
			c.join(names("w", 4)...)
			for range 3 {
				for range 150 {
					c.disturb()
				}
				c.round()
				c.settle()
				c.round()
				c.settle()

				running := c.running()
				plan := c.planner.Plan(c.now)
				require.ElementsMatch(t, plan.Assignments, running)
				require.Zero(t, plan.Moves)
				if held := loads(running, anyReplica); len(held) > 0 {
					require.LessOrEqual(t, slices.Max(held)-slices.Min(held), 1)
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
					c.leave(staying[0])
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
