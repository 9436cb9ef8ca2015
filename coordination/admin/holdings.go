package admin

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// holdings are what one incarnation of a worker has been granted, in any state.
type holdings struct {
	worker          string
	incarnation     model.Incarnation
	replicas, tasks int
	// primaries and parked are among the replicas, and sets counts those of each.
	primaries, parked int
	sets              map[string]int
	// slots and used are what the tasks take.
	slots map[int]bool
	used  model.Resources
	// finishing is true if some task has not been told to stop, and stuck names one that has and will not.
	finishing bool
	stuck     string
	// damage is that of a page, which the leader writes again.
	damage error
}

// holdingsIn gives, by name, what each worker that is registered among some records has on the pages of some kinds.
func (c *Client) holdingsIn(found []mirror.Record, kinds ...records.Kind) map[string]*holdings {
	pages := map[string][]mirror.Record{}
	for _, r := range found {
		if key := c.keys.Parse(r.Key); slices.Contains(kinds, key.Kind) {
			pages[key.Name] = append(pages[key.Name], r)
		}
	}
	byName := map[string]*holdings{}
	for _, h := range decodeEach(c, found, records.Registration, func(key records.Key, registration mirror.Record) *holdings {
		h := &holdings{
			worker: key.Name, incarnation: model.Incarnation(registration.Created), sets: map[string]int{}, slots: map[int]bool{}, used: model.Resources{},
		}
		for _, page := range pages[key.Name] {
			h.damage = cmp.Or(h.damage, h.add(c.keys.Parse(page.Key), page.Value))
		}
		return h
	}) {
		byName[h.worker] = h
	}
	return byName
}

// taken is what its tasks take, and its replicas of the sets that have sizes.
func (h *holdings) taken(sizes map[string]model.Resources) model.Resources {
	taken := maps.Clone(h.used)
	for set, replicas := range h.sets {
		taken.Add(sizes[set], replicas)
	}
	return taken
}

func (h *holdings) add(key records.Key, value []byte) error {
	switch key.Kind {
	case records.GrantPage:
		var page records.GrantRecord
		if err := records.Decode(value, &page); err != nil || page.Incarnation != h.incarnation {
			return err
		}
		for i := range page.Grants {
			h.addReplicas(&page.Grants[i])
		}
	case records.TaskPage:
		page, err := records.DecodeTaskPage(key, value)
		if err != nil || page.Incarnation != h.incarnation {
			return err
		}
		h.tasks += len(page.Grants)
		for _, grant := range page.Grants {
			h.slots[grant.Slot], h.finishing = true, h.finishing || grant.Withdrawn == 0
			h.used.Add(grant.Resources, 1)
		}
	default:
		report, _ := records.DecodeTaskReport(key, value) // it only adds a reason
		if at := slices.IndexFunc(report.Holdings, func(held model.TaskHolding) bool { return held.Stuck }); at >= 0 {
			h.stuck = cmp.Or(h.stuck, report.Holdings[at].ID().String())
		}
	}
	return nil
}

func (h *holdings) addReplicas(group *records.GrantGroup) {
	n := len(group.Partitions)
	h.replicas += n
	h.sets[group.Set] += n
	if group.Parked {
		h.parked += n
	} else if group.Role == model.Primary {
		h.primaries += n
	}
}
