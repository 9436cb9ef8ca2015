package jobs

import (
	"time"

	"github.com/coordinator/coordinator/scheduling/internal/preempt"
)

// takeBack stops the fewest borrowers that make room for the gang, and reports whether it could.
func (b *Book) takeBack(c *claim, borrowers []*task) bool {
	j, f := c.job, newField(borrowers)
	award, branches := preempt.Award{Job: j.placed}, b.cluster.Queues.Divide()
	r := preempt.Request{
		Job: j.placed, Most: j.placed.Waiting(), Gang: true,
		Spares: func(v *preempt.Victim) bool { return j.placed.Share().Lent(v.Share(), v.Losses()) },
	}
	mayStart := j.placed.Share().MayStart()
	b.asIfStopped(func() {
		if !mayStart {
			r.Must = f.placeHolder(j, r.Spares)
		}
		if mayStart || r.Must != nil {
			award.Victims, _ = f.Clear(r)
		}
		f.Close()
	})
	b.laterPace.spend(b.now, time.Duration(f.Work+branches)*laterPausePerTask)
	if j.placed.Promised() == 0 {
		return false
	}
	b.award(f, award, "its room was on loan from that gang")
	b.endClaim(j)
	return true
}

// placeHolder finds the youngest job that has only borrowers, and that has the place among running jobs which a gang needs.
func (f field) placeHolder(gang *job, spares func(*preempt.Victim) bool) []*preempt.Victim {
	victims, tasks := map[*job][]*preempt.Victim{}, map[*job]int{}
	for i, v := range f.Victims() {
		if j := f.tasks[i][0].group.job; spares(v) && gang.placed.Share().HeldBy(v.Share()) {
			if victims[j], tasks[j] = append(victims[j], v), tasks[j]+len(v.Tasks); tasks[j] == j.held {
				return victims[j]
			}
		}
	}
	return nil
}
