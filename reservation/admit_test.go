package reservation_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
)

func early(r model.Reservation) model.Reservation {
	r.Prefer = model.Early
	return r
}

func ordered(order model.StageOrder, r model.Reservation) model.Reservation {
	r.Order = order
	return r
}

func bos(r model.Reservation) model.Reservation {
	r.User = "bo"
	return r
}

func in(queue string, r model.Reservation) model.Reservation {
	r.Queue = queue
	return r
}

func TestJ12TasksThatTheWorkersSizesCannotHoldAreRefused(t *testing.T) {
	memory := func(gibibytes model.Amount) model.Resources {
		return model.Resources{"memory": gibibytes * model.Unit << 30}
	}
	w := newWorld(t)
	w.putWorker(model.Worker{Name: "a", Capacity: memory(6)})
	w.putWorker(model.Worker{Name: "b", Capacity: memory(6)})
	w.reservable(model.Reservable{Capacity: memory(12)})
	refusal := w.refuse(ask("x", 0, 60, model.Stage{Resources: memory(4), Count: 3, Gang: 3, Duration: seconds(10)}),
		model.Infeasible, "the workers' sizes can't hold the tasks")
	require.Contains(t, refusal.Reason, "can hold 2 at once. No deadline would do")
	require.Zero(t, refusal.EarliestDeadline)
	require.Equal(t, model.Refused, w.state("x"))
}

func TestJ13ARefusedUpdateLeavesTheOldBooking(t *testing.T) {
	w := cluster(t, 4)
	w.accept(ask("x", 0, 10, tasks(2, 2, 10)), bos(ask("y", 0, 10, tasks(1, 1, 10))))
	before, booking := *w.statuses["x"], w.booking("x")
	w.refuse(ask("x", 0, 10, tasks(4, 4, 10)), model.Infeasible, "has 3 of its 4 cpu free")
	after := *w.statuses["x"]
	after.Judged, after.Refusal = before.Judged, nil
	require.Equal(t, before, after)
	require.Same(t, booking, w.booking("x"))
	require.Empty(t, w.outcome.Changed)

	w.accept(ask("x", 0, 10, tasks(3, 3, 10))) // which fits only without the old one
	require.Equal(t, cpus(4), w.book.Booked("a", origin))
}

func TestARefusalSaysWhatIsShortAndWhatWouldDo(t *testing.T) {
	w := cluster(t, 10)
	w.accept(ask("light", 0, 30, task(2, 30)), ask("heavy", 8, 12, task(7, 4)))
	require.Equal(t, &model.Refusal{
		Cause: model.Infeasible, TightestTime: at(8), TightestResource: "cpu", EarliestDeadline: at(22),
		Reason: "stage 0 needs 4 tasks of 1 cpu, 4 at once, for 10s between 2030-01-01T00:00:00Z and 2030-01-01T00:00:20Z, but at " +
			"2030-01-01T00:00:08Z the reservable capacity of queue root.plan has 1 of its 10 cpu free. " +
			"The earliest deadline that would be accepted is 2030-01-01T00:00:22Z",
	}, w.submit(ask("x", 0, 20, tasks(4, 4, 10))).Refusal)
}

func TestPreferGivesTheLatestOrTheEarliest(t *testing.T) {
	w := cluster(t, 4)
	w.accept(ask("ends", 0, 2, task(4, 2)), ask("ends2", 98, 100, task(4, 2)))
	w.accept(ordered(model.Sequence, ask("late", 0, 100, task(4, 3), tasks(8, 2, 5))))
	w.accept(early(ordered(model.NoGap, ask("early", 0, 100, task(4, 3), tasks(8, 2, 5)))))
	require.Equal(t, []int{85, 88, 93}, w.starts("late"))
	require.Equal(t, []int{2, 5, 10}, w.starts("early"))

	w.accept(ordered(model.AnyStage, ask("choice", 0, 100, task(1, 20), task(4, 5), task(5, 1))))
	require.Equal(t, model.Booking{Stage: 1, Start: at(80), End: at(85), Count: 1}, w.booking("choice").Booking)
}

