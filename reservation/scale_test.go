package reservation_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
)

func numbered(prefix string, n int) string { return fmt.Sprintf("%s%04d", prefix, n) }

// packed has workers of 2 cpu that are all booked for some rounds of 2 s from second 100, each by a reservation of its own.
// The oldest are on the first workers. They may start up to some seconds earlier.
func packed(t *testing.T, workers, rounds, slack int) *world {
	w := newWorld(t)
	w.unchecked = true
	w.reservable(model.Reservable{Capacity: cpus(2 * workers), Grace: seconds(10)})
	for i := range workers {
		w.putWorker(model.Worker{Name: numbered("w", i), Capacity: cpus(2)})
	}
	for i := range workers * rounds {
		name, start := numbered("r", i), 100+2*(i%rounds)
		w.put(ask(name, start-slack, start+2, tasks(2, 2, 2)))
		s := w.requests[name]
		w.statuses[name] = &model.ReservationStatus{
			Created: s.created, Judged: s.written, State: model.Accepted, InForce: s.request,
			Seatings: []model.Seating{{model.DefaultPool: {numbered("w", i/rounds): 2}}},
			Occurrences: []model.Occurrence{{
				Arrival: s.request.Arrival, Deadline: s.request.Deadline,
				Bookings: []model.SeatedBooking{{Booking: model.Booking{Start: at(start), End: at(start + 2), Count: 2}}},
			}},
		}
	}
	w = w.successor()
	w.advance(0)
	return w
}

func (w *world) removeWorkers(count int) {
	for i := range count {
		w.removeWorker(numbered("w", i))
	}
}

// work advances, and returns the steps that it took. No call may take much more than its share.
func (w *world) work(to int) int {
	w.t.Helper()
	start := w.book.Steps()
	for pending := true; pending; {
		before := w.book.Steps()
		pending = w.book.Advance(at(to)).Pending
		require.Less(w.t, w.book.Steps()-before, 2*reservation.AdvanceSteps)
	}
	w.advance(to)
	return w.book.Steps() - start
}

func (w *world) count(state model.ReservationState) (count int) {
	for _, s := range w.statuses {
		count += countIf(s.State == state, 1)
	}
	return count
}

// requireSeated is for plans that are too large for the checker.
func (w *world) requireSeated() {
	taken := map[string]int{}
	for _, h := range w.holds() {
		require.NoError(w.t, w.checkSeats(h))
		for name, count := range h.seats {
			for t := h.start; t < h.end; t++ {
				taken[numbered(name, t)] += count
				require.LessOrEqual(w.t, taken[numbered(name, t)], 2)
			}
		}
	}
}

func TestAfterAMassLossTheNewestAreDroppedInStepsThatFollowTheirNumber(t *testing.T) {
	w := packed(t, 1000, 4, 0)
	w.removeWorkers(500)
	require.Less(t, w.work(1), 4000*300)
	require.Equal(t, 2000, w.count(model.AtRisk))
	require.Less(t, w.work(11), 4000*1500)
	for i := range 4000 {
		s := w.statuses[numbered("r", i)]
		if require.Equal(t, i >= 2000, s.State == model.Dropped, i); i >= 2000 {
			require.Contains(t, s.Reason, "at least 500 workers with bookings are gone")
		}
	}
	w.requireSeated()
}

func TestAfterAMassLossAllMoveThatCan(t *testing.T) {
	w := packed(t, 1000, 4, 20)
	w.removeWorkers(500)
	w.work(1)
	require.Less(t, w.work(11), 4000*1500)
	require.Equal(t, 4000, w.count(model.Accepted))
	w.requireSeated()
}

func TestALoweredCapacityIsBlamedOnTheNewestOverSeveralCalls(t *testing.T) {
	w := packed(t, 1000, 4, 0)
	w.reservable(model.Reservable{Capacity: cpus(1000), Grace: seconds(10)})
	w.work(1)
	require.Equal(t, 2000, w.count(model.AtRisk))
	w.requireStates(map[string]model.ReservationState{"r1999": model.Accepted, "r2000": model.AtRisk})
	w.work(11)
	require.Equal(t, 2000, w.count(model.Dropped))
	w.requireStates(map[string]model.ReservationState{"r1999": model.Accepted, "r2000": model.Dropped})
}

