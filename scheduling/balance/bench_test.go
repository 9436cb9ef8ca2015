package balance_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/coordinator/coordinator/scheduling/balance"
)

type shape struct{ sets, partitions, replicas int }

var clusters = []struct {
	name      string
	workers   int
	keepRoles bool
	shapes    []shape
}{
	{"1M on 10k", 10_000, false, []shape{{1, 1_000_000, 1}}},
	{"1M in 100 sets on 10k", 10_000, false, []shape{{100, 10_000, 1}}},
	{"100k×3 on 1k", 1000, false, []shape{{1, 100_000, 3}}},
	{"100k×3 on 100", 100, false, []shape{{1, 100_000, 3}}},
	{"100k×3 on 100, roles kept", 100, true, []shape{{1, 100_000, 3}}},
	{"100k×3 on 1k, roles kept", 1000, true, []shape{{1, 100_000, 3}}},
	{"100k×3 on 5", 5, false, []shape{{1, 100_000, 3}}},
	{"10k sets of 1×3 on 1k", 1000, false, []shape{{10_000, 1, 3}}},
	{"mixed on 1k", 1000, false, []shape{{3000, 3, 1}, {1000, 7, 2}, {200, 64, 3}, {3, 20_011, 3}}},
	{"mixed on 1k, roles kept", 1000, true, []shape{{3000, 3, 1}, {1000, 7, 2}, {200, 64, 3}, {3, 20_011, 3}}},
	{"mixed on 50", 50, false, []shape{{3000, 3, 1}, {1000, 7, 2}, {200, 64, 3}, {3, 20_011, 3}}},
}

func BenchmarkSolve(b *testing.B) {
	for _, cluster := range clusters {
		cold := func() *balance.Balancer {
			balancer := balance.New()
			for w := range balance.Worker(cluster.workers) {
				balancer.AddWorker(w, workerName(w))
			}
			for i, s := range cluster.shapes {
				partitions := slices.Repeat([]balance.Partition{{Replicas: s.replicas, Primary: balance.Nobody}}, s.partitions)
				for n := range s.sets {
					balancer.AddSet(fmt.Sprint(i, "-", n), partitions).KeepRoles(cluster.keepRoles)
				}
			}
			balancer.Solve()
			return balancer
		}
		b.Run(cluster.name+"/cold", func(b *testing.B) {
			for b.Loop() {
				cold()
			}
		})
		b.Run(cluster.name+"/leave and join", func(b *testing.B) {
			balancer := cold()
			for w := balance.Worker(0); b.Loop(); w = (w + 1) % balance.Worker(cluster.workers) {
				balancer.RemoveWorker(w)
				balancer.Solve()
				balancer.AddWorker(w, workerName(w))
				balancer.Solve()
			}
		})
	}
}
