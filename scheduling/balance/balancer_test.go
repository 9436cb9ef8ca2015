package balance_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
)

// A problem is one layer written out as a network, with the flow that the balancer's answer stands for.
type problem struct {
	*world
	*twin
	t      *testing.T
	nodes  map[balance.Worker]int
	totals map[balance.Worker]*link
	score  score
}

// A choice is one partition's part in a problem.
type choice struct {
	want    int
	running bool
	costs   map[balance.Worker]score // of each worker allowed
	answer  []balance.Worker
}

// Dividing by a weight in halves leaves whole numbers at this scale.
const wholeScale = 60

func (w *world) halves(id balance.Worker) int64 { return int64(w.workers[id].Share() / 500) }

func (w *world) newProblem(t *testing.T, room func(balance.Worker) int) *problem {
	p := &problem{world: w, twin: newTwin(), t: t, nodes: map[balance.Worker]int{}, totals: map[balance.Worker]*link{}}
	seats := 0
	for _, s := range w.sets {
		seats += len(s.partitions)
	}
	for _, id := range w.ids() {
		p.nodes[id] = p.node()
		p.totals[id] = p.link(p.nodes[id], twinSink, min(seats, room(id)), func(n int64) score { return of(totalBalance, (2*n-1)*wholeScale/w.halves(id)) })
	}
	return p
}

func (p *problem) use(links ...*link) {
	for _, l := range links {
		require.Less(p.t, l.used, len(l.costs), "a limit is exceeded")
		p.score = p.score.plus(l.costs[l.used], 1)
		l.used++
	}
}

// addSet prices a worker's n replicas at n² / weight, but the one that rounds its share up is as cheap on any worker.
func (p *problem) addSet(s *worldSet, choices []choice, spread bool) {
	admitted := slices.DeleteFunc(p.ids(), func(id balance.Worker) bool { return !p.admits(s, id) })
	var seats, weights int64
	for _, c := range choices {
		seats += int64(min(c.want, len(admitted)))
	}
	for _, id := range admitted {
		weights += p.halves(id)
	}
	const fine = 720720 * 17 * 19
	cellNodes, cells := map[balance.Worker]int{}, map[balance.Worker]*link{}
	for _, id := range admitted {
		cellNodes[id] = p.node()
		cells[id] = p.link(cellNodes[id], p.nodes[id], len(choices), func(n int64) score {
			if share := seats * p.halves(id); (n-1)*weights < share && share < n*weights {
				return of(setBalance, 2*seats*wholeScale*fine/weights)
			}
			return of(setBalance, (2*n-1)*wholeScale*fine/p.halves(id))
		})
	}
	for _, c := range choices {
		p.addChoice(c, spread, cellNodes, cells)
	}
}

func (p *problem) addChoice(c choice, spread bool, cellNodes map[balance.Worker]int, cells map[balance.Worker]*link) {
	node, zoneNodes, zones := p.node(), map[string]int{}, map[string]*link{}
	p.link(twinSource, node, c.want, func(int64) score { return score{} })
	empty := p.link(node, twinSink, c.want, func(n int64) score {
		return of(vacancies, 1).plus(of(orphans, 1).plus(of(stops, yes(c.running)), 1), n/int64(c.want))
	})
	for range c.want - len(c.answer) {
		p.use(empty)
	}
	seats := map[balance.Worker]*link{}
	for _, id := range p.ids() {
		cost, allowed := c.costs[id]
		if !allowed {
			continue
		}
		zone := p.workers[id].Labels["zone"]
		if zones[zone] == nil {
			zoneNodes[zone] = p.node()
			zones[zone] = p.link(node, zoneNodes[zone], c.want, func(n int64) score { return of(crowding, (n-1)*yes(spread)) })
		}
		seats[id] = p.link(zoneNodes[zone], cellNodes[id], 1, func(int64) score { return cost })
	}
	for _, id := range c.answer {
		require.Contains(p.t, c.costs, id)
		p.use(zones[p.workers[id].Labels["zone"]], seats[id], cells[id], p.totals[id])
	}
}

