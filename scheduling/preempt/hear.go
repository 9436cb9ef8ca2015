package preempt

import (
	"github.com/coordinator/coordinator/fairshare"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

// An Award is room that a job has been promised.
type Award struct {
	Job     *place.Job
	Victims []*Victim
}

// helpings is into how many parts what an appeal is good for is cut, while several jobs take turns at it.
const helpings = 16

// Hear makes room for an appeal's jobs in their order, until it is met or the field's Work has reached a budget.
func (f *Field) Hear(cluster *place.Cluster, appeal *fairshare.Appeal, budget int) (awards []Award) {
	awards = f.hear(cluster, appeal, budget, false)
	if appeal.Ground == fairshare.BelowMin {
		awards = append(awards, f.hear(cluster, appeal, budget, true)...)
	}
	return awards
}

func (f *Field) hear(cluster *place.Cluster, appeal *fairshare.Appeal, budget int, needBe bool) (awards []Award) {
	defer appeal.Close()
	failed, from := map[place.Likeness]bool{}, 0
	for share, rivalled := appeal.Next(); share != nil && f.Work < budget; share, rivalled = appeal.Next() {
		j, gang := cluster.JobOf(share), share.Terms().Spec.Gang
		likeness, isAlike := j.Likeness()
		if f.Work++; !j.MayPreempt() || isAlike && failed[likeness] {
			appeal.Pass(share)
			continue
		}
		r := Request{Job: j, Most: j.Waiting(), Gang: gang, Ceiling: ceiling(appeal, gang)}
		r.Spares = func(v *Victim) bool { return appeal.Spares(share, v.Share(), v.Losses(), needBe) }
		// As an appeal goes on, it is spared fewer.
		for from < len(f.victims) && (f.victims[from].lifted || !r.Spares(f.victims[from])) {
			from, f.Work = from+1, f.Work+1
		}
		if r.from = from; rivalled && !gang {
			r.Most = max(1, r.Ceiling(appeal.Pool(), j.NextSize(), r.Most)/helpings)
		}
		if victims, promised := f.Clear(r); promised > 0 {
			awards = append(awards, Award{j, victims})
		} else {
			failed[likeness] = isAlike
			appeal.Pass(share)
		}
	}
	return awards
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
