package reservation_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func TestAnUpdateKeepsWhatItDoesNotChange(t *testing.T) {
	w := cluster(t, 2)
	request := every(20, 21, early(ask("x", 0, 10, task(2, 8))))
	w.accept(request)
	running := w.booking("x")
	w.advance(5)
	request.Until, request.OnExpiry, request.Prefer = at(41), model.StopOnExpiry, model.Late
	w.accept(request)
	require.Same(t, running, w.booking("x"))
	require.Equal(t, []int{0, 22, 42}, w.starts("x"))
}

func TestARefusedRequestIsJudgedAgainOnlyWhenItIsPutAgain(t *testing.T) {
	w := cluster(t, 2)
	w.accept(ask("load", 5, 10, task(2, 5)), ask("x", 0, 10, task(2, 5)))
	w.refuse(ask("y", 0, 10, task(2, 5)), model.Infeasible, "0 of its 2 cpu")
	w.remove("load")
	w.advance(0)
	require.Equal(t, []string{"load"}, w.written)
	w.accept(ask("x", 0, 10, task(2, 5)), ask("y", 0, 10, task(2, 5)))
	require.Equal(t, []int{0}, w.starts("x"))
}

func TestRequestsAreJudgedByRevisionAndPosition(t *testing.T) {
	w := cluster(t, 1)
	put := func(name string, position int, created, written model.Incarnation) {
		w.book.Put(&model.Request{Reservation: early(ask(name, 0, 10, task(1, 1))), Position: position}, created, written)
	}
	put("a", 0, 12, 12)
	put("b", 1, 11, 11)
	put("c", 0, 11, 11)
	put("d", 0, 10, 13)
	w.advance(0)
	for start, name := range []string{"c", "b", "a", "d"} {
		require.Equal(t, []int{start}, w.starts(name))
	}
	require.Equal(t, "d", w.book.Verdicts()[0].Name)
	require.Equal(t, 4, w.book.Len())
	require.EqualValues(t, 13, w.book.Latest())

	put("c", 0, 14, 14)
	id := model.ReservationID{User: "ana", Name: "c"}
	r, pending := w.book.Find(id)
	require.True(t, r == nil && pending, "another created is another reservation")
	require.EqualValues(t, 14, w.book.Created(id))
}

func TestReservationsEndAndThenExpire(t *testing.T) {
	w := cluster(t, 2)
	w.accept(early(ask("x", 0, 10, task(1, 5))))
	w.refuse(ask("y", 0, 10, task(3, 5)), model.Infeasible, "3 cpu")
	require.Equal(t, at(5), w.outcome.Wake)
	w.book.TakeRebooked()
	w.advance(5)
	require.Empty(t, w.written)
	require.Equal(t, []string{"a"}, w.book.TakeRebooked())
	require.Empty(t, w.book.Booked("a", origin))

	w.advance(12)
	require.Equal(t, model.Over, w.state("x"))
	require.Equal(t, at(10), w.statuses["x"].Ended)
	require.Empty(t, w.occurrences("x"))
	require.Equal(t, at(days), w.outcome.Wake)
	w = w.successor()
	w.advance(days)
	require.Equal(t, []model.ReservationID{w.id("y")}, w.outcome.Expired)
	w.advance(days + 10)
	require.Equal(t, []model.ReservationID{w.id("x")}, w.outcome.Expired)
}

func TestRestoreJudgesWhatTheStatusHasNotSeen(t *testing.T) {
	w := cluster(t, 2)
	w.accept(ask("x", 0, 10, task(1, 5)))
	w.put(ask("x", 0, 20, task(1, 5)))
	w = w.successor()
	require.False(t, w.book.Restore(model.ReservationID{User: "ana", Name: "gone"}, w.statuses["x"]))
	require.False(t, w.book.Restore(w.id("x"), &model.ReservationStatus{Created: 999}))
	w.advance(0)
	require.Equal(t, []int{15}, w.starts("x"))
}

func TestRestoreSurvivesAStatusThatMakesNoSense(t *testing.T) {
	booking := func(s *model.ReservationStatus) *model.SeatedBooking { return &s.Occurrences[0].Bookings[0] }
	for name, spoil := range map[string]func(*model.ReservationStatus){
		"stage":    func(s *model.ReservationStatus) { booking(s).Stage = 7 },
		"count":    func(s *model.ReservationStatus) { booking(s).Count = -1 },
		"times":    func(s *model.ReservationStatus) { booking(s).End = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC) },
		"seating":  func(s *model.ReservationStatus) { booking(s).Seating = -1 },
		"seats":    func(s *model.ReservationStatus) { s.Seatings[0]["default"]["a"] = 1 << 62 },
		"pool":     func(s *model.ReservationStatus) { s.Seatings[0] = model.Seating{"far": {"a": 2}} },
		"number":   func(s *model.ReservationStatus) { s.Occurrences[0].Number = 1 << 62 },
		"twice":    func(s *model.ReservationStatus) { s.Occurrences[1].Number = 0 },
		"unbooked": func(s *model.ReservationStatus) { s.Occurrences[0].Bookings = nil },
		"empty":    func(s *model.ReservationStatus) { s.Occurrences = nil },
		"state": func(s *model.ReservationStatus) {
			s.State, s.ShortSince = "odd", time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
		},
		"no stages":  func(s *model.ReservationStatus) { s.InForce.Stages = nil },
		"no verdict": func(s *model.ReservationStatus) { s.InForce = nil },
	} {
		t.Run(name, func(t *testing.T) {
			w := cluster(t, 2)
			w.accept(every(20, 21, ask("x", 0, 10, tasks(2, 2, 5))))
			var spoilt model.ReservationStatus
			require.NoError(t, json.Unmarshal([]byte(toJSON(t, w.statuses["x"])), &spoilt))
			spoil(&spoilt)
			w.statuses["x"] = &spoilt
			w = w.successor()
			w.advance(0)
			require.Equal(t, model.Accepted, w.state("x"))
			require.Equal(t, []int{5, 25}, w.starts("x"))
		})
	}
}

func TestOverbookingFoundAfterRestoreIsMended(t *testing.T) {
	w := cluster(t, 2)
	w.accept(ask("x", 0, 40, task(2, 5)))
	request, status := w.requests["x"], w.statuses["x"]
	w.remove("x")
	w.accept(ask("y", 0, 40, task(2, 5)))
	w.requests["x"], w.statuses["x"] = request, status // whose deletion never landed
	w = w.successor()
	w.advance(0)
	require.Equal(t, []string{"y"}, w.written)
	require.Equal(t, model.AtRisk, w.state("y"))
	w.advance(10)
	require.Equal(t, []int{30}, w.starts("y"))
}

func TestOverbookingIsFoundAfterRestoreThoughItsSumOverflows(t *testing.T) {
	w, most := newWorld(t), model.Resources{"cpu": model.MaxAmount}
	w.unchecked = true
	for _, name := range []string{"a", "b", "c"} {
		w.putQueue(model.Queue{Name: "root." + name, Reservable: &model.Reservable{Capacity: most}})
		w.putWorker(model.Worker{Name: name, Capacity: most})
		w.accept(in("root."+name, ask(name, 100, 110, model.Stage{Resources: most, Duration: seconds(10)})))
		w.statuses[name].Seatings[0] = model.Seating{model.DefaultPool: {"a": 1}}
	}
	w = w.successor()
	w.advance(0)
	for name := range w.workers {
		require.Equal(t, most, w.book.Booked(name, origin))
	}
}
