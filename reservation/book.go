package reservation

import (
	"github.com/coordinator/coordinator/internal/calendar"
	"github.com/coordinator/coordinator/model"
)

// A Book holds every reservation and the plan. It is told of each change, and Advance acts on them. One goroutine at a time.
type Book struct {
	now    instant
	latest model.Incarnation

	declared  model.Queues
	queues    map[string]*queue
	root      *queue
	userSpecs model.Users
	users     map[string]*user
	workers   map[string]*worker
	// absent are those of workers that are in no pool.
	absent set[*worker]
	pools  map[string]*pool

	entries map[model.ReservationID]*entry
	agenda  agenda
	serial  uint64
	warning Warning
	// roving counts the bookings that could be seated in another pool.
	roving int
	pins   calendar.Calendar[instant, *pin]
	// timers say when each entry has next to be looked at, and frontiers when the first unbooked window of a rolling one opens.
	timers, frontiers calendar.Calendar[instant, *entry]
	// atRisk includes those that are only involved.
	atRisk, dropped set[*entry]

	search
	backlog
	news
}

// search is the state of whatever is being tried.
type search struct {
	budget
	journal    []change
	commits    uint64
	gauges     map[*stage]*gauge
	tallySpace []tally
	// lax leaves limits out. limited says that one has held something back.
	lax, limited bool
}

// backlog is what Advance has yet to do.
type backlog struct {
	// freed says that there may be more room than there was, and strained that guarantees may have less.
	freed, strained bool
	// joined says that a worker has come since the last review.
	joined bool
	// uncountedQueues are known to have only uncounted accounts beneath them.
	uncounted       []*account
	uncountedQueues set[*queue]
	suspects        set[*entry]
	review          review
	repairs
	// hurried are at risk, and may have a booking that is about to start.
	hurried  []*entry
	retryDue bool
	retries  []*Occurrence
	// inVain is the steps of the retries that have failed in a row.
	inVain    int
	extending set[*entry]
	requests  []*entry
	unsorted  bool
	unsettled set[*entry]
	// advances counts the calls, and this one stops at the step busyAt.
	advances, busyAt int
	foreseeing       bool
	// toil is the steps that mending has taken since it last got through, and restUntil when it may look into freed room again.
	toil      int
	restUntil instant
	// reconsidered is the latest revision when it last did.
	reconsidered model.Incarnation
	// gone is workersGone as of the call goneIn.
	gone, goneIn int
}

// news is what callers have yet to be told.
type news struct {
	outcome          Outcome
	changed, removed set[model.ReservationID]
	unsaved          set[*entry]
	rebooked         set[string]
}

// New returns an empty one.
func New() *Book {
	b := &Book{
		queues: map[string]*queue{}, userSpecs: model.Users{}, users: map[string]*user{}, workers: map[string]*worker{},
		pools: map[string]*pool{}, entries: map[model.ReservationID]*entry{}, atRisk: set[*entry]{}, dropped: set[*entry]{},
		absent: set[*worker]{}, agenda: newAgenda(), search: search{budget: budget{scale: 1}, gauges: map[*stage]*gauge{}},
		backlog: backlog{
			uncountedQueues: set[*queue]{}, suspects: set[*entry]{}, extending: set[*entry]{}, unsettled: set[*entry]{},
		},
		news: news{changed: set[model.ReservationID]{}, removed: set[model.ReservationID]{}, unsaved: set[*entry]{}, rebooked: set[string]{}},
	}
	b.root = b.queue(model.RootQueue)
	return b
}

// Put adds or changes a valid request, given the revisions that created it and last wrote it. It must not be changed afterwards.
// Another created is another reservation. Requests are judged in the order of written and then Position. A reservation's age
// is created, and then its Position when it was first accepted.
func (b *Book) Put(request *model.Request, created, written model.Incarnation) {
	b.latest = max(b.latest, created, written)
	id := request.ID()
	e := b.entries[id]
	if e != nil && e.created == created && e.written == written {
		return
	} else if e == nil || e.created != created {
		b.Remove(id)
		e = &entry{id: id, created: created}
		e.timer.Of, e.frontier.Of, b.entries[id] = e, e, e
	}
	e.request, e.written, e.pending, b.unsorted = request, written, true, true
	if !e.queued {
		e.queued, b.requests = true, append(b.requests, e)
	}
}

// Remove frees its capacity at once. TakeStatuses then gives nil for it.
func (b *Book) Remove(id model.ReservationID) {
	e := b.entries[id]
	if e == nil {
		return
	}
	b.vacate(e)
	e.pending = false
	delete(b.entries, id)
	for _, s := range []set[*entry]{b.atRisk, b.dropped, b.suspects, b.extending, b.unsettled, b.unsaved} {
		delete(s, e)
	}
	b.timers.Cancel(&e.timer)
	b.frontiers.Cancel(&e.frontier)
	b.removed.add(id)
}

// vacate leaves an entry with nothing in force.
func (b *Book) vacate(e *entry) {
	r := e.inForce
	if r == nil {
		return
	}
	for _, o := range r.occurrences {
		b.liftAll(o)
	}
	b.commit()
	b.abandon(r)
	b.changed.add(e.id)
	e.inForce, b.freed = nil, true
}

// Len counts the reservations, whatever their state.
func (b *Book) Len() int { return len(b.entries) }

// Latest is the highest revision that it has been told of, so that a plan can Put requests after all others.
func (b *Book) Latest() model.Incarnation { return b.latest }

// Created is that of a request that has been put, or zero.
func (b *Book) Created(id model.ReservationID) model.Incarnation {
	if e := b.entries[id]; e != nil {
		return e.created
	}
	return 0
}

// Find returns nil unless something is in force for it, which may be over. pending says that a request has been put and not judged.
func (b *Book) Find(id model.ReservationID) (r *Reservation, pending bool) {
	if e := b.entries[id]; e != nil {
		return e.inForce, e.pending
	}
	return nil, false
}
