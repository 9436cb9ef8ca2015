package admin

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

// An EventFilter picks events from the history. The zero value picks all.
type EventFilter struct {
	// Object picks those that name it, or any of its kind if it has no name. It need not exist any more.
	Object model.Ref
	Since  time.Time
	// After is the sequence number to go on from. If the history no longer reaches back to it, the first event is model.ActionMissed.
	After int64
	// Last, unless zero, keeps only so many of the newest that are in the history already.
	Last int
}

// Events returns some of the history of the leaders' decisions, oldest first. It needs no leader.
func (c *Client) Events(ctx context.Context, filter EventFilter) ([]model.Event, error) {
	found, err := c.read(ctx, folder(c.keys.Of(records.EventPage)))
	if err != nil {
		return nil, err
	}
	reader := eventReader{EventFilter: filter}
	return reader.take(c.keys.EventsIn(found)), nil
}

// FollowEvents calls show with what Events would return, and then with later events as they are recorded, until the context ends
// or show fails. It gives each once and in order, through failovers, compactions and lost connections.
// Where it cannot, it gives an event of model.ActionMissed, whatever the filter.
func (c *Client) FollowEvents(ctx context.Context, filter EventFilter, log hclog.Logger, show func([]model.Event) error) error {
	pages := mirror.Start(ctx, mirror.Config{Client: c.etcd, Key: c.keys.Of(records.EventPage), Logger: log})
	defer pages.Close()
	feed, reader := pages.Follow(), eventReader{EventFilter: filter}
	for first := true; ; first = false {
		changes, _, err := feed.Next(ctx)
		if err == nil {
			err = c.refuseNewerResults(changes)
		}
		if err != nil {
			return err
		}
		if events := reader.take(c.keys.EventsIn(changes)); len(events) > 0 || first {
			if err := show(events); err != nil {
				return err
			}
		}
	}
}

// An eventReader moves its filter's After on as it is given pages, each of which repeats events that it has had.
type eventReader struct {
	EventFilter
	latest time.Time // of all that it has had
}

func (r *eventReader) take(events []model.Event) []model.Event {
	picked := []model.Event{}
	if at := r.restart(events); at >= 0 {
		r.After = events[at].Sequence - 1
		picked = append(picked, missed(&events[at], 0, "the history has begun again, as after a restore; events may have been missed"))
	}
	for i := range events {
		e := &events[i]
		if e.Time.After(r.latest) {
			r.latest = e.Time
		}
		if e.Sequence <= r.After {
			continue
		} else if gap := int(e.Sequence - r.After - 1); gap > 0 && r.After > 0 && !e.Time.Before(r.Since) {
			picked = append(picked, missed(e, gap, words.Agree(gap, "event is", "events are")+" no longer in the history"))
		}
		if r.After = e.Sequence; !e.Time.Before(r.Since) && (r.Object.Kind == "" || e.Concerns(r.Object)) {
			picked = append(picked, *e)
		}
	}
	if r.Last > 0 {
		picked, r.Last = picked[max(0, len(picked)-r.Last):], 0
	}
	return picked
}

// restart finds the first event of a history that has taken the place of the one being read, or returns -1.
func (r *eventReader) restart(events []model.Event) int {
	if !r.latest.IsZero() {
		return slices.IndexFunc(events, func(e model.Event) bool { return e.Sequence <= r.After && e.Time.After(r.latest) })
	} else if len(events) > 0 && events[len(events)-1].Sequence < r.After {
		return 0
	}
	return -1
}

func missed(next *model.Event, count int, message string) model.Event {
	return model.Event{Sequence: next.Sequence - 1, Time: next.Time, Kind: model.KindCluster, Action: model.ActionMissed, Count: count, Message: message}
}

// lately gives the last few events that name an object. There are none if the history cannot be read, which some roles
// may not do, and which is not worth a failure.
func (c *Client) lately(ctx context.Context, object model.Ref) []model.Event {
	const eventsShown = 5
	found, _ := c.read(ctx, folder(c.keys.Of(records.EventPage)))
	events := slices.DeleteFunc(c.keys.EventsIn(c.mentioning(found, object.Name, records.EventPage)), func(e model.Event) bool { return !e.Concerns(object) })
	return append([]model.Event{}, events[max(0, len(events)-eventsShown):]...)
}
