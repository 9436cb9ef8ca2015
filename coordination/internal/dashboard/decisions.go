package dashboard

import (
	"context"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

const mostRecent = 7

// history lists the events newest first.
func (v *view) history() ([]model.Event, error) {
	return v.events.get(v.VersionOf(records.EventPage), func(ctx context.Context) ([]model.Event, error) {
		events, err := v.Client().Events(ctx, admin.EventFilter{})
		slices.Reverse(events)
		return events, err
	})
}

// recent lists the latest decisions that name an object, or any for the zero Ref. It leaves an error to the page of decisions.
func (v *view) recent(object model.Ref, most int) (recent []*model.Event) {
	events, _ := v.history()
	for i := 0; i < len(events) && len(recent) < most; i++ {
		if object.Kind == "" || events[i].Concerns(object) {
			recent = append(recent, &events[i])
		}
	}
	return recent
}

type decisionList struct {
	At    address
	Kinds []choice
	Rows  sheet[*model.Event]
}

func decisionsPage(v *view, at address) (page, error) {
	events, err := v.history()
	var chosen []*model.Event
	matches, counts := at.matcher(), map[string]int{}
	for i := range events {
		if e := &events[i]; matches(e.Message) || slices.ContainsFunc(e.Objects, func(object model.Ref) bool { return matches(object.Name) }) {
			if counts[string(e.Kind)]++; at.Get("kind") == "" || at.Get("kind") == string(e.Kind) {
				chosen = append(chosen, e)
			}
		}
	}
	list := decisionList{At: at, Kinds: at.filters("kind", slices.Sorted(maps.Keys(counts)), counts), Rows: paginate(at, "page", rowsPerPage, chosen)}
	return page{Title: "Decisions", template: "decisions", Section: "decisions", data: list}, err
}
