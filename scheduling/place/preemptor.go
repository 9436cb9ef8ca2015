package place

import (
	"github.com/coordinator/coordinator/fairshare"
	"github.com/coordinator/coordinator/model"
)

// JobOf finds the job that has a Share.
func (c *Cluster) JobOf(share *fairshare.Job) *Job { return c.byShare[share] }

// HasPromises reports whether any job has been promised seats, or has earmarks.
func (c *Cluster) HasPromises() bool { return len(c.promising)+c.earmarked > 0 }

// MayPreempt reports whether a job that is in line is known to lack room which others might give up.
func (j *Job) MayPreempt() bool {
	j.assess()
	return j.wanted > 0 && j.verdict.cause != model.Unknown && !j.Searching() && (!j.spec.Gang || j.patience().IsZero() || j.lot.closed) &&
		j.lot.couldEverFit(j.cluster)
}

// IsPlain reports whether each worker can be judged alone for a job that waits: by one group, under no rule and no max.
func (j *Job) IsPlain() bool {
	j.prepare()
	return len(j.queue) == 1 && j.queue[0].isPlain()
}

func (g *Group) isPlain() bool {
	return len(g.wide)+len(g.narrow)+len(g.spec.Locality)+len(g.demand.Bar) == 0 && !g.isCapped()
}

// NextSize is that of the tasks that a job which is in line would be given first.
func (j *Job) NextSize() model.Size { return *j.queue[0].size }

// A Likeness is the same for jobs that would fit in just the same room.
type Likeness struct {
	shape *shape
	tasks int
	queue string
	job   *Job
	group *Group
}

// Likeness reports false for a job that is in line, and may fit where no other would.
func (j *Job) Likeness() (Likeness, bool) {
	if j.prepare(); j.wanted == 0 || j.held > 0 || !j.IsPlain() {
		return Likeness{}, false
	}
	return Likeness{shape: j.queue[0].shape, tasks: j.fewest(), queue: j.share.Queue().Name}, true
}

// Likeness is the same for the waiting groups of a trial, or of alike jobs, that any one worker would treat alike.
func (g *Group) Likeness() Likeness {
	switch j := g.job; {
	case !g.isPlain():
		return Likeness{group: g}
	case len(j.spec.Groups) > 1 || j.held > 0:
		return Likeness{shape: g.shape, job: j}
	default:
		return Likeness{shape: g.shape, queue: j.share.Queue().Name}
	}
}
