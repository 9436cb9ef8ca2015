package reservation_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/coordinator/coordinator/model"
)

var moreSeeds = flag.Int("seeds", 1, "multiplies the number of random cases")

func eachSeed(t *testing.T, seeds int, run func(*testing.T, dice)) {
	t.Parallel()
	for seed := range seeds * *moreSeeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { run(t, dice{rand.New(rand.NewPCG(uint64(seed), 0))}) })
	}
}

// dice make small clusters and requests, in which every rule now and then matters.
type dice struct{ *rand.Rand }

func (d dice) between(least, most int) int { return least + d.IntN(most-least+1) }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) resources(least, most int) model.Resources {
	return model.Resources{"cpu": model.Amount(d.between(least, most)) * model.Unit, "memory": model.Amount(d.between(least, most)) * model.Unit}
}

func (d dice) worker(name string) model.Worker {
	w := model.Worker{Name: name, Capacity: d.resources(2, 5), Labels: map[string]string{"disk": pick(d, "ssd", "ssd", "hdd")}}
	if name != "a" && d.oneIn(5) {
		w.Pool = "spare"
	}
	if d.oneIn(6) {
		w.Slots = new(d.between(1, 2))
	}
	return w
}

var bookableQueues = []string{"root.team.x", "root.team.x", "root.team.y"}

func (d dice) queue(name string, step int) model.Queue {
	q := model.Queue{Name: name}
	if d.oneIn(6) {
		q.Min = cpus(d.between(1, 3))
	}
	if d.oneIn(8) {
		q.Max = cpus(d.between(3, 6))
	}
	if model.ParentQueue(name) == "root.team" {
		q.Reservable = &model.Reservable{
			Capacity: d.resources(4, 10), Step: seconds(step), Grace: seconds(3), Window: seconds(d.between(3, 8)),
			UserMax: pick(d, 1, 1, 1, 0.7, 0.5), UserAverage: pick(d, 1, 1, 1, 0.5, 0.3),
		}
	}
	return q
}

var allQueues = []string{"root.team", "root.team.x", "root.team.y", "root.other"}

func (d dice) user() model.User {
	return model.User{Name: pick(d, "ana", "*"), Cap: model.Cap{Max: cpus(d.between(2, 8))}}
}

func (d dice) world(t *testing.T, step int) *world {
	w := newWorld(t)
	for _, name := range []string{"a", "b", "c"}[:d.between(1, 3)] {
		w.putWorker(d.worker(name))
	}
	for _, name := range allQueues {
		w.putQueue(d.queue(name, step))
	}
	if d.oneIn(6) {
		w.putUser(d.user())
	}
	return w
}

func (d dice) stage(gangs int) model.Stage {
	s := model.Stage{Resources: d.resources(1, 2), Gang: pick(d, 1, 1, 2), Duration: seconds(d.between(1, 3))}
	if s.Count = gangs * s.Gang; d.oneIn(3) {
		s.Resources = cpus(d.between(1, 3))
	}
	if d.oneIn(4) {
		s.Pools = []string{"spare", "default"}
	}
	if d.oneIn(10) {
		s.Selector = model.Selector{"disk": {"ssd"}}
	}
	return s
}

// request has some number of gangs, in up to three stages.
func (d dice) request(name string, now, gangs int) model.Reservation {
	arrival := now + d.between(-1, 4)
	r := ask(name, arrival, arrival+d.between(2, 8))
	r.User, r.Queue, r.Prefer = pick(d, "ana", "ana", "bo"), pick(d, bookableQueues...), pick(d, model.Late, model.Early)
	r.Order = pick(d, model.AllStages, model.AllStages, model.AnyStage, model.Sequence, model.NoGap, model.NoGap)
	for gangs > 0 && len(r.Stages) < 3 {
		n := d.between(1, gangs)
		r.Stages, gangs = append(r.Stages, d.stage(n)), gangs-n
	}
	return r
}