func TestOnlyARequestThatCompetesWaitsForALongReplanning(t *testing.T) {
	w := packed(t, 1000, 4, 0)
	w.removeWorkers(500)
	w.work(1)
	w.put(ask("apart", 500, 600, task(1, 1)))
	w.put(ask("rival", 100, 108, task(1, 1)))
	for pending := true; pending; _, pending = w.book.Find(w.id("apart")) {
		require.True(t, w.book.Advance(at(11)).Pending)
	}
	_, pending := w.book.Find(w.id("rival"))
	require.True(t, pending)
	w.work(11)
	w.requireStates(map[string]model.ReservationState{"apart": model.Accepted, "rival": model.Refused})
}

func TestANewLeaderFinishesAReplanningFromWhereverItStood(t *testing.T) {
	for _, calls := range []int{8, 16, 24} {
		w := packed(t, 500, 4, 0)
		w.removeWorkers(250)
		w.work(1)
		for range calls {
			w.book.Advance(at(11))
		}
		for id, status := range w.book.TakeStatuses() {
			w.statuses[id.Name] = status
		}
		w = w.successor()
		w.advance(11)
		w.advance(21)
		w.advance(31)
		require.Equal(t, 1000, w.count(model.Accepted))
		w.requireStates(map[string]model.ReservationState{"r0999": model.Accepted, "r1000": model.Dropped})
		w.requireSeated()
	}
}

func TestReplacingAWorkerCostsWhatItsSeatsDo(t *testing.T) {
	w := packed(t, 2000, 2, 0)
	for i := range 20 {
		w.putWorker(model.Worker{Name: numbered("x", i), Capacity: cpus(2)})
		w.removeWorker(numbered("w", i))
		require.Less(t, w.work(0), 1000)
		require.Len(t, w.written, 2)
	}
	require.Equal(t, 4000, w.count(model.Accepted))
	w.requireSeated()
}

func TestATakeoverIsBoundedAndWritesNothing(t *testing.T) {
	w := packed(t, 2000, 4, 0).successor()
	require.Less(t, w.work(0), 8000*200)
	require.Empty(t, w.written)
}

func TestChurnDoesNotHaveAllThatAreDroppedTriedEachTime(t *testing.T) {
	w := packed(t, 1500, 4, 0)
	w.removeWorkers(750)
	w.work(1)
	w.work(11)
	w.work(20)
	w.remove("r0000")
	w.work(20)
	w.remove("r0001")
	require.Less(t, w.work(20), 100)
	require.Equal(t, model.Dropped, w.state("r3001"))
	require.False(t, w.outcome.Wake.After(at(25)), "it wakes to try them")

	w.refuse(ask("rival", 102, 104, task(1, 1)), model.Infeasible, "0 of its")
	require.Equal(t, model.Accepted, w.state("r3001"))
}

func TestAnOverhaulDoesNotKeepSeatsOnAWorkerThatIsGone(t *testing.T) {
	w := packed(t, 1000, 4, 0)
	for i := range 500 {
		w.removeWorker(numbered("w", 1+i))
	}
	w.work(80)
	w.removeWorker("w0000")
	w.work(85)
	w.work(90)
	w.requireStates(map[string]model.ReservationState{"r0000": model.Accepted, "r1995": model.Accepted, "r1996": model.Dropped})
	w.requireSeated()
}

func TestAReservationIsAtRiskUntilAnOverhaulHasSeatedIt(t *testing.T) {
	for _, slack := range []int{0, 20} {
		w := packed(t, 1000, 4, slack)
		w.removeWorkers(500)
		w.work(1)
		for pending := true; pending; {
			pending = w.book.Advance(at(11)).Pending
			for id, s := range w.book.TakeStatuses() {
				if w.statuses[id.Name] = s; id.Name < "r2000" && s.State == model.Accepted {
					require.NoError(t, w.checkSeats(holdsOf(s, s.Occurrences[0])[0]), id.Name)
				}
			}
		}
		require.Zero(t, w.count(model.AtRisk))
		for name, s := range w.statuses {
			if starts := w.starts(name); len(starts) > 0 && starts[0] != secondOf(s.InForce.Deadline)-2 {
				require.Contains(t, s.Reason, "was moved", name)
			}
		}
	}
}

func TestFewWorkersAreBookedButNoneHasAllTheBookings(t *testing.T) {
	w := packed(t, 80, 0, 0)
	for i := range 400 {
		w.put(ask(numbered("r", i), 100+i, 101+i, task(1, 1)))
	}
	w.advance(0)
	w.removeWorker("w0000")
	w.advance(0)
	require.Less(t, len(w.written), 50)
	require.Empty(t, w.book.Booked("w0010", origin))
}
