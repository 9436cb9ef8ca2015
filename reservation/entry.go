package reservation

import (
	"cmp"

	"github.com/coordinator/coordinator/internal/calendar"
	"github.com/coordinator/coordinator/model"
)

// An entry is a reservation in any state.
type entry struct {
	id               model.ReservationID
	request          *model.Request
	created, written model.Incarnation
	// pending says that the request has not been judged, and queued that it is among the book's requests.
	pending, queued bool

	judged  model.Incarnation
	inForce *Reservation
	// state is empty until it has been judged.
	state             model.ReservationState
	refusal           *model.Refusal
	reason            string
	shortSince, ended instant

	// involved says that it shares too little capacity with others, even if they are the ones that are short.
	involved bool
	// bookings and seats count those that are live.
	bookings, seats int
	timer, frontier calendar.Date[instant, *entry]
	// ticked is when its timer last went off, and decided says that its reason tells what was done rather than what is missing.
	ticked           instant
	decided, expired bool
	// decision is the last such reason for the request in force.
	decision string
}

func (e *entry) position() int {
	if e.inForce != nil {
		return e.inForce.request.Position
	}
	return e.request.Position
}

// compareAges puts the oldest first.
func compareAges(a, b *entry) int {
	if a.created != b.created {
		return cmp.Compare(a.created, b.created)
	}
	return cmp.Or(cmp.Compare(a.position(), b.position()), a.id.Compare(b.id))
}

// revise notes that an entry's status has changed.
func (b *Book) revise(e *entry) {
	b.unsaved.add(e)
	b.unsettled.add(e)
}

// touch notes that what is in force for it has changed.
func (b *Book) touch(e *entry) {
	b.revise(e)
	b.changed.add(e.id)
}
