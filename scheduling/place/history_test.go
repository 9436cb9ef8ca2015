package place_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/check"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A history makes random changes of every kind to a small world.
type history struct {
	*world
	*rand.Rand
	names    []string // of the workers that there may be
	jobNames []string
	maxCount int
	// plain is the odds against each rule.
	plain   int
	pending *place.Search
}

func newHistory(t *testing.T, seed uint64, workers, jobs, maxCount int) *history {
	h := &history{world: newWorld(t), Rand: rand.New(rand.NewPCG(seed, 1)), maxCount: maxCount, plain: 3 + int(seed%4)*3}
	for i := range workers {
		h.names = append(h.names, fmt.Sprint("w-", i))
	}
	for i := range jobs {
		h.jobNames = append(h.jobNames, fmt.Sprint("j", i))
	}
	return h
}

func pick[T any](h *history, items ...T) T { return items[h.IntN(len(items))] }

func (h *history) oneIn(n int) bool { return h.IntN(n) == 0 }

func (h *history) scope() model.Scope {
	return pick[model.Scope](h, "slot", "worker", "worker", "rack", "zone")
}

func (h *history) resources(most int) model.Resources {
	return model.Resources{"cpu": model.Amount(h.IntN(most+1)) * model.Unit, "memory": model.Amount(h.IntN(most+1)) * model.Unit}
}

func (h *history) worker(name string) model.Worker {
	w := model.Worker{Name: name, Capacity: h.resources(4), Labels: labels("rack", pick(h, "r0", "r1", "r2"), "zone", pick(h, "z0", "z1")), Cordoned: h.oneIn(15)}
	w.Capacity.Add(model.Resources{"cpu": model.Unit, "memory": model.Unit}, 3)
	if h.oneIn(8) {
		delete(w.Labels, pick(h, "rack", "zone"))
	}
	if h.oneIn(2) {
		w.Slots = new(pick(h, 0, 1, 2, 2, 3, 3))
	}
	if h.oneIn(6) {
		w.Pool = "other"
	}
	if h.oneIn(2) {
		w.Capacity["gpu"] = model.Unit
	} else if h.oneIn(2) {
		w.Devices = model.Devices{"gpu": {"0"}}
	}
	return w
}

func (h *history) group(name string) model.Group {
	g := model.Group{Name: name, Count: new(1 + h.IntN(h.maxCount)), Resources: h.resources(pick(h, 0, 1, 3, 3))}
	for _, option := range []func(){
		func() { g.Resources["gpu"] = model.Unit / 2 },
		func() { g.Selector = model.Selector{"rack": {pick(h, "r0", "r1"), "r2"}} },
		func() { g.Pools = pick(h, []string{"other"}, []string{"other", model.DefaultPool}) },
		func() { g.MaxPer = map[model.Scope]int{h.scope(): 1 + h.IntN(2), h.scope(): 1 + h.IntN(2)} },
		func() { g.MinDomains = map[model.Scope]int{h.scope(): 1 + h.IntN(2), h.scope(): 1 + h.IntN(3)} },
		func() { g.Prefer, g.Avoid = []string{pick(h, h.names...)}, []string{pick(h, h.names...)} },
		func() { g.Locality = append(g.Locality, model.Ask{Worker: pick(h, h.names...), Strict: h.oneIn(2)}) },
		func() {
			g.Locality = append(g.Locality, model.Ask{Rack: pick(h, "r0", "r1"), Count: h.IntN(g.Tasks() + 1), Strict: h.oneIn(2)})
		},
	} {
		if h.oneIn(h.plain) {
			option()
		}
	}
	return g
}

func (h *history) job() model.Job {
	j := model.Job{User: pick(h, "ana", "ana", "bo"), Name: pick(h, h.jobNames...), Gang: h.oneIn(2), Policy: pick(h, "", "", "", model.Pack, model.Spread)}
	names := []string{"a", "b", "c"}[:1+h.IntN(3)]
	for _, name := range names {
		j.Groups = append(j.Groups, h.group(name))
	}
	for _, rules := range []*[]model.Rule{&j.Apart, &j.Apart, &j.Together} {
		scope, refs := h.scope(), []string{pick(h, names...)}
		for range h.IntN(3) {
			if h.oneIn(2) || rules == &j.Together && scope == model.SlotScope {
				refs = append(refs, pick(h, names...))
			} else if other := pick(h, h.jobNames...); other != j.Name {
				refs = append(refs, pick(h, "", "", "bo/")+other+"/"+pick(h, "a", "b"))
			}
		}
		if h.IntN(h.plain) < 2 {
			*rules = append(*rules, rule(scope, refs...)...)
		}
	}
	require.NoError(h, j.Validate())
	return j
}

