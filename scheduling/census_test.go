package scheduling_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

const fits model.RuleName = ""

// byRule also requires that the counts add up to the fleet.
func (c *cluster) byRule(census model.Census) map[model.RuleName]int {
	counts, sum := map[model.RuleName]int{fits: census.Fit}, census.Fit
	for _, turned := range census.TurnedAway {
		counts[turned.Rule] += turned.Workers
		sum += turned.Workers
	}
	require.Equal(c.t, []int{len(c.workers), len(c.workers)}, []int{census.Workers, sum})
	maps.DeleteFunc(counts, func(_ model.RuleName, n int) bool { return n == 0 })
	return counts
}

// variedCluster has settled with two sets and a job, on workers of which each rule turns some away.
func variedCluster(t *testing.T, seed uint64) *cluster {
	t.Helper()
	c := newCluster(t, seed)
	n := c.random.IntN
	for _, name := range names("w", 10) {
		w := model.Worker{
			Name: name, Labels: map[string]string{"tier": fmt.Sprint(n(5) / 4)}, Pool: []string{"", "other"}[n(8)/7], Cordoned: n(9) == 0, Draining: n(12) == 0,
			Capacity: model.Resources{"memory": model.Amount(2 + n(12))}, MaxReplicas: new(1 + n(8)), Accepts: model.Accepts{Jobs: new(n(8) > 0)},
		}
		if n(8) > 0 {
			w.Labels["zone"] = fmt.Sprint(n(3))
		}
		if n(8) == 0 {
			w.Accepts.Sets = []string{"*1"}
		}
		c.joinAs(w)
	}
	for number := range 2 {
		spec := set(fmt.Sprint("s", number), 1+n(4), 1+n(3))
		spec.Selector, spec.Spread, spec.Resources = model.Selector{"tier": {"0"}}, []string{"", "zone"}[n(2)], model.Resources{"memory": model.Amount(2 * number)}
		c.apply(spec)
	}
	c.settle()
	g := group("g", 1+n(8), 3)
	g.Selector, g.MaxPer = model.Selector{"tier": {"0"}}, map[model.Scope]int{"zone": 1 + n(3)}
	c.submit(job("j", g))
	c.settle()
	return c
}

// free goes by what a worker runs.
func (c *cluster) free(w *modelWorker) model.Amount {
	free := w.spec.Capacity["memory"] - c.memoryOfTasks(w)
	for id := range w.running {
		free -= c.sets[id.Set].spec.Resources["memory"]
	}
	return free
}

func (c *cluster) slowRuleForReplica(id model.PartitionID, w *modelWorker) model.RuleName {
	spec := c.sets[id.Set].spec
	switch {
	case w.running[id] != nil:
		return model.RuleOnePerWorker
	case w.spec.Pool != "":
		return model.RulePool
	case w.spec.Labels["tier"] != "0":
		return model.RuleSelector
	case !w.spec.Accepts.Set(id.Set):
		return model.RuleAccepts
	case w.spec.Cordoned || w.spec.Draining:
		return model.RuleState
	case len(w.running) >= *w.spec.MaxReplicas:
		return model.RuleMaxReplicas
	case c.free(w) < spec.Resources["memory"]:
		return model.RuleResources
	}
	return fits
}

// slowCensus is of the whole set if the ID names no partition.
func (c *cluster) slowCensus(id model.PartitionID) map[model.RuleName]int {
	all := slices.Collect(maps.Values(c.workers))
	beside := func(w *modelWorker) (replicas int) {
		for _, other := range all {
			if other.running[id] != nil && other.spec.Labels["zone"] == w.spec.Labels["zone"] {
				replicas++
			}
		}
		return replicas
	}
	counts := map[model.RuleName]int{}
	for _, w := range all {
		rule := c.slowRuleForReplica(id, w)
		better := func(other *modelWorker) bool {
			return c.slowRuleForReplica(id, other) == fits && beside(other) < beside(w)
		}
		if rule == fits && c.sets[id.Set].spec.Spread != "" && slices.ContainsFunc(all, better) {
			rule = model.RuleSpread
		}
		counts[rule]++
	}
	return counts
}

func (c *cluster) slowRuleForTask(w *modelWorker) model.RuleName {
	zone, labelled := w.spec.Labels["zone"]
	inZone := 0
	for name, tasks := range c.tasksByWorker("j") {
		if c.workers[name].spec.Labels["zone"] == zone {
			inZone += tasks
		}
	}
	switch {
	case w.spec.Pool != "":
		return model.RulePool
	case !*w.spec.Accepts.Jobs:
		return model.RuleAccepts
	case w.spec.Cordoned || w.spec.Draining:
		return model.RuleState
	case w.spec.Labels["tier"] != "0":
		return model.RuleSelector
	case !labelled:
		return model.RuleLabel
	case c.free(w) < 3:
		return model.RuleResources
	case inZone >= c.jobs[c.jobID("j")].spec.Groups[0].MaxPer["zone"]:
		return model.RuleMaxPer
	}
	return fits
}

func TestCensusesAgreeWithASlowTwin(t *testing.T) {
	met := map[model.RuleName]int{}
	for seed := range uint64(150) {
		c := variedCluster(t, seed)
		same := func(want map[model.RuleName]int, got model.Census) {
			require.Equal(t, want, c.byRule(got), "seed %d", seed)
			maps.Copy(met, want)
		}
		for name, stored := range c.sets {
			c.inspect(func(p *scheduling.Planner) {
				same(c.slowCensus(model.PartitionID{Set: name}), p.Census(name, c.now))
				for i := range stored.spec.Partitions.Len() {
					id := model.PartitionID{Set: name, Partition: fmt.Sprint(i)}
					e, found := p.ExplainPartition(id, c.now)
					require.True(t, found)
					same(c.slowCensus(id), e.Census)
				}
				e, err := p.Explain(name, c.now)
				require.NoError(t, err)
				require.False(t, e.Status.Unplaced > 0 && c.byRule(e.Census)[fits] > 0, "seed %d: a replica is unplaced, and a worker could take it", seed)
			})
		}
		want := map[model.RuleName]int{}
		for _, w := range c.workers {
			want[c.slowRuleForTask(w)]++
		}
		c.inspect(func(p *scheduling.Planner) {
			task, _, err := p.ExplainTask(model.TaskID{GroupID: model.GroupID{JobID: c.jobID("j"), Group: "g"}}, c.now)
			require.NoError(t, err)
			same(want, *task.Census)
		})
		c.inspect(func(p *scheduling.Planner) {
			e, err := p.ExplainJob(c.jobID("j"), c.now)
			require.NoError(t, err)
			require.Len(t, e.Censuses, min(1, c.job("j").Waiting))
			for _, census := range e.Censuses {
				same(want, census)
			}
		})
	}
	require.Len(t, met, 11, "every rule, and none, has had its turn: %v", met)
}
