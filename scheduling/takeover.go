package scheduling

import (
	"maps"
	"reflect"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
	"github.com/coordinator/coordinator/scheduling/jobs"
)

// A Takeover gives a planner the results of an earlier leader, once specs and live workers have been put.
// But for those of a standby, its methods are called in the order of their records, and reports are observed before Resume.
type Takeover struct {
	// Jobs takes the results that are of jobs. Resume resumes it too.
	Jobs *jobs.Takeover

	planner  *Planner
	accepted map[string]model.Partitions
	known    map[string]model.KnownWorker
	// earlier are the pages of incarnations that have gone.
	earlier []model.Page
	damaged []model.PartitionID
	standing
}

// TakeOver begins a Takeover.
func (p *Planner) TakeOver() *Takeover {
	return &Takeover{
		Jobs: p.jobs.TakeOver(), planner: p, accepted: map[string]model.Partitions{}, known: map[string]model.KnownWorker{},
		standing: standing{held: map[*page]model.Token{}, unsteady: map[*partition]bool{}},
	}
}

// Damaged says that a partition's own spec cannot be read. It goes on as its grants have it.
func (t *Takeover) Damaged(id model.PartitionID) { t.damaged = append(t.damaged, id) }

func (t *Takeover) infer(id model.PartitionID) {
	spec := model.Partition{Name: id.Partition}
	if part := t.planner.find(id); part != nil {
		for _, c := range part.copies {
			spec.Replicas, spec.Params = max(spec.Replicas, int(c.Replica)+1), c.Params
		}
	}
	t.planner.PutPartition(id.Set, spec)
}

// Accepted takes in the last spec that the earlier leader acted on. If the set has been deleted since,
// its replicas may still be stopping, and so taking up room.
func (t *Takeover) Accepted(spec model.PartitionSet, incarnation model.Incarnation) {
	s := t.planner.set(spec.Name)
	if t.accepted[spec.Name] = spec.Partitions; s.incarnation != incarnation {
		t.planner.resize(s, func() { s.rememberSize(spec.Resources) })
	} else if reflect.DeepEqual(s.spec, &spec) {
		s.motive = motive{restedAt: s.restedAt} // the spec is not news
	}
	t.planner.touchSet(s)
}

// Worker takes in the record of one.
func (t *Takeover) Worker(known model.KnownWorker) { t.known[known.Name] = known }

// Page takes in one page of grants. It reports false if its worker has gone: the page is then to be deleted,
// unless the first cycle writes it again.
func (t *Takeover) Page(stored model.Page) bool {
	p := t.planner
	p.RaiseToken(stored.Token)
	if !p.isLive(stored.Worker, stored.Incarnation) {
		t.earlier = append(t.earlier, stored)
		return false
	}
	p.RaiseToken(p.restore(p.workers[stored.Worker], stored))
	return true
}

// restore returns the highest of the page's tokens.
func (p *Planner) restore(w *worker, stored model.Page) (highest model.Token) {
	pg, highest := w.grants.Page(stored.Number), stored.Token
	pg.Items = slices.Grow(pg.Items, len(stored.Grants))
	var s *set
	for i := range stored.Grants {
		g := &stored.Grants[i]
		highest = max(highest, g.Token)
		if s == nil || s.name != g.Set {
			s = p.set(g.Set)
		}
		part := s.partition(g.Partition)
		if handoff.On(part.copies, w.id) != nil {
			continue
		}
		c := handoff.Copy{Worker: w.id, Page: pg.Number, Voluntary: g.Voluntary, Origin: p.share(g.Origin), Sighting: handoff.Sighting{Unknown: true}, Grant: handoff.Grant{
			Set: g.SetIncarnation, Token: g.Token, Withdrawn: g.Withdrawn, Replica: int32(g.Replica), Params: g.Params, MovingTo: balance.Nobody,
			Primary: g.Role == model.Primary, Demoted: g.Demoted, Deleted: g.Deleted, Parked: g.Parked, KeepServing: g.KeepServing,
		}}
		if successor := p.workers[g.MovingTo]; successor != nil {
			c.MovingTo = successor.id
		} else if g.MovingTo != "" {
			p.dirtyPages.Add(pg)
		}
		if part.copies == nil && part.index != notInSpec {
			part.copies = s.roomFor(min(part.replicas(), p.live+1))
		}
		if stored.Incarnation != w.incarnation {
			if s.spec == nil || !c.Active() && !c.Parked {
				p.touch(part)
				continue
			}
			c.Park()
		}
		// Copies are in the order of their workers' names, whichever page came first.
		at := len(part.copies)
		for at > 0 && p.byID[part.copies[at-1].Worker].Name > w.Name {
			at--
		}
		p.change(part, func() { part.copies = slices.Insert(part.copies, at, c) })
		pg.Add(part, part.grantBytes())
	}
	return highest
}