func TestThePastIsNeverBooked(t *testing.T) {
	w := cluster(t, 4)
	w.reservable(model.Reservable{Capacity: cpus(4), Step: seconds(10)})
	w.advance(11)
	w.accept(early(ask("x", 0, 100, task(1, 1))))
	require.Equal(t, []int{20}, w.starts("x"))
	require.Equal(t, at(30), w.refuse(ask("y", 0, 5, task(1, 1)), model.Infeasible, "its deadline").EarliestDeadline)
}

func TestOthersAreSeatedElsewhereToMakeWay(t *testing.T) {
	for _, started := range []bool{false, true} {
		w := cluster(t, 4, 2)
		w.accept(ask("small", 1, 11, task(2, 10)))
		small := w.booking("small")
		require.Equal(t, 1, small.Seats("a"))
		if started {
			w.advance(2)
			w.refuse(ask("large", 2, 8, task(4, 5)), model.Infeasible, "sizes can't hold the tasks beside what is booked")
			continue
		}
		w.accept(bos(ask("large", 2, 8, task(4, 5))))
		require.Same(t, small, w.booking("small"))
		require.Equal(t, 1, small.Seats("b"))
		require.ElementsMatch(t, []model.ReservationID{w.id("small"), w.id("large")}, w.outcome.Changed)
	}
}

// Tasks of one size fit on the workers whenever they fit in total, however far the change of seats has to spread.
func TestTasksOfOneSizeAreRefusedOnlyForTheirTotal(t *testing.T) {
	eachSeed(t, 3, func(t *testing.T, d dice) {
		w := cluster(t, 2, 2, 2, 2, 2, 2, 2, 2)
		w.unchecked = true
		var used [200]int
		for i := range 300 {
			start, length, count := d.IntN(180), d.between(1, 20), d.between(1, 3)
			fits := true
			for _, n := range used[start : start+length] {
				fits = fits && n+count <= 16
			}
			require.Equal(t, fits, w.submit(ask(fmt.Sprint("r", i), start, start+length, tasks(count, count, length))).Refusal == nil)
			for t := start; fits && t < start+length; t++ {
				used[t] += count
			}
		}
		require.NoError(t, w.check())
	})
}

func TestWhatAWorkerSuits(t *testing.T) {
	gpus := func(amount model.Amount) model.Resources { return model.Resources{"gpu": amount} }
	w := newWorld(t)
	w.putWorker(model.Worker{Name: "a", Capacity: gpus(2000), Devices: model.Devices{"gpu": {"0", "1"}}, Slots: new(1)})
	w.reservable(model.Reservable{Capacity: gpus(9000)})
	stage := model.Stage{Resources: gpus(1000), Duration: seconds(10)}
	w.refuse(ask("half", 0, 10, with(stage, func(s *model.Stage) { s.Resources = gpus(500) })), model.Infeasible, "hand out gpu only as whole devices")
	w.refuse(ask("pool", 0, 10, with(stage, func(s *model.Stage) { s.Pools = []string{"far"} })), model.Infeasible, "no worker of pool far")
	w.refuse(ask("label", 0, 10, with(stage, func(s *model.Stage) { s.Selector = model.Selector{"a": {"b"}} })), model.Infeasible, "selector")
	w.refuse(ask("cpu", 0, 10, task(1, 1)), model.Infeasible, "lists no cpu, so none can be booked")
	w.accept(ask("first", 0, 10, stage))
	require.Equal(t, at(20), w.refuse(ask("second", 0, 10, stage), model.Infeasible, "slots").EarliestDeadline)
}

func TestWhoMayAsk(t *testing.T) {
	w := cluster(t, 4)
	request := ask("x", 0, 10, task(1, 1))
	w.refuse(in("root.plna", request), model.Limit, `did you mean "root.plan"`)
	w.refuse(in("root.default", request), model.Limit, "not reservable")
	w.putQueue(model.Queue{Name: "root", Users: []string{"bo"}})
	w.refuse(request, model.Limit, "ana is not among the users")

	w.put(ask("before", 0, 10, task(1, 1)))
	w.putQueue(model.Queue{Name: "root", Closed: true})
	w.refuse(ask("after", 0, 10, task(1, 1)), model.Limit, "queue root is closed")
	require.Equal(t, model.Accepted, w.state("before"))
	w.accept(ask("before", 0, 10, task(2, 1)))
}

