package reservation_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func (w *world) requireStates(states map[string]model.ReservationState) {
	w.t.Helper()
	for name, state := range states {
		require.Equal(w.t, state, w.state(name), "%s: %s", name, w.statuses[name].Reason)
	}
}

func TestJ14BookingsMoveWhenWorkersAreLostOrElseTheNewestAreDropped(t *testing.T) {
	w := cluster(t, 2, 2)
	w.accept(
		ask("roomy", 20, 60, task(2, 10)), ask("oldest", 50, 60, task(2, 10)),
		ask("older", 70, 80, task(2, 10)), ask("newest", 70, 80, task(2, 10)),
	)
	a := w.removeWorker("a")
	w.advance(1)
	require.Equal(t, at(1), w.statuses["roomy"].ShortSince)
	require.Contains(t, w.statuses["roomy"].Reason, "worker a is gone")
	require.Equal(t, at(11), w.outcome.Wake)

	w.advance(11)
	w.requireStates(map[string]model.ReservationState{"roomy": model.Accepted, "oldest": model.Accepted, "older": model.Accepted, "newest": model.Dropped})
	require.Equal(t, []int{40}, w.starts("roomy"))
	require.Contains(t, w.statuses["roomy"].Reason, "worker a is gone, or takes no tasks, so it was moved")
	require.Contains(t, w.statuses["newest"].Occurrences[0].Lost, "worker a is gone")
	require.Contains(t, w.statuses["newest"].Reason, "ana/older")

	w.putWorker(a)
	w.refuse(ask("latecomer", 70, 80, task(2, 10)), model.Infeasible, "0 of its 4 cpu")
	require.Equal(t, []int{70}, w.starts("newest"))
	require.Equal(t, model.Accepted, w.state("newest"))
}

func TestJ14ABriefRestartMovesAndDropsNothing(t *testing.T) {
	w := cluster(t, 2, 2)
	w.accept(ask("x", 0, 60, tasks(4, 1, 10)), early(ask("running", 0, 60, tasks(4, 1, 20))))
	before := toJSON(t, w.statuses)
	w.advance(1)
	b := w.removeWorker("b")
	w.advance(2)
	w.requireStates(map[string]model.ReservationState{"x": model.AtRisk, "running": model.AtRisk})

	w = w.successor()
	w.advance(11)
	require.Empty(t, w.written)
	require.Equal(t, at(12), w.outcome.Wake)
	w.putWorker(b)
	w.advance(11)
	require.Equal(t, before, toJSON(t, w.statuses))
}

func TestSeatsMoveAtOnceIfThereIsRoom(t *testing.T) {
	w := cluster(t, 2, 2, 2)
	w.accept(early(ask("x", 0, 60, tasks(4, 4, 20))))
	k := w.booking("x")
	w.advance(5)
	w.putWorker(with(*w.workers["a"], func(a *model.Worker) { a.Cordoned = true }))
	w.advance(5)
	require.Equal(t, model.Accepted, w.state("x"))
	require.Equal(t, []int{0, 2, 2}, []int{k.Seats("a"), k.Seats("b"), k.Seats("c")})
	require.Equal(t, []model.ReservationID{w.id("x")}, w.outcome.Changed)
}

func TestEachKindOfLossDropsTheNewestAfterTheGrace(t *testing.T) {
	queue := func(change func(*model.Queue)) func(*world) {
		return func(w *world) { w.putQueue(with(w.queues[planQueue], change)) }
	}
	for reason, lose := range map[string]func(*world){
		"worker a has room for 3 cpu": func(w *world) { w.putWorker(model.Worker{Name: "a", Capacity: cpus(3)}) },
		"capacity of queue root.plan": func(w *world) { w.reservable(model.Reservable{Capacity: cpus(3), Grace: seconds(10)}) },
		"the userMax of ana":          func(w *world) { w.reservable(model.Reservable{Capacity: cpus(4), UserMax: 0.5, Grace: seconds(10)}) },
		"the max of queue root.plan":  queue(func(q *model.Queue) { q.Max = cpus(2) }),
		"the max of user ana":         func(w *world) { w.putUser(model.User{Name: "ana", Cap: model.Cap{Max: cpus(2)}}) },
		"the min of other queues":     func(w *world) { w.putQueue(model.Queue{Name: "root.other", Bounds: model.Bounds{Min: cpus(1)}}) },
	} {
		w := cluster(t, 4)
		w.accept(ask("older", 50, 60, task(2, 10)), every(20, 51, ask("newer", 30, 40, task(2, 10))))
		lose(w)
		w.advance(0)
		require.Equal(t, []string{"newer"}, w.written, reason)
		require.Contains(t, w.statuses["newer"].Reason, reason)
		w.advance(10)
		w.requireStates(map[string]model.ReservationState{"older": model.Accepted, "newer": model.Dropped})
		require.Contains(t, w.statuses["newer"].Reason, reason)
		require.Equal(t, []int{30}, w.starts("newer"), "only the occurrence that is short")
	}
}

