package admin

import (
	"cmp"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// holdings are what one incarnation of a worker has been granted, in any state.
type holdings struct {
	incarnation     model.Incarnation
	replicas, tasks int
	// sets counts the replicas of each.
	sets map[string]int
	// slots and used are what the tasks take.
	slots map[int]bool
	used  model.Resources
	// finishing is true if some task has not been told to stop, and stuck names one that has and will not.
	finishing bool
	stuck     string
}

func newHoldings(registration mirror.Record) *holdings {
	return &holdings{incarnation: model.Incarnation(registration.Created), sets: map[string]int{}, slots: map[int]bool{}, used: model.Resources{}}
}

// add takes in one of the worker's pages, and ignores any other kind of record.
func (h *holdings) add(key records.Key, value []byte) error {
	switch key.Kind {
	case records.GrantPage:
		page, err := records.DecodePage(key, value)
		if page.Incarnation == h.incarnation {
			h.replicas += len(page.Grants)
			for _, grant := range page.Grants {
				h.sets[grant.Set]++
			}
		}
		return err
	case records.TaskPage:
		page, err := records.DecodeTaskPage(key, value)
		if page.Incarnation == h.incarnation {
			h.tasks += len(page.Grants)
			for _, grant := range page.Grants {
				h.slots[grant.Slot], h.finishing = true, h.finishing || grant.Withdrawn == 0
				h.used.Add(grant.Resources, 1)
			}
		}
		return err
	case records.TaskReport:
		report, _ := records.DecodeTaskReport(key, value) // it only adds a reason
		if at := slices.IndexFunc(report.Holdings, func(held model.TaskHolding) bool { return held.Stuck }); at >= 0 {
			h.stuck = cmp.Or(h.stuck, report.Holdings[at].ID().String())
		}
	default:
	}
	return nil
}
