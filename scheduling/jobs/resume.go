package jobs

import (
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
)

// resume holds again the room that an earlier leader was holding, before any job has its turn.
func (b *Book) resume() {
	jobs := slices.DeleteFunc(lists.Take(&b.resuming), func(j *job) bool { return j.placed == nil })
	if len(jobs) == 0 {
		return
	}
	slices.SortFunc(jobs, older)
	b.asIfStopped(func() {
		for _, j := range jobs {
			b.resumePromise(j)
		}
	})
	for _, j := range jobs {
		b.resumeClaim(j)
	}
}

func (b *Book) resumePromise(j *job) {
	if share := j.placed.Share(); j.status.Promised == 0 || j.placed.Waiting() == 0 || !share.MayStart() {
		return
	}
	trial := j.placed.Try(nil)
	if trial.Fill(j.status.Promised); trial.Tasks() == 0 || j.spec.Gang && j.placed.Waiting() > 0 {
		trial.Abandon()
		return
	}
	trial.Promise()
	b.promised(j, nil)
}

func (b *Book) resumeClaim(j *job) {
	stored := j.status.Claim
	if stored == nil || j.placed.Waiting() == 0 || b.claimOn(stored.Pool) != nil {
		b.endClaim(j)
		return
	}
	b.stake(j, j.placed.Claim(stored.Pool))
	j.claim.promised = stored.Until
}
