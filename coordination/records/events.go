package records

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// The history is a ring of pages. The leader adds to one until it is full, and then starts the next afresh.
const (
	EventPages     = 256
	EventsPerPage  = 32
	EventPageBytes = 8 << 10
)

// An EventRecord is an EventPage.
type EventRecord struct {
	Header
	// Term is the create revision of its last writer's Candidate, so that a leader that starts again does not say that it was elected.
	Term   int64         `json:"term"`
	Events []model.Event `json:"events"`
}

// Validate requires some events, in sequence.
func (r *EventRecord) Validate() error {
	for i := range r.Events {
		if err := r.Events[i].Validate(); err != nil {
			return err
		} else if r.Events[i].Sequence != r.Events[0].Sequence+int64(i) {
			return errors.New("its events are out of sequence")
		}
	}
	if len(r.Events) == 0 {
		return errors.New("it has no events")
	}
	return nil
}

// Events is the key of a page of the history.
func (k Keys) Events(page int) string { return k.Named(EventPage, strconv.Itoa(page)) }

// EventPage reports whether a record is a page of the history that exists, and gives its number. It is quick for other records.
func (k Keys) EventPage(r mirror.Record) (number int, is bool) {
	if !r.Exists() || !strings.HasPrefix(strings.TrimPrefix(r.Key, k.prefix), paths[EventPage]) {
		return 0, false
	}
	key := k.Parse(r.Key)
	return key.Page, key.Kind == EventPage
}

// EventsIn returns the events among some records, oldest first. It passes over other kinds, and pages that cannot be read.
func (k Keys) EventsIn(found []mirror.Record) (events []model.Event) {
	for _, r := range found {
		var page EventRecord
		if _, is := k.EventPage(r); is && Decode(r.Value, &page) == nil {
			events = append(events, page.Events...)
		}
	}
	slices.SortStableFunc(events, func(x, y model.Event) int { return cmp.Compare(x.Sequence, y.Sequence) })
	return events
}