func TestMaxCountsAllThatIsBeneath(t *testing.T) {
	w := cluster(t, 10)
	w.putQueue(model.Queue{Name: "root.team", Bounds: model.Bounds{Max: cpus(4)}})
	for _, name := range []string{"root.team.x", "root.team.y"} {
		w.putQueue(model.Queue{Name: name, Reservable: &model.Reservable{Capacity: cpus(4)}})
	}
	w.accept(in("root.team.x", ask("x", 0, 10, task(3, 10))))
	w.refuse(in("root.team.y", bos(ask("y", 0, 10, task(2, 10)))), model.Limit, "the max of queue root.team in pool default has 1 of its 4 cpu free")
	w.putUser(model.User{Name: model.AnyUser, Cap: model.Cap{Max: cpus(5)}})
	w.refuse(ask("z", 0, 10, task(3, 10)), model.Limit, "the max of user ana in pool default has 2 of its 5 cpu free")
	w.removeUser(model.AnyUser)
	w.accept(ask("z", 0, 10, task(3, 10)))
}

func TestAQueueBooksInsideItsOwnMinAndOutsideOthers(t *testing.T) {
	for _, othersMin := range []int{7, 70} {
		w := cluster(t, 10)
		w.putQueue(with(w.queues[planQueue], func(q *model.Queue) { q.Min = cpus(3) }))
		w.putQueue(model.Queue{Name: "root.other", Bounds: model.Bounds{Min: cpus(othersMin)}})
		w.accept(ask("x", 0, 10, task(2, 10)))
		refusal := w.refuse(ask("y", 0, 10, task(2, 5)), model.Limit, "the min of other queues in pool default leaves 1 cpu free")
		require.Equal(t, at(15), refusal.EarliestDeadline)
	}
}

func TestUserAverageIsSearchedWithinAndRemembered(t *testing.T) {
	w := cluster(t, 4)
	w.reservable(model.Reservable{Capacity: cpus(4), UserAverage: 0.25, Window: seconds(40)})
	w.accept(early(ask("x", 0, 100, tasks(8, 4, 10))))
	require.Equal(t, []int{0, 40}, w.starts("x"))
	w.advance(60)
	w = w.successor()
	require.Equal(t, at(90), w.refuse(ask("y", 60, 80, task(4, 10)), model.Limit, "userAverage lets ana book 1 cpu").EarliestDeadline)
	w.accept(bos(ask("z", 60, 80, task(4, 10))))
}

func TestTheLargestAmountsDoNotOverflow(t *testing.T) {
	all := model.Resources{"memory": model.MaxAmount}
	w := newWorld(t)
	w.unchecked = true
	for _, name := range []string{"a", "b", "c"} {
		w.putWorker(model.Worker{Name: name, Capacity: all})
	}
	whole := model.Stage{Resources: all, Duration: model.MaxDuration}
	for _, name := range []string{"p", "q", "r", "s"} {
		w.putQueue(model.Queue{Name: "root." + name, Reservable: &model.Reservable{Capacity: all}})
		w.put(in("root."+name, ask(name, 0, 365*days, whole)))
	}
	w.advance(0)
	require.Equal(t, model.Accepted, w.state("r"))
	require.Equal(t, at(2*365*days), w.statuses["s"].Refusal.EarliestDeadline)
	w.refuse(in("root.s", ask("s", 0, 365*days, with(whole, func(s *model.Stage) { s.Count = 5000 }))), model.Infeasible, "No deadline would do")
	w.refuse(in("root.s", ask("s", 0, 365*days, with(whole, func(s *model.Stage) { s.Count, s.Gang = 1e6, 1e6 }))), model.Infeasible, "No deadline would do")
}

