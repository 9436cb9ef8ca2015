package dashboard

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// A decision is an event, with the pages of the first few objects that it names.
type decision struct {
	*model.Event
	Links []choice
}

const mostRecent = 8

// history lists the events newest first.
func (v *view) history() ([]model.Event, error) {
	return v.events.get(v.VersionOf(records.EventPage), func(ctx context.Context) ([]model.Event, error) {
		events, err := v.Client().Events(ctx, admin.EventFilter{})
		slices.Reverse(events)
		return events, err
	})
}

// recent lists the latest decisions that name an object, or any for the zero Ref. It leaves an error to the page of decisions.
func (v *view) recent(object model.Ref, most int) (recent []decision) {
	events, _ := v.history()
	for i := 0; i < len(events) && len(recent) < most; i++ {
		if object.Kind == "" || events[i].Concerns(object) {
			recent = append(recent, decisionOf(&events[i]))
		}
	}
	return recent
}

func decisionOf(e *model.Event) decision {
	const mostLinks = 3
	d := decision{Event: e}
	for _, object := range e.Objects {
		if to, has := pageOf(object); has && len(d.Links) < mostLinks {
			d.Links = append(d.Links, choice{Label: object.Name, Link: to})
		}
	}
	return d
}

func pageOf(object model.Ref) (to address, has bool) {
	switch object.Kind {
	case model.KindWorker, model.KindJob, model.KindQueue, model.KindReservation:
		return named(string(object.Kind), object.Name), true
	case model.KindSet:
		return named("set", object.Name), true
	case model.KindPartition:
		set, name, _ := strings.Cut(object.Name, "/")
		return link("partition", "set", set, "name", name), true
	default:
		return to, false
	}
}

type decisionList struct {
	At    address
	Kinds []choice
	Sheet sheet[*model.Event]
	Rows  []decision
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
	list := decisionList{At: at, Kinds: at.filters("kind", slices.Sorted(maps.Keys(counts)), counts), Sheet: paginate(at, "page", rowsPerPage, chosen)}
	for _, e := range list.Sheet.Items {
		list.Rows = append(list.Rows, decisionOf(e))
	}
	return page{Title: "Decisions", template: "decisions", Section: "decisions", data: list}, err
}