func TestADeletedQueueLosesAllUntilItIsBack(t *testing.T) {
	w := cluster(t, 4)
	w.accept(ask("x", 50, 60, task(2, 10)))
	q := w.queues[planQueue]
	w.removeQueue(planQueue)
	w.book.Foresee()
	w.advance(0)
	require.Equal(t, model.Dropped, w.state("x"))
	require.Contains(t, w.statuses["x"].Reason, "queue root.plan has been deleted")
	w.putQueue(q)
	w.advance(0)
	require.Equal(t, []int{50}, w.starts("x"))
}

func TestOlderBookingsMoveToSaveANewerOne(t *testing.T) {
	w := cluster(t, 2, 2)
	w.accept(ask("first", 20, 40, task(2, 10)), ask("second", 30, 50, task(2, 10)), ask("newest", 40, 50, task(2, 10)))
	w.removeWorker("b")
	w.advance(0)
	w.advance(10)
	for name, start := range map[string]int{"first": 20, "second": 30, "newest": 40} {
		require.Equal(t, []int{start}, w.starts(name))
	}
	require.Len(t, w.outcome.Decisions, 2)
}

func TestOnlyWhatHasNotStartedMoves(t *testing.T) {
	w := cluster(t, 2, 2)
	w.accept(early(ordered(model.NoGap, ask("x", 0, 100, tasks(2, 2, 30), tasks(4, 2, 10)))))
	first := w.booking("x")
	w.removeWorker("b")
	w.advance(1)
	w.advance(11)
	require.Equal(t, []int{0, 30, 40}, w.starts("x"))
	require.Same(t, first, w.booking("x"))
}

func TestABookingThatIsShortMovesBeforeItStarts(t *testing.T) {
	w := cluster(t, 2, 2)
	w.accept(early(ask("x", 5, 100, tasks(4, 2, 10))))
	w.removeWorker("b")
	w.advance(0)
	require.Equal(t, at(4), w.outcome.Wake)
	w.advance(4)
	require.Equal(t, []int{5, 15}, w.starts("x"))
	require.Equal(t, model.Accepted, w.state("x"))
}

// Whatever is lost, nothing is dropped for which there is a way, nor while it is only newer ones that are in its way.
func TestWhatIsDroppedHadNoWay(t *testing.T) {
	eachSeed(t, 300, func(t *testing.T, d dice) {
		w := d.world(t, 1)
		w.putWorker(d.worker("d"))
		names := []string{"p", "q", "r", "s"}
		for _, name := range names {
			w.submit(d.request(name, 6, d.between(1, 2)))
		}
		w.removeWorker(pick(d, "a", "d"))
		w.advance(0)
		w.advance(3)
		for _, name := range slices.Backward(names) {
			if s := w.statuses[name]; s.State == model.Dropped {
				require.False(t, w.canBook(s.InForce.Reservation, 0), name)
			}
			delete(w.statuses, name)
		}
	})
}

func TestAReasonCountsTheWorkersThatAreGoneAndGivesWholeSeconds(t *testing.T) {
	w := cluster(t, 1, 1, 1)
	w.accept(ask("x", 50, 60, task(1, 10)), ask("y", 50, 60, tasks(2, 2, 10)))
	for _, name := range []string{"a", "b", "c"} {
		w.removeWorker(name)
	}
	w.book.Advance(at(1).Add(123456789))
	require.Equal(t, "3 workers with bookings are gone, or take no tasks, among them a. "+
		"Unless that is mended by 2030-01-01T00:00:11Z, bookings will be moved or dropped", w.book.TakeStatuses()[w.id("x")].Reason)
}

func TestAGraceDoesNotKeepRoomFromAnOlderOneWhoseGraceIsOver(t *testing.T) {
	w := cluster(t, 2, 2, 2)
	w.accept(ask("older", 50, 60, task(2, 10)), ask("newer", 50, 60, tasks(4, 4, 10)))
	w.removeWorker("a")
	w.advance(1)
	w.removeWorker("b")
	w.advance(5)
	w.advance(11)
	w.requireStates(map[string]model.ReservationState{"older": model.Accepted, "newer": model.Dropped})
}
