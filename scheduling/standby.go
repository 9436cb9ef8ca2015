package scheduling

import (
	"maps"
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A standby begins its Takeover long before it leads, with what there is most of: sets, workers, and pages of grants, reports and routes.
// It holds each as it is stored, and drops it when it changes. Nothing is decided meanwhile, and what is dropped leaves no trace.
type standing struct {
	// held has the highest token of each page that is.
	held map[*page]model.Token
	// unsteady are the partitions that the first cycle has to step.
	unsteady map[*partition]bool
}

// HoldSet is PutSet for a standby.
func (t *Takeover) HoldSet(spec model.PartitionSet, incarnation model.Incarnation) {
	if s := t.planner.sets[spec.Name]; s != nil && s.incarnation != incarnation {
		t.DropSet(spec.Name)
	}
	t.planner.PutSet(spec, incarnation)
}

// DropSet undoes HoldSet. Only the accepted spec is to say what its replicas take, since the standby may have missed some.
func (t *Takeover) DropSet(name string) {
	p := t.planner
	if s := p.sets[name]; s != nil && s.spec != nil {
		p.RemoveSet(name)
		p.resize(s, func() { s.size, s.formerSize, s.incarnation = nil, nil, 0 })
	}
}

// HoldWorker is PutWorker for a standby, which must call that too before it resumes.
func (t *Takeover) HoldWorker(spec model.Worker, incarnation model.Incarnation) {
	if !t.planner.isLive(spec.Name, incarnation) {
		t.DropWorker(spec.Name)
	}
	t.planner.putWorker(spec, incarnation)
}

// DropWorker undoes HoldWorker, and drops the worker's pages.
func (t *Takeover) DropWorker(name string) {
	p := t.planner
	w := p.workers[name]
	if w == nil {
		return
	}
	for _, pg := range w.grants.Pages {
		t.drop(pg)
	}
	if w.arriving > 0 {
		p.callOffMoves(w)
	}
	p.live--
	p.noteDisk(w, nil)
	p.seeOff(w)
	p.forget(w)
}

// callOffMoves does what restore does with a move to a worker that has gone.
func (p *Planner) callOffMoves(to *worker) {
	for _, part := range p.inFlux(func(*set) bool { return true }) {
		for i := range part.copies {
			if c := &part.copies[i]; c.MovingTo == to.id {
				p.change(part, func() { c.MovingTo = balance.Nobody })
				p.dirtyPages.Add(p.pageOf(c))
			}
		}
	}
}

// HoldPage is Page for a standby. It does nothing unless the page's worker is held.
func (t *Takeover) HoldPage(stored model.Page) {
	if p := t.planner; p.isLive(stored.Worker, stored.Incarnation) {
		w := p.workers[stored.Worker]
		t.held[w.grants.Page(stored.Number)] = p.restore(w, stored)
	}
}

// HoldReport is Observe for a standby. One from another incarnation drops its page, since it does not undo the last.
func (t *Takeover) HoldReport(report model.Report) {
	if t.planner.isLive(report.Worker, report.Incarnation) {
		t.planner.Observe(report)
	} else {
		t.DropPage(report.PageID)
	}
}

// Holds reports whether a page is held.
func (t *Takeover) Holds(id model.PageID) bool {
	_, held := t.held[t.planner.findPage(id)]
	return held
}

// DropPage undoes HoldPage and HoldReport.
func (t *Takeover) DropPage(id model.PageID) {
	if pg := t.planner.findPage(id); pg != nil {
		t.drop(pg)
	}
}

func (t *Takeover) drop(pg *page) {
	p := t.planner
	for _, part := range pg.Clear() {
		p.change(part, func() { part.removeCopy(pg.Owner.id) })
	}
	delete(t.held, pg)
	p.dirtyPages.Remove(pg)
}

// HoldRoutes is Routes for a standby. It does nothing unless the page could be kept as it is, and reports whether it can.
func (t *Takeover) HoldRoutes(stored model.RoutePage) bool {
	held := t.Routes(stored) && !t.planner.sets[stored.Set].routes.Page(stored.Number).Changed()
	if !held {
		t.DropRoutes(stored.RoutePageID)
	}
	return held
}

// DropRoutes undoes HoldRoutes.
func (t *Takeover) DropRoutes(id model.RoutePageID) {
	p := t.planner
	s := p.sets[id.Set]
	if s == nil || s.routes.Find(id.Number) == nil {
		return
	}
	pg := s.routes.Page(id.Number)
	for _, part := range pg.Clear() {
		part.route = routeMark{}
		p.touch(part)
	}
	p.dirtyRoutes.Remove(pg)
}

// Prepare does as much of the first cycle's work as it can for what is held, and forgets what has been dropped.
func (t *Takeover) Prepare() {
	p := t.planner
	p.admitAll()
	p.reseatStale()
	for _, part := range p.dirty {
		part.hadState, part.load = false, 0 // only the reports that are held count
	}
	t.sift()
	p.dirtySets = slices.DeleteFunc(p.dirtySets, func(s *set) bool {
		s.hadState = false
		gone := s.spec == nil && len(s.byName) == 0
		if gone {
			delete(p.sets, s.name)
		}
		return gone
	})
	p.freeIDs = append(p.freeIDs, lists.Take(&p.goneIDs)...)
	// The first cycle looks at every worker anyway.
	for _, w := range lists.Take(&p.reshared) {
		w.reshared, w.unlisted = false, false
	}
	p.unlisted, p.origins = nil, nil
}

// sift gives the balancer the seats of the partitions that have changed, and notes which of those do not rest.
func (t *Takeover) sift() {
	p := t.planner
	for _, part := range lists.Take(&p.dirty) {
		p.restate(part)
		part.dirty = false
		for i := range part.copies {
			part.noteSighting(&part.copies[i]) // its spec may have come after its report
		}
		blank := len(part.copies) == 0 && part.route.page == nil
		if blank && part.index == notInSpec {
			p.dropIfEmpty(part)
		}
		// The first solve marks a blank one, whether or not it was ever anything else.
		if blank && (part.index == notInSpec || !p.hasPreferences(part)) || p.rests(part) {
			delete(t.unsteady, part)
		} else {
			t.unsteady[part] = true
		}
	}
}

// endStanding leaves the planner as if it had been given everything at once.
func (t *Takeover) endStanding() {
	p := t.planner
	for _, token := range t.held {
		p.RaiseToken(token)
	}
	for _, w := range p.workers {
		w.booked, p.unoffered[w] = p.reservations.Booked(w.Name, p.now), true
		p.touchOnDisk(w, func(*partition) bool { return true })
	}
	p.unseated = slices.Clone(p.dirty)
	t.sift()
	for _, s := range p.sets {
		s.hadState = s.hadState || slices.ContainsFunc(s.partitions, func(part *partition) bool { return part != nil && part.hadState })
		if s.target != nil && !s.stale {
			p.adjust(s)
		}
		if s.spec != nil && s.spec.Grace > 0 {
			for _, part := range s.partitions {
				p.recordHolders(part)
			}
		}
	}
	for _, part := range slices.SortedFunc(maps.Keys(t.unsteady), byIndex) {
		p.touch(part)
	}
	p.unseated = append(p.unseated, p.dirty...)
}

func (part *partition) removeCopy(w balance.Worker) {
	part.copies = slices.DeleteFunc(part.copies, func(c handoff.Copy) bool { return c.Worker == w })
}
