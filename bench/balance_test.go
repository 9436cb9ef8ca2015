package bench_test

import (
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
)

// ourSolver holds every call that the benchmarks make to the balancer.
type ourSolver struct {
	shape
	balancer *balance.Balancer
	solved   []*balance.Set
}

// start times the adding of the workers and the sets too.
func (o *ourSolver) start() time.Duration {
	specs := make([]*model.Worker, o.workers)
	for w := range specs {
		specs[w] = &model.Worker{Name: workerName(w)}
	}
	var rules balance.Rules
	if o.zones > 1 {
		rules = balance.Rules{Key: zoneLabel, Zone: func(w balance.Worker) string { return o.zoneName(int(w)) }}
	}
	return timedClean(func() {
		o.balancer = balance.New()
		for w, spec := range specs {
			o.balancer.PutWorker(balance.Worker(w), spec)
		}
		for set := range o.sets {
			o.solved = append(o.solved, o.balancer.AddSet(setName(set), rules, o.perSet(), o.replicas))
		}
		o.balancer.Solve()
	})
}

func (o *ourSolver) apply(c change) time.Duration {
	spec := &model.Worker{Name: workerName(c.worker)}
	return timedClean(func() {
		if c.joins {
			o.balancer.PutWorker(balance.Worker(c.worker), spec)
		} else {
			o.balancer.RemoveWorker(balance.Worker(c.worker))
		}
		o.balancer.Solve()
	})
}

func (o *ourSolver) seats() []seat {
	seats := make([]seat, 0, o.partitions*o.replicas)
	for i, set := range o.solved {
		for p := range o.perSet() {
			for _, w := range set.Seats(p) {
				seats = append(seats, seat{i*o.perSet() + p, int(w), w == set.Primary(p)})
			}
		}
	}
	return seats
}
