package place_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestAJobMakesWayForOneBehindIt(t *testing.T) {
	for policy, waiting := range map[model.Policy]int{"": 0, model.Pack: 1} {
		w, fussy := newWorld(t, labelled(fleet(1, 1), "disk", "ssd")...), group("x", 1, 1)
		fussy.Selector = model.Selector{"disk": {"ssd"}}
		a, b := w.submit(model.Job{Name: "a", Policy: policy, Groups: []model.Group{group("x", 1, 1)}}), w.submitGroups("b", fussy)
		w.settle()
		require.Len(t, a.tasks, 1)
		require.Equal(t, waiting, b.waiting(), "a named policy is honoured")
	}
}

func TestAGangGetsInByMovingThoseBeforeIt(t *testing.T) {
	w, wide := newWorld(t, fleet(3, 3, 3)...), group("x", 3, 1)
	wide.MaxPer = map[model.Scope]int{model.WorkerScope: 1}
	w.submitGroups("a", group("x", 6, 1))
	gang := w.submit(model.Job{Name: "b", Gang: true, Groups: []model.Group{wide, group("free", 1, 0)}})
	require.Empty(t, w.place().Blocked)
	require.Zero(t, gang.waiting())
}

// The twin gives each job a round of its own, so that none can look ahead.
func TestNoJobLosesByLookingAhead(t *testing.T) {
	gained := 0
	eachSeed(t, 30, func(t *testing.T, seed uint64) {
		h, inOrder := newHistory(t, seed, 12, 0, 0), newWorld(t)
		h.serveOldestFirst()
		for _, name := range h.names {
			spec := model.Worker{Name: name, Capacity: model.Resources{"cpu": 10 * model.Unit, "memory": 10 * model.Unit}, Slots: new(5)}
			h.putWorker(spec)
			inOrder.putWorker(spec)
		}
		for i := range 25 {
			g := model.Group{Name: "x", Count: new(1 + h.IntN(3)), Resources: h.resources(6)}
			if h.oneIn(4) {
				g.MaxPer = map[model.Scope]int{pick(h, model.SlotScope, model.WorkerScope): 1}
			}
			spec := model.Job{Name: fmt.Sprint("j", i), Gang: h.oneIn(2), Groups: []model.Group{g}}
			h.submit(spec)
			inOrder.submit(spec)
			inOrder.settle()
		}
		h.settle()
		for i, j := range h.jobs {
			require.LessOrEqual(t, j.waiting(), inOrder.jobs[i].waiting())
			gained += inOrder.jobs[i].waiting() - j.waiting()
		}
	})
	require.Positive(t, gained)
}

func TestJobsCutFromFullWorkersNearlyAllGetIn(t *testing.T) {
	h := newHistory(t, 1, 100, 0, 0)
	var sizes []model.Resources
	for _, name := range h.names {
		capacity := model.Resources{}
		for range 5 {
			size := model.Resources{"cpu": pick[model.Amount](h, 2, 3, 7, 11) * model.Unit, "memory": pick[model.Amount](h, 1, 5, 12) * model.Unit}
			capacity.Add(size, 1)
			sizes = append(sizes, size)
		}
		h.putWorker(model.Worker{Name: name, Capacity: capacity})
	}
	for _, i := range h.Perm(len(sizes)) {
		h.submitGroups(fmt.Sprint("j", i), model.Group{Name: "x", Resources: sizes[i]})
	}
	require.Less(t, len(h.place().Blocked), len(sizes)*3/100)
}