func yes(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

func seated(seats ...balance.Worker) []balance.Worker {
	return slices.DeleteFunc(slices.Clone(seats), func(w balance.Worker) bool { return w == balance.Nobody })
}

func names(biases map[int]balance.Worker, p int, id balance.Worker) bool {
	named, has := biases[p]
	return has && named == id
}

func (s *worldSet) bias(p int, id balance.Worker) score {
	return of(offPin, -yes(names(s.pins, p, id))).plus(of(suspects, yes(names(s.avoids, p, id))), 1)
}

func (w *world) room(id balance.Worker) int {
	room := 1000
	if most := w.workers[id].MaxReplicas; most != nil {
		room = *most
	}
	if size := w.variety.size; size > 0 {
		room = min(room, int(w.workers[id].Capacity["memory"]/size))
	}
	return room
}

func (w *world) requireBestReplicas(t *testing.T, after answer) {
	t.Helper()
	problem := w.replicasProblem(t, after)
	require.Equal(t, problem.cheapest(), problem.score, "replicas")
}

func (w *world) replicasProblem(t *testing.T, after answer) *problem {
	t.Helper()
	problem := w.newProblem(t, w.room)
	for _, name := range w.names() {
		s := w.sets[name]
		var choices []choice
		for p, partition := range after[name] {
			c := choice{want: partition.Replicas, costs: map[balance.Worker]score{}, answer: seated(partition.Seats...)}
			for id, spec := range w.workers {
				if slices.Contains(s.partitions[p].Seats, id) {
					c.costs[id], c.running = s.bias(p, id), true
				} else if w.admits(s, id) && !spec.Cordoned {
					c.costs[id] = s.bias(p, id).plus(of(suspects, yes(slices.Contains(s.shunned, id))), 1).plus(of(moves, 1000-yes(names(s.hints, p, id))), 1)
				}
			}
			choices = append(choices, c)
		}
		problem.addSet(s, choices, s.spread)
	}
	return problem
}

func (w *world) requireBestPrimaries(t *testing.T, after answer) {
	t.Helper()
	problem := w.primariesProblem(t, after)
	require.Equal(t, problem.cheapest(), problem.score, "primaries")
}

func (w *world) primariesProblem(t *testing.T, after answer) *problem {
	t.Helper()
	problem := w.newProblem(t, func(balance.Worker) int { return 1000 })
	for _, name := range w.names() {
		s := w.sets[name]
		var choices []choice
		for p, partition := range after[name] {
			allowed := seated(partition.Seats...)
			c := choice{want: min(1, len(allowed)), costs: map[balance.Worker]score{}, answer: seated(partition.Primary)}
			if s.keepRoles {
				if before := s.partitions[p].Primary; slices.Contains(allowed, before) && !w.variety.biases {
					require.Equal(t, before, partition.Primary, "a kept role changed")
				}
				require.Subset(t, allowed, c.answer)
				allowed = c.answer
			}
			for _, id := range allowed {
				c.costs[id] = s.bias(p, id)
			}
			choices = append(choices, c)
		}
		problem.addSet(s, choices, false)
	}
	return problem
}

type use struct {
	replicas int
	memory   model.Amount
}

func (w *world) fits(id balance.Worker, u use) bool {
	spec := w.workers[id]
	return u.memory <= spec.Capacity["memory"] && (spec.MaxReplicas == nil || u.replicas <= *spec.MaxReplicas)
}

// requireValid checks the hard rules, and that no partition goes without where a standby could make way.
func (w *world) requireValid(t *testing.T, after answer) {
	t.Helper()
	all, needed := map[balance.Worker]use{}, map[balance.Worker]use{}
	for name, s := range w.sets {
		for p, partition := range after[name] {
			holders := seated(partition.Seats...)
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(holders))), len(holders), "two replicas on one worker")
			require.Equal(t, len(holders) > 0, slices.Contains(holders, partition.Primary))
			for _, id := range holders {
				number := slices.Index(s.partitions[p].Seats, id)
				require.True(t, w.admits(s, id) && (number >= 0 || !w.workers[id].Cordoned))
				if number >= 0 && number < partition.Replicas && !w.variety.sizes && !w.variety.load {
					require.Equal(t, id, partition.Seats[number], "a replica that stays keeps its number")
				}
				if all[id] = (use{all[id].replicas + 1, all[id].memory + s.size}); len(holders) == 1 {
					needed[id] = use{needed[id].replicas + 1, needed[id].memory + s.size}
				}
				require.True(t, w.fits(id, all[id]), "over capacity")
			}
		}
	}
	w.requirePrimariesFirst(t, after, needed)
}