func TestAStatusStaysSmallEnoughToStore(t *testing.T) {
	w := cluster(t, 1)
	w.unchecked = true
	w.refuse(ask("x", 0, 30*days, tasks(1_000_000, 1, 1)), model.Limit, "more than 1024 KiB")
	w.refuse(with(ask("x", 0, 100, tasks(10, 1, 1)), func(r *model.Reservation) { r.Every = seconds(100) }), model.Limit, "more than 1024 KiB")
	w.accept(ask("x", 0, 30*days, tasks(9000, 1, 1)))
	require.Less(t, len(toJSON(t, w.statuses["x"])), reservation.MaxStatusBytes)
	require.Len(t, w.statuses["x"].Seatings, 1)

	w = cluster(t, 1_000_000)
	w.unchecked = true
	w.accept(ask("x", 0, 30*days, tasks(1_000_000, 1, 1)))
	require.Len(t, w.starts("x"), 1)
}

func TestSeatsThatAreTooVariousToStoreAreFoundAgain(t *testing.T) {
	w := newWorld(t)
	w.unchecked = true
	name := func(i int) string { return fmt.Sprintf("%060d", i) }
	for i := range 300 {
		w.putWorker(model.Worker{Name: name(i), Capacity: cpus(1)})
	}
	w.reservable(model.Reservable{Capacity: cpus(300)})
	w.accept(every(10, 1201, ask("x", 10, 20, tasks(150, 150, 10))))
	for i, o := range w.occurrences("x") {
		require.True(t, o.Bookings[0].Reseat(map[string]int{name(150 + i): 1}))
	}
	w.advance(0)
	require.Less(t, len(toJSON(t, w.statuses["x"])), reservation.MaxStatusBytes*101/100)
	require.Contains(t, w.statuses["x"].Seatings, model.Seating{})
	w = w.successor()
	w.advance(0)
	require.Equal(t, model.Accepted, w.state("x"))
}

func TestAHardSearchStopsAndSaysSo(t *testing.T) {
	w := cluster(t, 10)
	w.unchecked = true
	// No two of these fit together, and they are a second too long, which only trying each order would show.
	var stages []model.Stage
	for i := range 12 {
		stages = append(stages, task(6, 100+i))
	}
	refusal := w.refuse(ask("x", 0, 1265, stages...), model.Unknown, "the search reached its limit")
	require.Equal(t, at(1266), refusal.EarliestDeadline)
}

func TestAdvanceLeavesWorkForTheNextCall(t *testing.T) {
	w := cluster(t, 1)
	const requests = 5000
	for i := range requests {
		w.put(ask(fmt.Sprint("r", i), i, i+1, task(1, 1)))
	}
	outcome := w.book.Advance(origin)
	require.True(t, outcome.Pending)
	require.Equal(t, origin, outcome.Wake)
	_, pending := w.book.Find(w.id(fmt.Sprint("r", requests-1)))
	require.True(t, pending)
	require.Equal(t, model.Pending, w.book.Verdicts()[requests-1].State)

	w.book.Foresee()
	rest := w.book.Advance(origin)
	require.False(t, rest.Pending)
	require.Len(t, rest.Decisions, requests-len(outcome.Decisions))
	w.book.TakeStatuses()
	require.Zero(t, testing.AllocsPerRun(10, func() {
		w.book.PutWorker(w.workers["a"], w.workers["a"].Capacity)
		w.book.Advance(origin.Add(time.Millisecond))
		w.book.TakeStatuses()
	}))
}

func TestBorrowersGetAmpleWarningIfTheRequestAllows(t *testing.T) {
	w := cluster(t, 2)
	w.book.Warn(reservation.Warning{Least: 2 * time.Second, Ample: 30 * time.Second})
	w.accept(early(ask("roomy", 0, 100, task(1, 10))), early(ask("tight", 0, 20, task(1, 10))))
	require.Equal(t, []int{30}, w.starts("roomy"))
	require.Equal(t, []int{2}, w.starts("tight"))
}
