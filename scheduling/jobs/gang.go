package jobs

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// breach notes that a gang has lost a task. It reports whether the task's room is kept, as it is on a worker
// that could run it again, or other jobs would take that during the back-off and leave the gang to be released.
func (b *Book) breach(t *task) (kept bool) {
	g, j, h := t.group, t.group.job, t.page.Owner
	if j.spec == nil || !j.spec.Gang || t.Index >= g.size {
		return false
	}
	if !j.status.Repairing {
		j.setRepairing(true)
		j.breach = fmt.Sprintf("%s on worker %s", g.nameTask(t.Index), h.spec.Name)
	}
	if kept = t.Withdrawn == 0 && !h.gone; kept {
		g.kept, h.keepers = append(g.kept, t), append(h.keepers, j)
	}
	return kept
}

// setRepairing also moves the gang in the line, where those that hold a part go first.
func (j *job) setRepairing(repairing bool) {
	j.status.Repairing, j.status.Torn = repairing, repairing && j.status.Torn
	j.rank()
}

// reviewGang reports whether a gang's idle tasks may be placed, which is when no others are about to join them.
func (b *Book) reviewGang(j *job) (open bool) {
	gang, coming, missing := j.status.Outcome == "" && j.spec.Gang, 0, 0
	for _, g := range j.groups {
		coming, missing = coming+g.tally.stopping+g.tally.resting, missing+g.missing()
	}
	if !gang || coming+missing == 0 || j.held == 0 {
		j.setRepairing(false)
	}
	open = !gang || coming == 0
	for _, g := range j.groups {
		for i, t := range slices.Backward(g.kept) {
			if w := t.page.Owner.spec; open || w.Leaving || w.Draining {
				b.giveUpKept(g, i)
			}
		}
	}
	return open
}

func (b *Book) giveUpKept(g *group, i int) {
	t := g.kept[i]
	h := t.page.Owner
	at := slices.Index(h.keepers, g.job)
	g.kept, h.keepers = slices.Delete(g.kept, i, i+1), slices.Delete(h.keepers, at, at+1)
	b.unseat(t)
}

// missing counts the tasks that a gang's group needs in order to be whole again. It leaves out those that it has yet to grow by.
func (g *group) missing() int {
	switch {
	case g.awaits != nil:
		return 0
	case g.job.status.Torn:
		return g.idle()
	}
	return len(g.again)
}

// releaseIfBroken stops what is left of a gang that has lost tasks, if there is no place for them.
func (b *Book) releaseIfBroken(j *job) {
	if !j.status.Repairing || j.wanted == 0 || j.held == 0 || j.placed.Searching() {
		return
	}
	if cause, _ := j.placed.Verdict(); cause != "" {
		j.releasedFor = cmp.Or(j.breach, "a task")
		b.withdrawAll(j, model.StopReleased)
		b.demand(j)
	}
}
