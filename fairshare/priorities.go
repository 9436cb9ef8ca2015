package fairshare

import (
	"cmp"
	"slices"
)

// priorities counts the jobs that run at each, the lowest first.
type priorities []headcount

type headcount struct{ priority, jobs int }

func (ps priorities) below(priority int) (lower int, listed bool) {
	return slices.BinarySearchFunc(ps, priority, func(p headcount, priority int) int { return cmp.Compare(p.priority, priority) })
}

func (ps *priorities) count(priority, change int) {
	at, listed := ps.below(priority)
	if !listed {
		*ps = slices.Insert(*ps, at, headcount{priority, 0})
	}
	if (*ps)[at].jobs += change; (*ps)[at].jobs == 0 {
		*ps = slices.Delete(*ps, at, at+1)
	}
}

// Seniority counts the priorities at which jobs run in the job's queue that are lower than its own.
func (j *Job) Seniority() int {
	lower, _ := j.queue.priorities.below(j.priority())
	return lower
}
