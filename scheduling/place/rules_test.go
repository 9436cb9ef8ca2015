package place_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/check"
	"github.com/coordinator/coordinator/scheduling/place"
)

func TestJ1AGangsLargestTaskGoesFirst(t *testing.T) {
	w := newWorld(t, fleet(4, 2)...)
	j := w.submit(model.Job{Name: "a", Gang: true, Groups: []model.Group{group("small", 2, 1), group("large", 1, 4)}})
	w.settle()
	require.Equal(t, []string{"w-0"}, j.where("large"))
	require.Equal(t, []string{"w-1", "w-1"}, j.where("small"))
	require.Zero(t, w.searches)
}

func TestJ1AnEarlierChoiceIsUndone(t *testing.T) {
	for _, gang := range []bool{true, false} {
		w := newWorld(t, fleet(7, 7)...)
		j := w.submit(tricky("a", gang))
		w.settle()
		require.Equal(t, []string{"w-0", "w-1"}, j.where("threes"))
		require.Zero(t, j.waiting())
		require.Equal(t, 1, w.searches)
	}
}

func TestJ2ApartBindsTheJobThatSaysNothing(t *testing.T) {
	w := newWorld(t, fleet(4, 4)...)
	a := w.submit(model.Job{Name: "a", Groups: []model.Group{group("x", 1, 1)}, Apart: rule("", "x", "b/y")})
	w.settle()
	b := w.submitGroups("b", group("y", 5, 1))
	w.settle()
	require.Equal(t, []string{"w-0"}, a.where("x"))
	require.Equal(t, []string{"w-1", "w-1", "w-1", "w-1"}, b.where("y"))
	require.Equal(t, "0 of 2 workers fit: 1 short of cpu (needs 1, most free 0), 1 ruled out by apart [a/x y] over worker; a rule of job ana/a binds it", b.Why())

	w.submitGroups("a", group("x", 1, 1))
	w.settle()
	require.Zero(t, b.waiting(), "the rule has gone")
}

func TestJ3ARackWithNoEligibleWorkerIsNoDomain(t *testing.T) {
	workers := labelled(fleet(9, 9, 9), "rack", "r0", "r1", "r2")
	workers[0].Labels["disk"], workers[1].Labels["disk"] = "ssd", "ssd"
	w, g := newWorld(t, workers...), group("x", 4, 1)
	g.Selector, g.MinDomains = model.Selector{"disk": {"ssd"}}, map[model.Scope]int{"rack": 3}
	j := w.submitGroups("a", g)
	w.settle()
	require.Empty(t, j.tasks)
	require.Equal(t, model.Infeasible, j.cause())
	require.Equal(t, "minDomains needs 3 values of rack, and the eligible workers have 2", j.Why())

	g.MinDomains = map[model.Scope]int{"rack": 2}
	w.submitGroups("a", g)
	w.settle()
	require.Equal(t, []string{"w-0", "w-0", "w-0", "w-1"}, j.where("x"))
}

func TestJ6OfTwoGangsOneRunsWhole(t *testing.T) {
	w := newWorld(t, fleet(2, 2)...)
	a := w.submit(model.Job{Name: "a", Gang: true, Groups: []model.Group{group("x", 3, 1)}})
	b := w.submit(model.Job{Name: "b", Gang: true, Groups: []model.Group{group("x", 3, 1)}})
	c := w.submitGroups("c", group("x", 1, 1))
	w.settle()
	require.Len(t, a.tasks, 3)
	require.Empty(t, b.tasks)
	require.Len(t, c.tasks, 1, "a job that cannot fit blocks nobody")
	require.Equal(t, model.Infeasible, b.cause())
	require.Zero(t, w.searches)

	w.remove(a)
	w.settle()
	require.Len(t, b.tasks, 3)
}

func TestTogetherChoosesTheValueThatHoldsTheMost(t *testing.T) {
	w := newWorld(t, labelled(fleet(3, 2, 2, 1), "zone", "z0", "z1", "z1", "z2")...)
	j := w.submit(model.Job{Name: "a", Groups: []model.Group{group("x", 9, 1)}, Together: rule("zone", "x")})
	w.settle()
	require.Equal(t, []string{"w-1", "w-1", "w-2", "w-2"}, j.where("x"))
}

func TestHeldTasksKeepTheirSizeAndSlot(t *testing.T) {
	w := newWorld(t, model.Worker{Name: "w", Capacity: cpus(8), Slots: new(3)})
	a, b := w.submitGroups("a", group("x", 0, 1)), w.submitGroups("b", group("x", 1, 1))
	w.hold(a, check.Task{Group: "gone", Worker: "w", Slot: 2, Resources: cpus(3)})
	require.EqualValues(t, 2, w.hold(a, check.Task{Group: "x", Worker: "w", Slot: model.AnySlot, Resources: cpus(2)}).Slot)
	w.settle()
	require.Zero(t, b.tasks[0].Slot)

	w.submitGroups("a")
	w.submitGroups("b", group("x", 1, 5))
	require.Equal(t, cpus(6), w.cluster.Used(0))
	w.remove(a)
	w.remove(b)
	require.Empty(t, w.cluster.Used(0))
}