func (w *world) requirePrimariesFirst(t *testing.T, after answer, needed map[balance.Worker]use) {
	t.Helper()
	for name, s := range w.sets {
		for _, partition := range after[name] {
			for _, id := range w.ids() {
				if partition.Replicas > 0 && partition.Primary == balance.Nobody && w.admits(s, id) && !w.workers[id].Cordoned {
					require.False(t, w.fits(id, use{needed[id].replicas + 1, needed[id].memory + s.size}), "a standby is in a primary's way")
				}
			}
		}
	}
}

func runHistories(t *testing.T, seeds uint64, vary func(*variety), check func(*world, *testing.T, answer)) {
	t.Helper()
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			defer func() { require.Nil(t, recover()) }()
			// Fleets of 20 keep their smaller sets in sparse cells.
			w := newWorld(seed, []int{3, 4, 5, 5, 6, 6, 8, 20}[seed%8], vary)
			for range 4 {
				after, reported := w.solve()
				w.requireValid(t, after)
				check(w, t, after)
				for name, s := range w.sets {
					for p, partition := range after[name] {
						if !slices.Contains(reported[name], p) {
							require.True(t, slices.Equal(seated(s.partitions[p].Seats...), seated(partition.Seats...)), "a change was not reported")
							require.Equal(t, s.partitions[p].Primary, partition.Primary, "a change was not reported")
						}
					}
				}
				if !slices.ContainsFunc(w.names(), func(name string) bool { return w.sets[name].reshaped }) {
					require.Equal(t, after, w.solveAfresh(), "the answer depends on history")
				}
				w.accept()
				require.Equal(t, after, w.solveAfresh(), "a settled answer changed")
				w.change()
			}
		})
	}
}

func TestMatchesTheTwinOnRandomHistories(t *testing.T) {
	runHistories(t, 2000, func(*variety) {}, func(w *world, t *testing.T, after answer) {
		t.Helper()
		w.requireBestReplicas(t, after)
		w.requireBestPrimaries(t, after)
	})
}

// mended has half of the worlds go without a thrift, as large clusters do.
func mended(v *variety) { v.mended, v.thrifty, v.sets = true, v.sets == 1, 6 }

func TestMendingMatchesTheTwinWhereNoWorkerIsAtALimit(t *testing.T) {
	var made, fewest atomic.Int64
	t.Run("histories", func(t *testing.T) {
		runHistories(t, 400, func(v *variety) { mended(v); v.limits, v.biases, v.size = false, false, 0 }, func(w *world, t *testing.T, after answer) {
			t.Helper()
			w.requireBestPrimaries(t, after)
			if w.variety.thrifty {
				w.requireBestReplicas(t, after)
				return
			}
			problem := w.replicasProblem(t, after)
			best := problem.cheapest()
			require.Equal(t, best[:moves], problem.score[:moves])
			made.Add(problem.score[moves])
			fewest.Add(best[moves])
		})
	})
	require.InEpsilon(t, fewest.Load(), made.Load(), 0.01)
}

func TestMendingKeepsTheRulesAndSpreadAtAnyLimit(t *testing.T) {
	runHistories(t, 300, mended, func(w *world, t *testing.T, after answer) {
		t.Helper()
		problem := w.replicasProblem(t, after)
		best := problem.cheapest()
		require.Equal(t, best[:setBalance], problem.score[:setBalance])
	})
}

func TestMendingWithSizesAndLoadsKeepsTheRulesAndSettles(t *testing.T) {
	runHistories(t, 400, func(v *variety) { mended(v); v.sizes, v.load = true, v.zones%2 == 0 }, func(*world, *testing.T, answer) {})
}

func TestSizesAndLoadsKeepTheRulesAndSettle(t *testing.T) {
	runHistories(t, 1000, func(v *variety) { v.sizes, v.load = v.zones%2 == 0, v.zones != 2 }, (*world).requireBestPrimaries)
}
