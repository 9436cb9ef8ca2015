package preempt

import (
	"slices"

	"github.com/coordinator/coordinator/fairshare"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

// An Award is room that a job has been promised.
type Award struct {
	Job     *place.Job
	Victims []*Victim
}

// A Court is what every hearing of one review has in common.
type Court struct {
	Cluster   *place.Cluster
	MayAppeal func(*place.Job, fairshare.Ground) bool
	// Budget is what is left of the Work that may go into making room, and Fruitful what has made some.
	Budget, Fruitful int
	// Failed has the jobs that no room was found for. It is to be kept for as long as reviews run out of budget, so that each gets further.
	Failed map[Case]bool
}

// A Case is one job's in one hearing, or else the whole hearing.
type Case struct {
	job    *place.Job
	appeal fairshare.Matter
	needBe bool
}

// mostAtOnce keeps one job from going far beyond the budget.
const mostAtOnce = 2048

// workPerJob is what its turn costs, as tasks looked at.
const workPerJob = 30

// helpings is into how many parts what an appeal is good for is cut, while several jobs take turns at it.
const helpings = 16

// Hear makes room for an appeal's jobs in their order, until it is met or the court's budget is spent.
func (f *Field) Hear(court *Court, appeal *fairshare.Appeal) (awards []*Award) {
	awards = f.hear(court, appeal, false)
	if appeal.Ground == fairshare.BelowMin {
		awards = append(awards, f.hear(court, appeal, true)...)
	}
	return awards
}

// A hearing is one pass over an appeal's jobs.
type hearing struct {
	*Field
	court   *Court
	appeal  *fairshare.Appeal
	needBe  bool
	among   []*Victim
	markets map[place.Likeness]*market
	failed  map[place.Likeness]bool
}

func (f *Field) hear(court *Court, appeal *fairshare.Appeal, needBe bool) (awards []*Award) {
	whole := Case{appeal: appeal.Matter(), needBe: needBe}
	if court.Failed[whole] || court.Budget <= 0 || len(f.within(appeal.Reach(needBe))) == 0 {
		return nil
	}
	defer appeal.Close()
	h := hearing{f, court, appeal, needBe, f.within(appeal.Reach(needBe)), map[place.Likeness]*market{}, map[place.Likeness]bool{}}
	for share, rivalled := appeal.Next(); share != nil; share, rivalled = appeal.Next() {
		c, before := Case{court.Cluster.JobOf(share), appeal.Matter(), needBe}, f.Work
		if court.Budget <= 0 {
			return awards
		} else if f.Work += workPerJob; court.Failed[c] {
			appeal.Pass(share)
			continue
		}
		if award := h.try(c.job, rivalled); award != nil {
			awards, court.Fruitful = append(awards, award), court.Fruitful+f.Work-before
		} else {
			court.Failed[c] = true
			appeal.Pass(share)
		}
		court.Budget -= f.Work - before
	}
	court.Failed[whole] = appeal.Wake.IsZero()
	return awards
}

func (h *hearing) try(j *place.Job, rivalled bool) *Award {
	share, appeal := j.Share(), h.appeal
	likeness, isAlike := j.Likeness()
	if isAlike && h.failed[likeness] || !j.MayPreempt() || !h.court.MayAppeal(j, appeal.Ground) {
		return nil
	}
	gang := share.Terms().Spec.Gang
	r := Request{Job: j, Most: j.Waiting(), Gang: gang, Ceiling: ceiling(appeal, gang), among: h.among, markets: h.markets}
	r.Spares = func(v *Victim) bool { return appeal.Spares(share, v.Share(), v.Losses(), true) }
	if appeal.Ground == fairshare.BelowMin && !h.needBe {
		r.favours = func(v *Victim) bool { return appeal.Spares(share, v.Share(), v.Losses(), false) }
	}
	if rivalled && !gang {
		r.Most = max(1, r.Ceiling(appeal.Pool(), j.NextSize(), r.Most)/helpings)
	}
	if !gang {
		r.Most = min(r.Most, mostAtOnce)
	}
	victims, promised := h.Clear(r)
	if h.failed[likeness] = promised == 0; promised == 0 {
		return nil
	}
	return &Award{j, victims}
}

// within lists the victims that an appeal might be spared. Many appeals have one reach, and most victims are in none.
func (f *Field) within(reach fairshare.Reach) []*Victim {
	victims, known := f.reaches[reach]
	switch {
	case known:
	case reach.IsOneQueue():
		if !f.byQueue {
			for _, v := range f.victims {
				f.reaches[v.Share().OwnQueue()] = append(f.reaches[v.Share().OwnQueue()], v)
			}
			f.byQueue, f.Work = true, f.Work+len(f.victims)
		}
		return f.reaches[reach]
	default:
		victims = slices.DeleteFunc(slices.Clone(f.victims), func(v *Victim) bool { return !reach.Covers(v.Share(), v.Losses()) })
		f.reaches[reach], f.Work = victims, f.Work+len(f.victims)
	}
	return victims
}

// ceiling lets the rest of a gang go wherever there is room.
func ceiling(appeal *fairshare.Appeal, gang bool) place.Ceiling {
	return func(pool string, size model.Size, most int) int {
		switch {
		case pool == appeal.Pool():
			return appeal.Allows(size, most, gang)
		case gang:
			return most
		}
		return 0
	}
}
