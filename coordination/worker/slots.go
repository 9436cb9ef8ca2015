package worker

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/model"
)

// slots is all that one incarnation of a worker runs, and the pages that it was granted on.
type slots struct {
	worker  string
	handler Handler
	base    context.Context //nolint:containedctx // handlers inherit its values, and outlive its end
	lease   *lease.Lease
	log     hclog.Logger
	// ackTimeout is how long a handler has to acknowledge a change of role.
	ackTimeout time.Duration
	// unreported signals that there are reports to write, and emptied that no slot may be left.
	unreported, emptied chan struct{}

	mu          sync.Mutex
	byID        map[model.PartitionID]*slot
	pages       map[int]*page
	dirty       map[*page]bool
	toReconcile []*slot
	applied     int // counts calls of apply
	leaving     bool
	closing     error // why every handler has to stop
}

type page struct {
	number int
	seen   model.Token // 0 once the page has been deleted
	slots  map[*slot]bool
}

func newSlots(ctx context.Context, config Config, handler Handler, l *lease.Lease) *slots {
	return &slots{
		worker: config.Name, handler: handler, base: context.WithoutCancel(ctx), lease: l, log: config.Logger, ackTimeout: config.StopTimeout,
		unreported: make(chan struct{}, 1), emptied: make(chan struct{}, 1),
		byID: map[model.PartitionID]*slot{}, pages: map[int]*page{}, dirty: map[*page]bool{},
	}
}

func signal(event chan struct{}) {
	select {
	case event <- struct{}{}:
	default:
	}
}

// apply takes in the pages of one revision, whole. A deleted page has no token and no grants.
func (ss *slots) apply(pages []model.Page) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	ss.applied++
	var changed []*slot
	for _, stored := range pages {
		pg := ss.pages[stored.Number]
		if pg == nil {
			pg = &page{number: stored.Number, slots: make(map[*slot]bool, len(stored.Grants))}
			ss.pages[pg.number] = pg
		}
		pg.seen = stored.Token
		ss.touch(pg)
		for _, g := range stored.Grants {
			s := ss.slotOn(pg, g.ID())
			if s.applied = ss.applied; s.grant != g {
				s.grant, changed = g, append(changed, s)
			}
		}
	}
	for _, stored := range pages {
		for s := range ss.pages[stored.Number].slots {
			if s.applied != ss.applied {
				s.revoke()
				changed = append(changed, s)
			}
		}
	}
	for _, s := range changed {
		s.reconcile()
	}
}

func (ss *slots) slotOn(pg *page, id model.PartitionID) *slot {
	s := ss.byID[id]
	switch {
	case s == nil:
		s = &slot{slots: ss}
		ss.byID[id] = s
	case s.page == pg:
		return s
	default:
		delete(s.page.slots, s)
	}
	s.page, pg.slots[s] = pg, true
	return s
}

func (ss *slots) release(s *slot) {
	s.released = true
	delete(ss.byID, s.grant.ID())
	delete(s.page.slots, s)
	ss.touch(s.page)
	if len(ss.byID) == 0 {
		signal(ss.emptied)
	}
}

func (ss *slots) touch(pg *page) {
	ss.dirty[pg] = true
	signal(ss.unreported)
}

// changeAll runs an update under the lock, and then lets every slot act on it.
func (ss *slots) changeAll(update func()) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	update()
	for _, s := range ss.byID {
		s.reconcile()
	}
}

func (ss *slots) len() int {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	return len(ss.byID)
}

// example names one of the slots that are left.
func (ss *slots) example() (id model.PartitionID) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	for id = range ss.byID {
		break
	}
	return id
}

// takeReports returns the reports that have changed, or all of them. One whose page is gone has seen nothing.
func (ss *slots) takeReports(all bool) []model.Report {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	for _, s := range ss.toReconcile {
		s.stirred = false
		s.reconcile()
	}
	ss.toReconcile = nil
	if all {
		for _, pg := range ss.pages {
			ss.dirty[pg] = true
		}
	}
	reports := make([]model.Report, 0, len(ss.dirty))
	for pg := range ss.dirty {
		report := model.Report{PageID: model.PageID{Worker: ss.worker, Number: pg.number}, Seen: pg.seen}
		report.Holdings = make([]model.Holding, 0, len(pg.slots))
		for s := range pg.slots {
			report.Holdings = append(report.Holdings, s.reported)
		}
		reports = append(reports, report)
	}
	clear(ss.dirty)
	return reports
}
