package balance_test

import (
	"fmt"
	"testing"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
)

type shape struct {
	sets, partitions, replicas int
	spread, ssd, zipf          bool
	size                       model.Amount
}

type benchCluster struct {
	name    string
	workers int
	vary    func(w int, spec *model.Worker)
	zones   []int // a worker's is the one at its number, going round
	shapes  []shape
}

var (
	three   = []int{0, 1, 2}
	lopside = []int{0, 0, 0, 0, 0, 1, 1, 1, 2}
	mixed   = []shape{{sets: 3000, partitions: 3, replicas: 1}, {sets: 1000, partitions: 7, replicas: 2}, {sets: 200, partitions: 64, replicas: 3, spread: true}, {sets: 3, partitions: 20_011, replicas: 3, spread: true}}
	one     = []shape{{sets: 1, partitions: 100_000, replicas: 3, spread: true}}
	ten     = []shape{{sets: 10, partitions: 10_000, replicas: 3, spread: true}}
)

func limit(of func(w int) int) func(int, *model.Worker) {
	return func(w int, spec *model.Worker) { spec.MaxReplicas = new(of(w)) }
}

var clusters = []benchCluster{
	{"100k on 1k", 1000, nil, three, []shape{{sets: 1, partitions: 100_000, replicas: 1}}},
	{"1M in 100 sets on 10k", 10_000, nil, three, []shape{{sets: 100, partitions: 10_000, replicas: 1}}},
	{"100k×3 in 3 zones", 1000, nil, three, one},
	{"100k×3 on 5", 5, nil, three, one},
	{"100k×2 in uneven zones", 1000, nil, lopside, []shape{{sets: 1, partitions: 100_000, replicas: 2, spread: true}}},
	{"10 sets, uneven zones and weights", 1000, func(w int, spec *model.Worker) { spec.Weight = float64(1 + w%7) }, lopside, ten},
	{"10 sets, a quarter of workers limited", 1000, limit(func(w int) int { return 60 + w%7*20 + min(w%4, 1)*1000 }), three, ten},
	{"10 sets, room for two thirds", 1000, limit(func(int) int { return 200 }), three, ten},
	{"10 sets, overlapping selectors", 1000, nil, three, []shape{{sets: 5, partitions: 10_007, replicas: 3, spread: true}, {sets: 5, partitions: 10_007, replicas: 3, ssd: true}}},
	{"3 sizes, 90% full", 1000, nil, three, []shape{{sets: 1, partitions: 30_000, replicas: 3, size: 1}, {sets: 1, partitions: 30_000, replicas: 3, size: 2}, {sets: 1, partitions: 30_000, replicas: 3, size: 7}}},
	{"3 sizes, too much for the room", 1000, nil, three, []shape{{sets: 1, partitions: 10_000, replicas: 3, size: 7, spread: true}, {sets: 1, partitions: 3000, replicas: 3, size: 45, spread: true}, {sets: 1, partitions: 1000, replicas: 3, size: 170}}},
	{"2 sizes, room in useless pieces", 1000, nil, three, []shape{{sets: 1, partitions: 4000, replicas: 3, size: 70, spread: true}, {sets: 1, partitions: 1000, replicas: 3, size: 210}}},
	{"100k×3 with Zipf loads", 1000, nil, three, []shape{{sets: 1, partitions: 100_000, replicas: 3, spread: true, zipf: true}}},
	{"10k sets of 1×3", 1000, nil, three, []shape{{sets: 10_000, partitions: 1, replicas: 3, spread: true}}},
	{"10k sets of 1×3, room for two thirds", 1000, limit(func(int) int { return 20 }), three, []shape{{sets: 10_000, partitions: 1, replicas: 3, spread: true}}},
	{"4,203 mixed sets", 1000, nil, three, mixed},
}

func (c benchCluster) worker(w int) *model.Worker {
	spec := &model.Worker{Name: workerName(balance.Worker(w)), Capacity: model.Resources{"memory": model.Amount(600 + w%5*200)}}
	if c.vary != nil {
		c.vary(w, spec)
	}
	return spec
}

func (c benchCluster) cold(specs []*model.Worker) *balance.Balancer {
	b := balance.New()
	for w, spec := range specs {
		b.PutWorker(balance.Worker(w), spec)
	}
	for i, s := range c.shapes {
		rules := balance.Rules{Key: fmt.Sprint(s.spread, s.ssd, s.size)}
		if s.size > 0 {
			rules.Resources = model.Resources{"memory": s.size}
		}
		if s.spread {
			rules.Zone = func(w balance.Worker) string { return "abc"[c.zones[int(w)%len(c.zones)]:] }
		}
		if s.ssd {
			rules.Admits = func(w balance.Worker) bool { return w%4 == 0 }
		}
		for n := range s.sets {
			if set := b.AddSet(fmt.Sprint(i, "-", n), rules, s.partitions, s.replicas); s.zipf {
				set.Weigh(zipf(s.partitions, 1), model.DefaultLoadTolerance)
			}
		}
	}
	b.Solve()
	return b
}

func BenchmarkSolve(b *testing.B) {
	for _, cluster := range clusters {
		specs := make([]*model.Worker, cluster.workers)
		for w := range specs {
			specs[w] = cluster.worker(w)
		}
		b.Run(cluster.name+"/cold", func(b *testing.B) {
			for b.Loop() {
				cluster.cold(specs)
			}
		})
		b.Run(cluster.name+"/leave and join", func(b *testing.B) {
			balancer := cluster.cold(specs)
			for w := 0; b.Loop(); w = (w + 1) % len(specs) {
				balancer.RemoveWorker(balance.Worker(w))
				balancer.Solve()
				balancer.PutWorker(balance.Worker(w), specs[w])
				balancer.Solve()
			}
		})
	}
}
