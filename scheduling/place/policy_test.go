package place_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

func TestPoliciesOrderWorkers(t *testing.T) {
	for _, c := range []struct {
		policy model.Policy
		cpu    int
		want   []string
	}{
		{model.Pack, 1, []string{"w-0", "w-1", "w-1", "w-1"}},
		{"", 1, []string{"w-0", "w-1", "w-1", "w-1"}},
		{model.Spread, 1, []string{"w-0", "w-0", "w-1", "w-2"}},
		{model.Pack, 0, []string{"w-1", "w-1", "w-1", "w-1"}},
		{"", 0, []string{"w-0", "w-0", "w-1", "w-2"}},
	} {
		w, first := newWorld(t, fleet(4, 4, 4)...), group("x", 1, 1)
		first.Prefer = []string{"w-1"}
		w.submitGroups("first", first)
		j := w.submit(model.Job{Name: "a", Policy: c.policy, Groups: []model.Group{group("x", 4, c.cpu)}})
		w.settle()
		require.Equal(t, c.want, j.where("x"), c)
	}
}

func TestTheIndexChoosesAsAScanWould(t *testing.T) {
	eachSeed(t, 5, func(t *testing.T, seed uint64) {
		h := newHistory(t, seed, 30, 0, 0)
		for _, name := range h.names {
			h.putWorker(model.Worker{Name: name, Capacity: cpus(pick(h, 4, 8, 16))})
		}
		for i := range 150 {
			policy, size, want := pick(h, model.Pack, model.Spread), 1+h.IntN(4), []string(nil)
			used := func(w *model.Worker) model.Amount { return h.cluster.Used(h.number(w.Name))["cpu"] }
			tasks := map[string]int{}
			for _, j := range h.jobs {
				for _, name := range j.where("x") {
					tasks[name]++
				}
			}
			fitting := slices.DeleteFunc(slices.Clone(h.workers), func(w *model.Worker) bool { return used(w)+cpus(size)["cpu"] > w.Capacity["cpu"] })
			if len(fitting) > 0 {
				want = append(want, slices.MinFunc(fitting, func(a, b *model.Worker) int {
					lighter := cmp.Or(cmp.Compare(used(a)*b.Capacity["cpu"], used(b)*a.Capacity["cpu"]), cmp.Compare(tasks[a.Name], tasks[b.Name]))
					if policy == model.Pack {
						lighter = -lighter
					}
					return cmp.Or(lighter, cmp.Compare(a.Name, b.Name))
				}).Name)
			}
			j := h.submit(model.Job{Name: fmt.Sprint("j", i), Policy: policy, Groups: []model.Group{group("x", 1, size)}})
			h.settle()
			require.Equal(t, want, j.where("x"))
			if want == nil {
				h.remove(j)
			} else if h.oneIn(3) {
				h.remove(pick(h, h.jobs...))
			}
		}
	})
}

func TestPreferredWorkersComeFirstAndAvoidedOnesLast(t *testing.T) {
	w, g := newWorld(t, labelled(fleet(1, 1, 1, 1, 1), "host", "h0", "h1", "h2", "h3", "h4")...), group("x", 0, 1)
	g.Prefer, g.Avoid = []string{"h4", "w-3", "absent"}, []string{"h0"}
	j, order := w.submitGroups("a", g), []string{}
	for i := range 5 {
		j.want("x", func(d *place.Demand) { d.Count, d.Shun = 1, []string{"w-3"} })
		w.settle()
		order = append(order, j.tasks[i].Worker)
	}
	require.Equal(t, []string{"w-4", "w-1", "w-2", "w-0", "w-3"}, order)
}

func TestTasksKeepOffResourcesThatTheyWouldStrand(t *testing.T) {
	workers := fleet(4, 4)
	workers[0].Capacity["gpu"] = model.Unit
	w := newWorld(t, workers...)
	j := w.submitGroups("a", group("x", 1, 4))
	w.settle()
	require.Equal(t, []string{"w-1"}, j.where("x"))
}

func lendingWorld(t *testing.T) *world {
	workers := fleet(2, 2)
	workers[0].Pool = "gpu"
	w := newWorld(t, workers...)
	w.lend("gpu", true)
	return w
}

func TestALendingPoolTakesOnlyWhatAJobsOwnCannot(t *testing.T) {
	w := lendingWorld(t)
	w.lend("gpu", false)
	j := w.submitGroups("a", group("x", 3, 1))
	w.settle()
	require.Equal(t, []string{"w-1", "w-1"}, j.where("x"))
	w.lend("gpu", true)
	w.settle()
	require.Equal(t, []string{"w-0", "w-1", "w-1"}, j.where("x"))
}

func TestAPoolsOwnJobsGoBeforeBorrowers(t *testing.T) {
	w, owned := lendingWorld(t), group("x", 1, 1)
	owned.Pools = []string{"gpu"}
	tooBig := w.submit(model.Job{Name: "too-big", Gang: true, Groups: []model.Group{group("x", 4, 1)}})
	gang := w.submit(model.Job{Name: "gang", Gang: true, Groups: []model.Group{group("x", 3, 1)}})
	owner := w.submitGroups("owner", owned)
	w.settle()
	require.Empty(t, tooBig.tasks)
	require.Equal(t, []string{"w-0"}, owner.where("x"))
	require.Equal(t, []string{"w-0", "w-1", "w-1"}, gang.where("x"))
}

func TestABorrowerWaitsForAnOwnersSearch(t *testing.T) {
	w := newWorld(t, fleet(7, 7)...)
	w.lend(model.DefaultPool, true)
	borrower := w.submitGroups("borrower", model.Group{Name: "x", Resources: cpus(1), Pools: []string{"other"}})
	owner := w.submit(tricky("owner", true))
	w.settle()
	require.Zero(t, owner.waiting())
	require.Equal(t, model.Infeasible, borrower.cause())
}

func TestNamingALendingPoolGivesNoEarlierTurnElsewhere(t *testing.T) {
	w, both := newWorld(t, fleet(2)...), group("x", 1, 2)
	w.lend("gpu", true)
	both.Pools = []string{"gpu", model.DefaultPool}
	old, young := w.submitGroups("a", group("x", 2, 2)), w.submitGroups("b", both)
	w.settle()
	require.Len(t, old.tasks, 1)
	require.Empty(t, young.tasks)
}

func TestAGroupThatPrefersAWorkerGoesBeforeOneThatDoesNotCare(t *testing.T) {
	w, choosy := newWorld(t, fleet(4, 4)...), group("choosy", 1, 2)
	choosy.Prefer = []string{"w-0"}
	j := w.submitGroups("a", group("large", 1, 4), choosy)
	w.settle()
	require.Equal(t, []string{"w-0"}, j.where("choosy"))
}

func TestAReasonNamesAnotherJobWhoseRuleBinds(t *testing.T) {
	w := newWorld(t, fleet(4)...)
	w.submit(model.Job{Name: "other", Groups: []model.Group{group("x", 1, 9)}, Apart: rule("zone", "x", "a/x")})
	j := w.submitGroups("a", group("x", 1, 1))
	w.settle()
	require.Regexp(t, "1 lacks label zone; a rule of job .*other binds it", j.Why())
}
