package state

import (
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// A Standby does most of the work of a Load beforehand, a change at a time. It keeps sets, workers and their replicas in a planner,
// and the other records decoded. Whatever is damaged or out of the ordinary it leaves to TakeOver.
type Standby struct {
	keys     records.Keys
	all      index
	planner  *scheduling.Planner
	takeover *scheduling.Takeover
}

// NewStandby returns one that has followed nothing.
func NewStandby(keys records.Keys) *Standby {
	planner := scheduling.New()
	return &Standby{keys: keys, all: index{}, planner: planner, takeover: planner.TakeOver()}
}

// Follow takes in changes to any of the records, in key order.
func (b *Standby) Follow(changes []mirror.Record) {
	// All is dropped before any is held, since a partition may have gone from one page to another.
	var due []*record
	for _, change := range changes {
		r := parse(b.keys, change)
		if due = append(due, r); r.Exists() {
			b.all[r.Key] = r
		} else {
			delete(b.all, r.Key)
		}
		b.drop(r)
	}
	for _, r := range due {
		// A page that is held afresh needs its report again, unless that has changed too.
		if report := b.reportOf(r); report != nil {
			if _, changed := slices.BinarySearchFunc(changes, report.Record, mirror.ByKey); !changed {
				due = append(due, report)
			}
		}
	}
	for r := range inOrder(due) {
		b.hold(r)
	}
	b.takeover.Prepare()
}

func (b *Standby) reportOf(page *record) *record {
	if page.key.Kind != records.GrantPage {
		return nil
	}
	return b.all[b.keys.Page(records.ReportPage, page.key.PageID())]
}

func (b *Standby) drop(r *record) {
	switch r.key.Kind {
	case records.GrantPage:
		b.takeover.DropPage(r.key.PageID())
	case records.RoutePage:
		b.takeover.DropRoutes(model.RoutePageID{Set: r.key.Name, Number: r.key.Page})
	default:
	}
}

// hold relies on a record that has been deleted reading as a damaged one.
func (b *Standby) hold(r *record) {
	switch r.key.Kind {
	case records.SetSpec:
		if set, err := read[records.SetRecord](r); err == nil {
			r.held = true
			b.takeover.HoldSet(set.PartitionSet, set.Incarnation)
		} else {
			b.takeover.DropSet(r.key.Name)
		}
	case records.Registration:
		if worker, err := read[model.Worker](r); err == nil {
			b.takeover.HoldWorker(worker, model.Incarnation(r.Created))
		} else {
			b.takeover.DropWorker(r.key.Name)
		}
	case records.GrantPage:
		if page, err := read[model.Page](r); err == nil && !b.all.isFarOff(r) {
			b.takeover.HoldPage(page)
		}
	case records.ReportPage:
		if report, err := read[model.Report](r); err == nil {
			b.takeover.HoldReport(report)
		} else {
			b.takeover.DropPage(r.key.PageID())
		}
	case records.RoutePage:
		page, err := read[model.RoutePage](r)
		r.held = err == nil && !b.all.isFarOff(r) && b.takeover.HoldRoutes(page)
	default:
		decodeAll([]*record{r})
	}
}

// catchUp brings the standby to all of a cluster's records, and returns those that it has left to TakeOver.
func (b *Standby) catchUp(all []mirror.Record) (rest []*record) {
	if len(b.all) > 0 {
		b.Follow(mirror.Differences(b.all, func(r *record) mirror.Record { return r.Record }, all))
	}
	for _, stored := range all {
		r := b.all[stored.Key]
		if !stored.Exists() {
			continue
		} else if r == nil {
			r = parse(b.keys, stored)
			b.all[r.Key] = r
		}
		if !b.holdsPage(r) {
			rest = append(rest, r)
		}
	}
	return rest
}

func (b *Standby) holdsPage(r *record) bool {
	if r.key.Kind == records.RoutePage {
		return r.held
	}
	return r.isBulky() && b.takeover.Holds(r.key.PageID())
}
