package bench_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// A cut is a valid placement, from which a gang and its workers are made.
type cut struct {
	random *rand.Rand
	job    model.Job
	on     [][]int // the groups of each worker's tasks
}

// planted puts 3 to 12 tasks on each worker, which has 2% more than they need. Each rule is as tight as that placement allows.
func planted(seed uint64, workers, groups int) instance {
	c := cut{random: rand.New(rand.NewPCG(seed, uint64(workers))), job: model.Job{Name: "gang", User: "bench", Gang: true}, on: make([][]int, workers)}
	for g := range groups {
		size := model.Resources{"cpu": model.Amount(100 + c.random.IntN(3900)), "memory": model.Amount(100 + c.random.IntN(15900))}
		c.job.Groups = append(c.job.Groups, model.Group{Name: fmt.Sprint("g", g), Count: new(0), Resources: size})
	}
	// The first groups are apart in pairs.
	pairs := groups / 4
	for g := range pairs {
		c.job.Apart = append(c.job.Apart, model.Rule{Groups: []model.GroupRef{{Group: fmt.Sprint("g", 2*g)}, {Group: fmt.Sprint("g", 2*g+1)}}})
	}
	type document struct {
		Kind string `json:"kind"`
		model.Worker
	}
	var documents []document
	for w := range workers {
		documents = append(documents, document{"Worker", c.fill(w, pairs)})
	}
	for g := range groups {
		c.constrain(g)
	}
	fleet, _ := json.Marshal(documents)
	job, _ := json.Marshal(struct {
		Kind string `json:"kind"`
		model.Job
	}{"Job", c.job})
	return instance{name: fmt.Sprint("seed ", seed), expect: "placed", manifest: slices.Concat(fleet, []byte("\n---\n"), job)}
}

const plantedZones, plantedRacks = 3, 12

func (c *cut) fill(w, pairs int) model.Worker {
	used := model.Resources{}
	for tasks := 3 + c.random.IntN(10); len(c.on[w]) < tasks; {
		if g := c.random.IntN(len(c.job.Groups)); g >= 2*pairs || !slices.Contains(c.on[w], g^1) {
			c.on[w] = append(c.on[w], g)
			*c.job.Groups[g].Count++
			used.Add(c.job.Groups[g].Resources, 1)
		}
	}
	for name, amount := range used {
		used[name] = amount + amount/50
	}
	return model.Worker{Name: fmt.Sprint("w", w), Capacity: used, Labels: map[string]string{"zone": fmt.Sprint(w % plantedZones), "rack": fmt.Sprint(w % plantedRacks)}}
}

func (c *cut) constrain(g int) {
	byWorker, byRack, zones := make([]int, len(c.on)), make([]int, plantedRacks), map[int]bool{}
	for w, groups := range c.on {
		for _, other := range groups {
			if other == g {
				byWorker[w]++
				byRack[w%plantedRacks]++
				zones[w%plantedZones] = true
			}
		}
	}
	switch group := &c.job.Groups[g]; {
	case group.Tasks() == 0:
	case g%3 == 0:
		group.MaxPer = map[model.Scope]int{model.WorkerScope: slices.Max(byWorker), "rack": slices.Max(byRack)}
	case g%3 == 1:
		group.MaxPer, group.MinDomains = map[model.Scope]int{model.WorkerScope: slices.Max(byWorker)}, map[model.Scope]int{"zone": len(zones)}
	}
}

// BenchmarkPlanted gives each gang 2 s. Half have 8 groups, and half as many groups as workers.
func BenchmarkPlanted(b *testing.B) {
	const seeds = 10
	for _, workers := range []int{6, 20, 60, 200, 1000} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			var times []time.Duration
			for seed := range uint64(seeds) {
				if answered, _, took := planted(seed, workers, []int{8, workers}[seed%2]).solve(b, 2*time.Second); answered {
					times = append(times, took)
				}
			}
			require.NotEmpty(b, times)
			b.ReportMetric(float64(len(times)), fmt.Sprint("placed-of-", seeds))
			report(b, "slowest", slices.Max(times))
		})
	}
}
