package reservation_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestRoomAndReseat(t *testing.T) {
	w := cluster(t, 4, 4, 4)
	w.putWorker(model.Worker{Name: "far", Pool: "far", Capacity: cpus(4)})
	w.accept(ask("x", 10, 20, with(tasks(5, 5, 10), func(s *model.Stage) { s.Pools = []string{"default", "far"} })), ask("y", 15, 25, task(2, 10)))
	k := w.booking("x")
	seats := func() []int { return []int{k.Seats("a"), k.Seats("b"), k.Seats("c")} }
	require.Equal(t, []int{4, 2, 4, 0, 0}, []int{k.Room("a"), k.Room("b"), k.Room("c"), k.Room("far"), k.Room("unknown")})

	for _, impossible := range []map[string]int{{"b": 3}, {"far": 1}, {"unknown": 1}, {"a": 3, "c": 3}} {
		require.False(t, k.Reseat(impossible))
	}
	require.Equal(t, []int{4, 1, 0}, seats())
	w.book.TakeRebooked()
	require.True(t, k.Reseat(map[string]int{"b": 1, "c": 2}))
	require.Equal(t, []int{2, 1, 2}, seats())
	require.Equal(t, []string{"a", "c"}, w.book.TakeRebooked())
	require.True(t, k.Reseat(map[string]int{"b": 2}))
	require.Equal(t, []int{1, 2, 2}, seats(), "those that were asked for go last")

	w.advance(0)
	require.Equal(t, []string{"x"}, w.written)
	require.Empty(t, w.outcome.Changed)
	w.refuse(ask("z", 10, 20, task(4, 10)), model.Infeasible, "sizes")
	require.Equal(t, []int{1, 2, 2}, seats())
}

func TestReseatGivesUpMissingWorkersFirst(t *testing.T) {
	w := cluster(t, 1, 1, 1)
	w.accept(ask("x", 10, 20, tasks(2, 2, 10)))
	w.removeWorker("a")
	k := w.booking("x")
	require.True(t, k.Reseat(map[string]int{"c": 1}))
	require.Equal(t, []int{0, 1, 1}, []int{k.Seats("a"), k.Seats("b"), k.Seats("c")})
}

func TestAPinHoldsRoomUntilItLapsesOrIsReleased(t *testing.T) {
	w := cluster(t, 4)
	w.accept(ask("x", 20, 30, task(2, 10)))
	_, ok := w.booking("x").Pin("a", model.JobID{}, cpus(3), at(0), at(21))
	require.False(t, ok)
	_, ok = w.booking("x").Pin("unknown", model.JobID{}, cpus(1), at(0), at(1))
	require.False(t, ok)
	lapsed, ok := w.booking("x").Pin("a", model.JobID{}, cpus(1), at(0), at(5))
	require.True(t, ok)
	release, ok := w.booking("x").Pin("a", model.JobID{}, cpus(3), at(0), at(20))
	require.True(t, ok)
	require.Equal(t, cpus(4), w.book.Booked("a", origin))
	require.Equal(t, at(21), w.refuse(ask("y", 0, 20, task(2, 1)), model.Infeasible, "workers").EarliestDeadline)

	w.advance(5)
	lapsed()
	require.Equal(t, cpus(3), w.book.Booked("a", origin))
	release()
	release()
	require.Equal(t, cpus(2), w.book.Booked("a", origin))
	w.accept(ask("y", 0, 20, task(4, 1)))
}