func (h *history) change() {
	name := pick(h, h.names...)
	present := h.number(name) >= 0
	switch step := h.IntN(20); {
	case step < 2 || !present && step < 12:
		h.putWorker(h.worker(name))
	case step < 3:
		h.removeWorker(name)
	case step < 4:
		h.setAside(name, h.resources(2))
	case step < 5:
		h.lend(pick(h, "other", model.DefaultPool), h.oneIn(2))
	case step < 11 || len(h.jobs) == 0:
		h.submit(h.job())
	default:
		h.changeJob(pick(h, h.jobs...), name)
	}
}

func (h *history) changeJob(j *job, worker string) {
	switch step := h.IntN(12); {
	case step < 1 && h.number(worker) >= 0:
		h.hold(j, check.Task{Group: pick(h, "a", "b"), Worker: worker, Slot: model.AnySlot, Resources: h.resources(2)})
	case step < 5 || len(j.tasks) == 0:
		h.remove(j)
	case step < 8:
		h.lose(j, h.IntN(len(j.tasks)))
	default:
		h.succeed(j, h.IntN(len(j.tasks)))
	}
}

// churn makes a few changes, with rounds between some of them, and answers that come late.
func (h *history) churn() {
	for range 1 + h.IntN(4) {
		h.change()
		if h.oneIn(2) {
			continue
		}
		if h.pending != nil && h.oneIn(2) {
			h.answer(h.pending)
			h.pending = nil
		}
		h.now = h.now.Add(pick(h, 0, 100*time.Millisecond, 2*time.Second))
		if s := h.place().Search; s != nil {
			require.Nil(h, h.pending, "one search at a time")
			h.pending = s
		}
	}
}

// rest follows the timers until there are none.
func (h *history) rest() {
	if h.pending != nil {
		h.answer(h.pending)
		h.pending = nil
	}
	for h.settle(); !h.round.Wake.IsZero(); {
		require.True(h, h.round.Wake.After(h.now))
		h.after(h.round.Wake.Sub(h.now))
	}
}

// requireTrueVerdicts holds every job that waits to brute force.
func (h *history) requireTrueVerdicts() {
	for _, j := range h.jobs {
		if j.waiting() == 0 {
			require.Empty(h, j.cause())
			continue
		}
		require.Equal(h, model.Infeasible, j.cause(), j.Why())
		require.False(h, j.Searching())
		require.NotEmpty(h, j.Why())
		if j.spec.Gang {
			require.False(h, h.fitsWhole(j), "%v could be placed, but: %s", j.ID(), j.Why())
			continue
		}
		for i := range j.spec.Groups {
			for _, t := range h.spotsFor(j, &j.spec.Groups[i], nil) {
				require.Error(h, h.judge(j, []check.Task{t}), "%v could have %v, but: %s", j.ID(), t, j.Why())
			}
		}
	}
}

func eachSeed(t *testing.T, seeds uint64, test func(t *testing.T, seed uint64)) {
	for seed := range seeds {
		if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, seed) }) {
			return
		}
	}
}

func TestHistoriesKeepTheRulesAndGiveTheVerdictsOfBruteForce(t *testing.T) {
	eachSeed(t, 60, func(t *testing.T, seed uint64) {
		h := newHistory(t, seed, 4, 3, 2)
		for range 40 {
			h.churn()
			h.rest()
			h.requireTrueVerdicts()
		}
	})
}

func TestAJobThatFitsWholeStartsWhole(t *testing.T) {
	eachSeed(t, 40, func(t *testing.T, seed uint64) {
		h := newHistory(t, seed, 4, 3, 2)
		for _, name := range h.names {
			h.putWorker(h.worker(name))
		}
		for range 20 {
			spec := h.job()
			spec.LocalityWait = model.LocalityWait{Worker: new(model.Duration(0)), Rack: new(model.Duration(0))}
			j := h.submit(spec)
			isNew, fits := len(j.tasks) == 0, h.fitsWhole(j)
			if h.settle(); isNew || spec.Gang {
				require.Equal(t, fits, j.waiting() == 0, j.Why())
			}
			if j.waiting() > 0 || h.oneIn(2) {
				h.remove(j)
			}
		}
	})
}

// Rounds here have many jobs, so that they are repacked. Brute force would take too long.
func TestWorkersNumbersNeverSwayAPlan(t *testing.T) {
	eachSeed(t, 15, func(t *testing.T, seed uint64) {
		var logs [2][]string
		for i := range logs {
			h := newHistory(t, seed, 12, 20, 3)
			var workers []model.Worker
			for _, name := range h.names {
				workers = append(workers, h.worker(name))
			}
			if i == 1 {
				slices.Reverse(workers)
			}
			for _, spec := range workers {
				h.putWorker(spec)
			}
			for range 8 {
				for range 30 {
					h.change()
				}
				h.rest()
				for _, j := range h.jobs {
					h.log = append(h.log, j.Why())
				}
			}
			logs[i] = h.log
		}
		require.Equal(t, logs[0], logs[1])
	})
}
