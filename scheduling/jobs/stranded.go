package jobs

import (
	"fmt"
	"time"

	"github.com/coordinator/coordinator/model"
)

// strand keeps a restored job's tasks from starting while the old cluster's workers may still have them, within their grace.
func (b *Book) strand(j *job, grace model.Duration) {
	if grace > 0 {
		j.stranded, b.stranded = grace, append(b.stranded, j)
	}
}

// awaitStranded times that. Clocks differ, so a new leader begins the wait again.
func (b *Book) awaitStranded(j *job) {
	if b.planning {
		j.stranded = 0
		return
	}
	b.timers.set(b.now.Add(time.Duration(j.stranded)), func() {
		if j.stranded = 0; b.jobs[j.id] == j {
			b.touch(j)
		}
	})
}

func (j *job) whyStranded() string {
	return fmt.Sprintf("it was restored from a backup, and the old cluster's workers are given its grace of %v to stop its tasks", j.stranded)
}
