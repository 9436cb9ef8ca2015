package reservation_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
)

// every repeats a request, until some time unless that is zero.
func every(period, until int, r model.Reservation) model.Reservation {
	if r.Every = seconds(period); until != 0 {
		r.Until = at(until)
	}
	return r
}

func longCluster(t *testing.T, sizes ...int) *world {
	w := cluster(t, sizes...)
	w.unchecked = true
	return w
}

func (w *world) numbers(name string) (numbers []int) {
	for _, o := range w.statuses[name].Occurrences {
		numbers = append(numbers, o.Number)
	}
	return numbers
}

func TestWholeDaysKeepTheWallClock(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	for first, hours := range map[time.Time][]float64{
		time.Date(2030, 3, 29, 22, 0, 0, 0, berlin):  {8, 7, 8},
		time.Date(2030, 10, 25, 22, 0, 0, 0, berlin): {8, 9, 8},
	} {
		w, start := longCluster(t, 1), secondOf(first)
		w.accept(with(every(days, start+3*days-2*hour, ask("x", start, start+8*hour, task(1, hour))), func(r *model.Reservation) { r.TimeZone = berlin.String() }))
		var lengths []float64
		for _, o := range w.occurrences("x") {
			require.Equal(t, []int{22, 6}, []int{o.Arrival.In(berlin).Hour(), o.Bookings[0].End.In(berlin).Hour()})
			lengths = append(lengths, o.Deadline.Sub(o.Arrival).Hours())
		}
		require.Equal(t, hours, lengths)
	}
}

func TestAllOccurrencesAreAcceptedOrNone(t *testing.T) {
	w := cluster(t, 2)
	w.accept(ask("load", 40, 46, task(2, 6)))
	refusal := w.refuse(every(20, 61, ask("x", 0, 10, task(1, 5))), model.Infeasible, "in the occurrence due by 2030-01-01T00:00:50Z")
	require.Equal(t, at(11), refusal.EarliestDeadline)
	require.Empty(t, w.starts("x"))
	w.accept(every(20, 60, ask("x", 0, 11, task(1, 5))))
	require.Equal(t, []int{6, 26, 46}, w.starts("x"))
	require.Len(t, w.statuses["x"].Seatings, 1)
}

func TestWhichOccurrencesThatHaveBegunAreSkipped(t *testing.T) {
	w := cluster(t, 2)
	w.advance(26)
	w.accept(every(20, 41, ask("long", 0, 10, task(1, 5))), every(20, 41, ask("short", 0, 10, task(1, 4))))
	require.Equal(t, []int{2}, w.numbers("long"))
	require.Equal(t, []int{1, 2}, w.numbers("short"))
	w.refuse(every(20, 21, ask("last", 0, 10, task(1, 5))), model.Infeasible, "it takes at least 5s")
	w.refuse(every(20, 0, ask("crowded", 0, 10, task(2, 1))), model.Infeasible, "due by 2030-01-01T00:00:30Z")
}

func TestARollingReservationStaysTheSameSize(t *testing.T) {
	for _, average := range []float64{1, 0.5} {
		w := longCluster(t, 2)
		w.reservable(model.Reservable{Capacity: cpus(2), UserAverage: average})
		w.accept(every(days, 0, ask("x", hour, 8*hour, task(1, hour))))
		require.Len(t, w.numbers("x"), 14)
		for w.now < 100*days {
			w.advance(secondOf(w.outcome.Wake))
			upcoming := w.occurrences("x")
			require.LessOrEqual(t, len(w.numbers("x")), 16)
			require.WithinDuration(t, at(w.now).Add(14*24*time.Hour), upcoming[len(upcoming)-1].Arrival, 24*time.Hour)
			require.Equal(t, model.Accepted, w.state("x"))
		}
		next := w.successor()
		next.advance(w.now)
		require.Empty(t, next.written)
		next.advance(200 * days)
		require.Equal(t, 200, next.numbers("x")[0])
	}
}

func TestTheHorizonHoldsFromTwoOccurrencesToTheMost(t *testing.T) {
	w := longCluster(t, 2)
	w.accept(every(100*days, 0, ask("rare", 0, 10, task(1, 1))))
	w.accept(every(1, 0, ask("often", 0, 1, task(1, 1))))
	w.advance(20)
	require.Equal(t, []int{1, 2}, w.numbers("rare"))
	require.Len(t, w.numbers("often"), model.MaxOccurrences)

	// One that repeats this often can't be stored for a month, and is protected all the same.
	w.accept(ask("beside", 30*days, 31*days, task(1, days)))
	require.NotNil(t, w.submit(ask("instead", 40*days, 41*days, task(2, hour))).Refusal)
	require.Less(t, len(toJSON(t, w.statuses["often"])), reservation.MaxStatusBytes)
}

func TestOlderRollingReservationsComeFirstBeyondTheHorizon(t *testing.T) {
	w := longCluster(t, 2)
	w.accept(every(days, 0, ask("nightly", 0, hour, task(2, hour))))
	refusal := w.refuse(ask("x", 50*days, 50*days+hour, task(1, hour)), model.Infeasible, "has 0 of its 2 cpu free")
	require.Equal(t, at(50*days+2*hour), refusal.EarliestDeadline)
	require.NotContains(t, w.written, "nightly")
	w.putQueue(model.Queue{Name: "root.other", Reservable: &model.Reservable{Capacity: cpus(2)}})
	w.refuse(in("root.other", ask("y", 50*days, 50*days+hour, task(1, hour))), model.Infeasible, "pool default has 0 of its 2 cpu free")

	w.accept(early(ask("x", 50*days, 51*days, task(1, hour))))
	require.Equal(t, []int{50*days + hour}, w.starts("x"))
	require.Equal(t, []int{13, 50}, w.numbers("nightly")[13:])
	w.refuse(ask("never", 0, 900*days, task(1, days)), model.Infeasible, "No deadline")

	w = w.successor()
	w.advance(45 * days)
	require.Len(t, w.numbers("nightly"), 14)
	require.Equal(t, model.Accepted, w.state("nightly"))
}

func TestANewRollingRequestMustFitBesideWhatIsBookedFarAhead(t *testing.T) {
	w := longCluster(t, 2)
	w.accept(ask("far", 50*days, 50*days+hour, task(2, hour)))
	refusal := w.refuse(every(days, 0, ask("nightly", 0, hour, task(2, hour))), model.Infeasible, "due by 2030-02-20T01:00:00Z")
	require.Equal(t, at(2*hour), refusal.EarliestDeadline)
	w.accept(every(days, 0, ask("nightly", 0, 2*hour, task(2, hour))))
}

func TestAnOccurrenceThatCannotBeBookedIsLostUntilThereIsRoom(t *testing.T) {
	w := longCluster(t, 2)
	// Their windows first meet on day 35, which is beyond the horizon of both.
	w.accept(every(5*days, 0, ask("older", 0, hour, task(2, hour))), every(7*days, 0, ask("newer", 7*days, 7*days+hour, task(2, hour))))
	w.advance(22 * days)
	require.Equal(t, model.Accepted, w.state("older"))
	require.Equal(t, model.Dropped, w.state("newer"))
	require.Contains(t, w.statuses["newer"].Reason, "the occurrence due by 2030-02-05T01:00:00Z could not be booked")

	passed := w.successor()
	passed.advance(35*days + hour)
	require.Equal(t, model.Accepted, passed.state("newer"))
	w.remove("older")
	w.advance(w.now)
	require.Equal(t, model.Accepted, w.state("newer"))
}