// Routes takes in one page of routes, so that its partitions stay on it. It reports false if its set has gone: the page is then to be deleted.
func (t *Takeover) Routes(stored model.RoutePage) bool {
	p := t.planner
	s := p.sets[stored.Set]
	if s == nil {
		return false
	}
	pg := s.routes.Page(stored.Number)
	for i := range stored.Routes {
		if part := s.find(stored.Routes[i].Partition); part != nil && part.route.page == nil {
			part.route = routeMark{pg, fingerprintOf(&stored.Routes[i])}
			pg.Add(part, 1)
			p.touch(part)
		}
	}
	if len(pg.Items) < max(len(stored.Routes), 1) {
		p.dirtyRoutes.Add(pg)
	}
	return true
}

// Status takes in a set's. Which of its partitions have had state is not stored, so all that the earlier leader knew of are taken to.
func (t *Takeover) Status(name string, status model.SetStatus) {
	s := t.planner.sets[name]
	if s == nil || s.spec == nil {
		return
	}
	s.shuns, t.planner.altered = status.Shunned, t.planner.altered || status.Ready != int(s.tally.ready)
	had := status.HadState == s.incarnation && s.spec.RequireState
	if s.hadState = s.hadState || had; !had { // reports may have shown it already
		return
	}
	accepted, known := t.accepted[name]
	if !known {
		accepted = s.spec.Partitions
	}
	names := slices.Collect(maps.Keys(t.planner.added[name]))
	for i := range accepted.Len() {
		names = append(names, accepted.At(i).Name)
	}
	for _, name := range names {
		if part := s.find(name); part != nil {
			part.hadState = true
		}
	}
}

// Resume ends the takeover. The cluster's workers are not a burst of joins,
// and those whose reports are missing are asked for them.
func (t *Takeover) Resume(recovering bool) {
	p := t.planner
	p.recovering, p.mustRoute = recovering, true // or pages that replace damaged ones would be deleted as stale
	t.Jobs.Resume()
	for _, id := range t.damaged {
		t.infer(id)
	}
	var (
		gone   []*worker
		losses prompt
	)
	for _, stored := range t.earlier {
		w := t.recall(stored)
		if w == nil || w.incarnation != stored.Incarnation {
			p.vacatePage(stored, w != nil)
		}
		if w == nil {
			losses = losses.and(prompt{model.CauseWorkerLost, stored.Worker})
		}
		if w != nil {
			if w.incarnation == stored.Incarnation && !slices.Contains(gone, w) {
				gone = append(gone, w)
			}
			p.RaiseToken(p.restore(w, stored))
			p.dirtyPages.Add(w.grants.Page(stored.Number))
		}
	}
	p.admitAll()
	for _, w := range gone {
		p.live--
		w.goneAt = t.known[w.Name].Gone
		p.vanish(w)
	}
	p.joins.arrived, p.fleetPrompt = false, losses
	t.endStanding()
	for _, part := range p.dirty {
		for _, c := range part.copies {
			if c.Unknown {
				p.dirtyPages.Add(p.pageOf(&c))
			}
		}
	}
}

// recall finds the worker that an earlier incarnation's page matters to. If that is the incarnation itself,
// it is made live again, so that it can go as it did the first time.
func (t *Takeover) recall(stored model.Page) *worker {
	p, name := t.planner, stored.Worker
	w := p.workers[name]
	known, isKnown := t.known[name]
	switch {
	// A successor that has been granted anything came after the quarantine.
	case p.isEvicted(name, stored.Incarnation) && (w == nil || w.incarnation != stored.Incarnation && w.isEmpty()):
		delete(t.known, name) // its timer starts again
		var successor *model.KnownWorker
		if w != nil {
			successor = &model.KnownWorker{Worker: w.registered, Incarnation: w.incarnation}
		}
		p.putWorker(model.Worker{Name: name}, stored.Incarnation)
		p.workers[name].successor = successor
	case w != nil:
	case isKnown && known.Incarnation == stored.Incarnation:
		p.putWorker(known.Worker, known.Incarnation)
	default:
		p.lose(name)
	}
	return p.workers[name]
}
