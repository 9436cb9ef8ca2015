package place_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

// racked has w-0 in one rack, and w-1 and w-2 in another. Replicas fill those that are busy.
func racked(t *testing.T, busy ...string) *world {
	w := newWorld(t, labelled(fleet(4, 4, 4), model.RackLabel, "r0", "r1", "r1")...)
	for _, name := range busy {
		w.setAside(name, cpus(4))
	}
	return w
}

func asking(count int, asks ...model.Ask) model.Group {
	g := group("x", count, 1)
	g.Locality = asks
	return g
}

func TestAPlacementDrawsOnEveryLevel(t *testing.T) {
	w := racked(t)
	g := asking(4, model.Ask{Worker: "w-2", Count: 2}, model.Ask{Rack: "r1", Count: 3})
	g.Prefer = []string{"w-0"}
	j := w.submitGroups("a", g)
	require.Equal(t, g.Locality, j.Group("x").Locality().Pending)
	w.settle()
	require.Equal(t, []string{"w-0", "w-2", "w-2", "w-2"}, j.where("x"))
	require.Equal(t, &model.LocalityStatus{OnWorker: 2, InRack: 1}, j.Group("x").Locality())
	require.Nil(t, w.submitGroups("b", group("x", 1, 1)).Group("x").Locality())
}

func TestATaskWaitsForItsWorkerAndThenItsRack(t *testing.T) {
	w := racked(t, "w-1", "w-2")
	j, start := w.submitGroups("a", asking(2, model.Ask{Worker: "w-2"})), w.now
	w.settle()
	require.Equal(t, []string{"w-0"}, j.where("x"), "the other task asks for nothing")
	require.Empty(t, j.cause())
	require.Equal(t, "waits for worker w-2 for 3s", j.Why())
	require.Equal(t, start.Add(3*time.Second), w.round.Wake)

	w.after(3 * time.Second)
	require.Equal(t, []*place.Job{j.Job}, w.round.Blocked)
	require.Equal(t, "waits for rack r1 for 6s", j.Why())
	require.Equal(t, start.Add(6*time.Second), w.round.Wake)
	w.after(3 * time.Second)
	require.Equal(t, []string{"w-0", "w-0"}, j.where("x"))
	require.Zero(t, w.round.Wake)
}

func TestTheRackIsTakenOnlyOnceTheWaitForTheWorkerIsOver(t *testing.T) {
	w := racked(t, "w-2")
	j := w.submitGroups("a", asking(1, model.Ask{Worker: "w-2"}))
	w.after(2 * time.Second)
	require.Empty(t, j.tasks)
	w.after(time.Second)
	require.Equal(t, []string{"w-1"}, j.where("x"))
	require.Equal(t, &model.LocalityStatus{InRack: 1}, j.Group("x").Locality())
}

func TestATaskDoesNotWaitForAPlaceThatCanNeverTakeIt(t *testing.T) {
	rack := labels(model.RackLabel, "r1")
	for _, c := range []struct {
		worker model.Worker
		ask    model.Ask
		want   string
	}{
		{model.Worker{Name: "w-3"}, model.Ask{Worker: "absent"}, "w-0"},
		{model.Worker{Name: "w-3", Labels: labels(model.RackLabel, "r9")}, model.Ask{Rack: "r9"}, "w-0"},
		{model.Worker{Name: "w-3", Labels: rack}, model.Ask{Worker: "w-3"}, "w-1"},
		{model.Worker{Name: "w-3", Labels: rack, Capacity: cpus(4), Cordoned: true}, model.Ask{Worker: "w-3"}, "w-1"},
		{model.Worker{Name: "w-3", Labels: rack, Capacity: cpus(4), Slots: new(0)}, model.Ask{Worker: "w-3"}, "w-1"},
	} {
		w := racked(t)
		w.putWorker(c.worker)
		j := w.submitGroups("a", asking(1, c.ask))
		w.settle()
		require.Equal(t, []string{c.want}, j.where("x"), c)
	}
}

func TestAStrictTaskWaitsForEver(t *testing.T) {
	w := racked(t, "w-1", "w-2")
	j := w.submitGroups("a", asking(3, model.Ask{Rack: "r1", Count: 2, Strict: true}, model.Ask{Worker: "w-2", Strict: true}))
	w.after(time.Hour)
	require.Equal(t, []string{"w-0"}, j.where("x"))
	require.Equal(t, model.Infeasible, j.cause())
	w.setAside("w-1", nil)
	w.settle()
	require.Equal(t, []string{"w-0", "w-1"}, j.where("x"))
	w.setAside("w-2", nil)
	w.settle()
	require.Equal(t, []string{"w-0", "w-1", "w-2"}, j.where("x"))
}

func TestALostTasksAskComesBackAndASuccessfulOnesDoesNot(t *testing.T) {
	w := racked(t)
	j := w.submitGroups("a", asking(1, model.Ask{Worker: "w-2"}))
	w.settle()
	w.lose(j, 0)
	require.Equal(t, []model.Ask{{Worker: "w-2", Count: 1}}, j.Group("x").Locality().Pending)
	w.settle()
	require.Equal(t, []string{"w-2"}, j.where("x"))

	w.succeed(j, 0)
	j.want("x", func(d *place.Demand) { d.Count = 1 })
	w.settle()
	require.Equal(t, []string{"w-0"}, j.where("x"))
	require.Equal(t, 1, j.Group("x").Locality().OnWorker)
}

func TestAGangWaitsWholeForLocality(t *testing.T) {
	w := racked(t, "w-2")
	j := w.submit(model.Job{
		Name: "a", Gang: true, Groups: []model.Group{group("y", 1, 1), asking(2, model.Ask{Worker: "w-2"})},
		LocalityWait: model.LocalityWait{Worker: new(model.Duration(time.Minute))},
	})
	w.after(time.Second)
	require.Empty(t, j.tasks)
	require.Empty(t, j.cause())
	require.Equal(t, "group x: waits for worker w-2 for 1m0s", j.Why())
	w.setAside("w-2", nil)
	w.settle()
	require.Contains(t, j.where("x"), "w-2")
	require.Zero(t, j.waiting())
}

func TestAStrictRackTakesNoTaskThatAStrictWorkerNeeds(t *testing.T) {
	w := racked(t)
	absent := w.submitGroups("a", asking(2, model.Ask{Worker: "gone", Strict: true}, model.Ask{Rack: "r1", Count: 2, Strict: true}))
	clashing := w.submitGroups("b", asking(1, model.Ask{Worker: "w-0", Strict: true}, model.Ask{Rack: "r1", Strict: true}))
	w.settle()
	require.Equal(t, []string{"w-1"}, absent.where("x"))
	require.Contains(t, absent.Why(), "strictly asks for worker gone")
	require.Empty(t, clashing.where("x"))
	require.Equal(t, model.Infeasible, clashing.cause())
	require.Contains(t, clashing.Why(), "need more than its 1 task")
}
