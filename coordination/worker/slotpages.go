package worker

import (
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// A storedPage is a page as etcd now has it. A deleted one has no token and no grants.
type storedPage struct {
	number int
	records.GrantRecord
}

// apply takes in the pages of one revision, whole.
func (ss *slots) apply(pages []storedPage) {
	ss.mu.Lock()
	defer ss.unlock()
	ss.applied++
	if len(ss.byID) == 0 {
		grants := 0
		for i := range pages {
			grants += pages[i].Len()
		}
		ss.byID = make(map[model.PartitionID]*slot, grants)
	}
	var changed []*slot
	turned, former := make([]*page[*slot], len(pages)), make([][]*slot, len(pages))
	for i := range pages {
		turned[i], former[i] = ss.turnTo(pages[i].number, pages[i].Token, pages[i].Len())
		changed = ss.refill(turned[i], &pages[i].GrantRecord, former[i], changed)
	}
	for i, slots := range former {
		for _, s := range slots {
			if s.applied != ss.applied && !s.released && s.page == turned[i] {
				s.revoke()
				ss.list(s, s.page)
				changed = append(changed, s)
			}
		}
	}
	for _, s := range changed {
		s.reconcile()
	}
}

// refill gives a page the slots of its stored grants, and appends those whose grant has changed.
func (ss *slots) refill(pg *page[*slot], stored *records.GrantRecord, expected, changed []*slot) []*slot {
	for i := range stored.Grants {
		group := &stored.Grants[i]
		var shared *model.Grant // equals the group's
		for _, partition := range group.Partitions {
			s := ss.slotFor(model.PartitionID{Set: group.Set, Partition: partition}, &expected)
			if s.applied == ss.applied {
				continue // it is listed twice
			}
			ss.list(s, pg)
			if s.grant != nil && (s.grant == shared || *s.grant == group.Grant) {
				shared = s.grant
				continue
			}
			if shared == nil {
				shared = new(group.Grant)
			}
			s.regrant(shared)
			changed = append(changed, s)
		}
	}
	return changed
}

// slotFor finds or makes a slot. Most of a page is as it was, so the next few of its former slots are tried first.
func (ss *slots) slotFor(id model.PartitionID, expected *[]*slot) *slot {
	for i, s := range (*expected)[:min(len(*expected), 4)] {
		if !s.released && s.id() == id {
			*expected = (*expected)[i+1:]
			return s
		}
	}
	s := ss.byID[id]
	if s == nil {
		s = &slot{slots: ss, partition: id.Partition}
		ss.byID[id] = s
	}
	return s
}

func (ss *slots) list(s *slot, pg *page[*slot]) {
	s.applied = ss.applied
	ss.place(s, &s.page, pg)
}

// takeReports visits the reports that have changed, or all of them. One whose page is gone has seen nothing.
// A report's holdings last only for the visit.
func (ss *slots) takeReports(all bool, visit func(model.Report)) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	ss.takeDirty(all, func(pg *page[*slot]) {
		ss.holdings = ss.holdings[:0]
		for _, s := range pg.members {
			if !s.released && s.page == pg {
				h := *s.reported
				h.Partition, h.Load = s.partition, s.load
				ss.holdings = append(ss.holdings, h)
			}
		}
		visit(model.Report{PageID: model.PageID{Worker: ss.worker, Number: pg.number}, Seen: pg.seen, Holdings: ss.holdings})
	})
}
