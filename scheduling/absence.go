package scheduling

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// A worker whose lease has gone is kept for as long as some set's grace holds places for it,
// or, if it was evicted, for as long as it might not know.
type absence struct {
	gone    bool
	goneAt  time.Time      // zero until the next cycle
	awayFor model.Duration // the longest grace that has run out

	quarantined bool
	successor   *model.KnownWorker // has registered under its name during the quarantine
}

type absences struct {
	absent     map[*worker]bool
	graces     map[model.Duration]int // counts the sets that have each
	dirtyKnown map[string]bool
}

func newAbsences() absences {
	return absences{absent: map[*worker]bool{}, graces: map[model.Duration]int{}, dirtyKnown: map[string]bool{}}
}

// away reports whether a worker can take nothing new, and is expected back.
func (w *worker) away() bool { return w.gone && !w.quarantined || w.Leaving && w.Restarting }

// RemoveWorker says that a worker's lease has gone. It reports whether there was such a live worker.
func (p *Planner) RemoveWorker(name string) bool {
	p.jobs.RemoveWorker(name)
	return p.removeWorker(name)
}

func (p *Planner) removeWorker(name string) bool {
	w := p.workers[name]
	if w == nil || w.gone {
		if w != nil {
			w.successor = nil
		}
		return false
	}
	p.live--
	p.vanish(w)
	return true
}

func (p *Planner) vanish(w *worker) {
	w.gone, w.quarantined, p.absent[w] = true, p.isEvicted(w.Name, w.incarnation), true
	p.reshare(w)
	p.noteDisk(w, nil)
	p.liftShuns(w)
	p.seeOff(w)
	if w.quarantined {
		for part := range w.partitions() {
			p.change(part, func() { handoff.On(part.copies, w.id).Sighting = handoff.Sighting{} })
		}
	} else if p.release(w, func(part *partition) bool { return p.waitsFor(part, w) }) {
		p.lose(w.Name)
	}
	if w.isEmpty() {
		p.forget(w)
	} else {
		p.refresh(w)
	}
}

func (w *worker) isEmpty() bool {
	return !slices.ContainsFunc(w.grants.Pages, func(pg *page) bool { return len(pg.Items) > 0 })
}

// waitsFor reports whether a partition would keep a place for a worker that has gone.
func (p *Planner) waitsFor(part *partition, w *worker) bool {
	c, s := handoff.On(part.copies, w.id), part.set
	return part.index != notInSpec && s.spec.Grace > 0 && c.Set == s.incarnation && (c.Active() || c.Parked) &&
		!w.Draining && (w.Restarting || !w.Leaving)
}

// release takes away all of a worker's copies, but parks those that are to be kept.
// It reports whether any that was meant to run is lost.
func (p *Planner) release(w *worker, keep func(*partition) bool) (lost bool) {
	for _, pg := range w.grants.Pages {
		if len(pg.Items) > 0 {
			p.dirtyPages.Add(pg)
		}
		for _, part := range pg.Clear() {
			c := handoff.On(part.copies, w.id)
			if c.MovingTo != balance.Nobody {
				p.free(p.byID[c.MovingTo])
			}
			led := c.Primary
			kept := keep(part)
			p.vacateCopy(part, c, kept)
			lost = lost || !kept && c.Active()
			p.change(part, func() {
				if c.Park(); !kept {
					part.removeCopy(w.id)
				}
			})
			if led {
				p.bereft = append(p.bereft, part)
			}
			if led && handoff.AnyServing(part.copies) {
				p.orphans = append(p.orphans, part)
			}
			if kept {
				pg.Add(part, part.grantBytes())
			}
		}
	}
	return lost
}

// welcomeBack gives a new incarnation the places that were kept for the last. The next cycle grants them.
func (p *Planner) welcomeBack(w *worker, incarnation model.Incarnation) {
	p.live++
	delete(p.absent, w)
	w.absence, w.incarnation = absence{}, incarnation
	w.Worker = model.Worker{} // so that refresh sees a change, whatever it has registered
	for _, pg := range w.grants.Pages {
		p.dirtyPages.Add(pg)
	}
}

// reviewAbsences stops waiting for workers whose time has run out, and returns when the next one's does.
func (p *Planner) reviewAbsences() (wake time.Time) {
	for _, w := range slices.SortedFunc(maps.Keys(p.absent), byName) {
		if w.goneAt.IsZero() {
			w.goneAt = p.now
			p.remember(w)
			p.tellAwaited(w)
		}
		if !w.quarantined {
			wake = moment.Earliest(wake, p.reviewGrace(w))
		} else if end := p.quarantineEnd(w); p.now.Before(end) {
			wake = moment.Earliest(wake, end)
		} else {
			p.decideOfWorker(w, model.ActionGivenUp, "it was evicted, and its TTL has passed")
			p.forget(w)
		}
	}
	return wake
}

func byName(x, y *worker) int { return cmp.Compare(x.Name, y.Name) }

func (p *Planner) quarantineEnd(w *worker) time.Time {
	return w.goneAt.Add(time.Duration(p.evictions[w.Name].TTL))
}

func (p *Planner) reviewGrace(w *worker) (wake time.Time) {
	lapsed := w.awayFor
	for grace := range p.graces {
		if end := w.goneAt.Add(time.Duration(grace)); p.now.Before(end) {
			wake = moment.Earliest(wake, end)
		} else {
			lapsed = max(lapsed, grace)
		}
	}
	if lapsed > w.awayFor {
		p.tellGivenUp(w, lapsed)
		w.awayFor = lapsed
		p.lose(w.Name)
		p.refresh(w)
	}
	return wake
}

func (p *Planner) forgetEmptyAbsentees() {
	for _, w := range slices.SortedFunc(maps.Keys(p.absent), byName) {
		if w.isEmpty() {
			p.forget(w)
		}
	}
}

// recordHolders begins a record of each worker for which a partition would keep a place.
func (p *Planner) recordHolders(part *partition) {
	if part == nil || part.index == notInSpec || part.set.spec.Grace == 0 {
		return
	}
	for i := range part.copies {
		if w := p.byID[part.copies[i].Worker]; !w.known {
			w.known = true
			p.remember(w)
		}
	}
}

// remember has a worker's record written again, if it has one.
func (p *Planner) remember(w *worker) {
	if w.known {
		p.dirtyKnown[w.Name] = true
	}
}

func (p *Planner) flushKnown() map[string]*model.KnownWorker {
	known := make(map[string]*model.KnownWorker, len(p.dirtyKnown))
	for name := range p.dirtyKnown {
		known[name] = nil
		if w := p.workers[name]; w != nil && w.known {
			known[name] = &model.KnownWorker{Worker: w.registered, Incarnation: w.incarnation, Gone: w.goneAt.UTC()}
			known[name].OnDisk = nil
		}
	}
	clear(p.dirtyKnown)
	return known
}