func TestReplicasTakeRoom(t *testing.T) {
	w := newWorld(t, fleet(4)...)
	w.setAside("w-0", cpus(3))
	j := w.submitGroups("a", group("x", 2, 1))
	w.settle()
	require.Len(t, j.tasks, 1)
	w.setAside("w-0", nil)
	w.settle()
	require.Len(t, j.tasks, 2)
}

func TestTheLargestAmountsDoNotOverflow(t *testing.T) {
	all := model.Resources{"disk": math.MaxInt64}
	w := newWorld(t, model.Worker{Name: "w-0", Capacity: all}, model.Worker{Name: "w-1", Capacity: all}, model.Worker{Name: "w-2", Capacity: all})
	w.setAside("w-2", all)
	j := w.submit(model.Job{Name: "a", Gang: true, Groups: []model.Group{{Name: "x", Resources: all}, {Name: "y", Resources: all}}})
	other := w.submitGroups("b", model.Group{Name: "x", Resources: model.Resources{"disk": 1}})
	w.settle()
	require.Len(t, j.tasks, 2)
	require.Empty(t, other.tasks)
}

func TestReasonsGiveTheNumbers(t *testing.T) {
	gi := func(n model.Amount) model.Resources { return model.Resources{"memory": n << 30 * model.Unit} }
	ssd := model.Selector{"ssd": {"yes"}}
	for want, spec := range map[string]model.Job{
		"0 of 5 workers fit: 2 short of memory (needs 4Gi, largest capacity 3Gi), 1 is in another pool, 1 is cordoned, draining or leaving, 1 lacks label ssd": {
			Groups: []model.Group{{Name: "x", Resources: gi(4), Selector: ssd}},
		},
		"0 of 5 workers fit: 3 at the limit of maxPer worker (1), 1 is in another pool, 1 is cordoned, draining or leaving": {
			Groups: []model.Group{{Name: "x", Count: new(4), MaxPer: map[model.Scope]int{"worker": 1}}},
		},
		"2 tasks need 5Gi memory in all, and the workers that could take any of them have 3Gi free": {
			Gang: true, Groups: []model.Group{{Name: "x", Resources: gi(3), Selector: ssd}, {Name: "y", Resources: gi(2), Selector: ssd}},
		},
		"group y: there is room for at most 3 of its 4 tasks, at 1 per worker; for the first, 3 of 5 workers fit: 1 is in another pool, 1 is cordoned, draining or leaving": {
			Gang: true, Groups: []model.Group{{Name: "x"}, {Name: "y", Count: new(4)}}, Apart: rule("", "y", "y"),
		},
		"strictly asks for worker w-9, which is not there": {
			Groups: []model.Group{{Name: "x", Locality: []model.Ask{{Worker: "w-9", Strict: true}}}},
		},
		"minDomains needs 2 values of worker, and the group has 1 task": {
			Groups: []model.Group{{Name: "x", MinDomains: map[model.Scope]int{"worker": 2}}},
		},
	} {
		w := newWorld(t,
			model.Worker{Name: "w-0", Capacity: gi(3), Labels: labels("ssd", "yes")}, model.Worker{Name: "w-1", Capacity: gi(1), Labels: labels("ssd", "yes")},
			model.Worker{Name: "w-2"}, model.Worker{Name: "w-3", Cordoned: true}, model.Worker{Name: "w-4", Pool: "gpu"})
		spec.Name = "a"
		j := w.submit(spec)
		require.Equal(t, []*place.Job{j.Job}, w.place().Blocked)
		require.Equal(t, model.Infeasible, j.cause())
		require.Equal(t, want, j.Why())
	}
}

func TestOnlyNewsIsReported(t *testing.T) {
	w := newWorld(t, fleet(2)...)
	w.serveOldestFirst()
	first := w.submitGroups("first", group("x", 2, 1))
	a, b, c := w.submitGroups("a", group("x", 1, 1)), w.submitGroups("b", group("x", 2, 1)), w.submitGroups("c", group("x", 1, 1))
	require.Equal(t, []*place.Job{a.Job, b.Job, c.Job}, w.place().Blocked)
	require.Empty(t, w.place().Blocked)

	w.release(first, 0)
	require.Empty(t, w.place().Blocked)
	require.Len(t, a.tasks, 1)
	w.release(first, 0)
	require.Equal(t, []*place.Job{b.Job}, w.place().Blocked, "it wants less than it did")
}
