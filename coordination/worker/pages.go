package worker

import (
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// A page is the slots of one page of grants, which one report answers.
type page struct {
	number int
	seen   model.Token // 0 once the page has been deleted
	// slots are in the order of their grants. Some may have been released, or put on another page, since.
	slots []*slot
	dirty bool
}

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
	former := make([][]*slot, len(pages))
	for i := range pages {
		pg := ss.page(pages[i].number)
		former[i] = pg.slots
		changed = ss.refill(pg, &pages[i].GrantRecord, changed)
	}
	for i, slots := range former {
		for _, s := range slots {
			if s.applied != ss.applied && !s.released && s.page.number == pages[i].number {
				s.revoke()
				ss.place(s, s.page)
				changed = append(changed, s)
			}
		}
	}
	for _, s := range changed {
		s.reconcile()
	}
}

func (ss *slots) page(number int) *page {
	if ss.pages[number] == nil {
		ss.pages[number] = &page{number: number}
	}
	return ss.pages[number]
}

// refill gives a page the slots of its stored grants, and appends those whose grant has changed.
func (ss *slots) refill(pg *page, stored *records.GrantRecord, changed []*slot) []*slot {
	expected := pg.slots
	pg.seen, pg.slots = stored.Token, make([]*slot, 0, stored.Len())
	ss.touch(pg)
	for i := range stored.Grants {
		group := &stored.Grants[i]
		var shared *model.Grant // equals the group's
		for _, partition := range group.Partitions {
			s := ss.slotFor(model.PartitionID{Set: group.Set, Partition: partition}, &expected)
			if s.applied == ss.applied {
				continue // it is listed twice
			}
			ss.place(s, pg)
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

func (ss *slots) place(s *slot, pg *page) {
	if s.page != nil && s.page != pg {
		ss.touch(s.page)
	}
	s.applied, s.page, pg.slots = ss.applied, pg, append(pg.slots, s)
}

func (ss *slots) touch(pg *page) {
	if !pg.dirty {
		pg.dirty, ss.dirty = true, append(ss.dirty, pg)
		signal(ss.unreported)
	}
}

// takeReports visits the reports that have changed, or all of them. One whose page is gone has seen nothing.
// A report's holdings last only for the visit.
func (ss *slots) takeReports(all bool, visit func(model.Report)) {
	ss.mu.Lock()
	defer ss.unlock()
	for _, s := range ss.toReconcile {
		s.stirred = false
		s.reconcile()
	}
	ss.toReconcile = nil
	if all {
		for _, pg := range ss.pages {
			ss.touch(pg)
		}
	}
	for _, pg := range ss.dirty {
		pg.dirty, ss.holdings = false, ss.holdings[:0]
		for _, s := range pg.slots {
			if !s.released && s.page == pg {
				h := *s.reported
				h.Partition, h.Load = s.partition, s.load
				ss.holdings = append(ss.holdings, h)
			}
		}
		visit(model.Report{PageID: model.PageID{Worker: ss.worker, Number: pg.number}, Seen: pg.seen, Holdings: ss.holdings})
	}
	ss.dirty = ss.dirty[:0]
}
