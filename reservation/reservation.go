package reservation

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/coordinator/coordinator/model"
)

// A Reservation is one that is in force.
type Reservation struct {
	book    *Book
	entry   *entry
	account *account
	recurrence
	request model.Request
	stages  []stage
	// occurrences are by number. Those before next have all been booked, lost or skipped, and a few later ones may have been.
	occurrences []*Occurrence
	next        int
}

// An Occurrence is one window. Its fields must not be changed by callers.
type Occurrence struct {
	Arrival, Deadline time.Time
	// Bookings are by start, including those that have ended. A *Booking keeps its identity for as long as its stage, times
	// and count stay, also when it is seated elsewhere. An accepted update may make new ones. The slice is changed in place.
	Bookings []*Booking
	// Lost says why it is not booked, or not in full.
	Lost string

	of     *Reservation
	number int
	window span
}

// newReservation joins an account, so Book.leave must be called unless it comes into force.
func (b *Book) newReservation(e *entry, request *model.Request) *Reservation {
	r := &Reservation{book: b, entry: e, account: b.account(request.QueueName(), e.id.User), request: *request}
	r.recurrence, r.stages = recurrenceOf(r.Spec()), stagesOf(r.Spec())
	r.account.reservations.add(r)
	return r
}

// Spec is the request in force.
func (r *Reservation) Spec() *model.Reservation { return &r.request.Reservation }

// Occurrences yields, in order, those that are booked or lost and whose deadline has not passed as of the last Advance.
// For a rolling one that always includes the next after now.
func (r *Reservation) Occurrences() iter.Seq[*Occurrence] {
	return func(yield func(*Occurrence) bool) { slices.Values(r.upcoming())(yield) }
}

func (r *Reservation) upcoming() []*Occurrence { return r.occurrences[r.passedBy(r.book.now):] }

// passedBy counts the occurrences whose deadline is no later than some time.
func (r *Reservation) passedBy(t instant) int {
	return sort.Search(len(r.occurrences), func(i int) bool { return r.occurrences[i].window.end > t })
}

func (r *Reservation) find(number int) (at int, found bool) {
	return slices.BinarySearchFunc(r.occurrences, number, func(o *Occurrence, n int) int { return cmp.Compare(o.number, n) })
}

func (r *Reservation) holds(number int) bool {
	_, found := r.find(number)
	return found
}

func (r *Reservation) newOccurrence(number int) *Occurrence {
	o := &Occurrence{of: r, number: number}
	o.Arrival, o.Deadline = r.times(number)
	o.window = span{instantOf(o.Arrival), instantOf(o.Deadline)}
	return o
}

func (r *Reservation) order() model.StageOrder { return cmp.Or(r.request.Order, model.AllStages) }

func (r *Reservation) heading() heading { return r.request.Prefer != model.Early }

// liveBookings is an iter.Seq over those that have not ended.
func (r *Reservation) liveBookings(yield func(*Booking) bool) {
	for _, o := range r.occurrences {
		for _, k := range o.Bookings {
			if k.live && !yield(k) {
				return
			}
		}
	}
}

// lossReason is that of the first occurrence that is lost and still to come, if any is.
func (r *Reservation) lossReason() string {
	for _, o := range r.upcoming() {
		if o.Lost != "" {
			return o.Lost
		}
	}
	return ""
}

func (o *Occurrence) underWay() bool { return len(o.Bookings) > 0 && o.Bookings[0].started() }

// booked counts the tasks of each stage that have bookings.
func (o *Occurrence) booked() []int {
	counts := make([]int, len(o.of.stages))
	for _, k := range o.Bookings {
		counts[k.Stage] += k.Count
	}
	return counts
}

// extent is from its first start to its last end. It must have bookings.
func (o *Occurrence) extent() span {
	extent := o.Bookings[0].span
	for _, k := range o.Bookings {
		extent = extent.hull(k.span)
	}
	return extent
}

// compareOccurrences puts the oldest reservation's first.
func compareOccurrences(a, b *Occurrence) int {
	if a.of.entry == b.of.entry {
		return cmp.Compare(a.number, b.number)
	}
	return compareAges(a.of.entry, b.of.entry)
}

// complete reports whether all the tasks that it needs are booked.
func (o *Occurrence) complete() bool {
	full := 0
	for i, count := range o.booked() {
		if count == o.of.stages[i].Tasks() {
			full++
		}
	}
	return full == len(o.of.stages) || full > 0 && o.of.order() == model.AnyStage
}
