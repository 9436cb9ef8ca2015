package promise

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/coordinator/coordinator/model"
)

// eligible judges the rules that concern only a grant and its worker.
func (a *archive) eligible(g *grant) error {
	if registration := a.workers.at(g.worker, g.view); registration.created != int64(g.incarnation) {
		return errors.New("that worker was not registered")
	}
	worker := a.worker(g.worker, g.view)
	if worker == nil {
		return nil
	}
	if worker.Draining || worker.Leaving {
		return errors.New("the worker was being cleared")
	}
	allowed := true
	if set := a.sets.at(g.partition.Set, g.view); set.sound() {
		allowed = worker.Accepts.Set(set.value.Name) && set.value.Selector.Matches(worker.Labels) && set.value.PoolName() == worker.PoolName()
	} else if _, group := a.group(g); group != nil {
		pool := a.pools.at(worker.PoolName(), g.view)
		allowed = worker.TakesTasks() && group.Selector.Matches(worker.Labels) && (worker.Slots == nil || g.attempt.Slot < *worker.Slots) &&
			(slices.Contains(group.PoolNames(), worker.PoolName()) || pool.damaged || pool.sound() && pool.value.Lend)
	}
	if !allowed {
		return fmt.Errorf("the worker was not eligible: %+v", *worker)
	}
	return nil
}

// group is nil for a replica, or if there is no telling what the leader took the job's spec to be.
func (a *archive) group(g *grant) (*model.Job, *model.Group) {
	if job := a.jobs.at(g.task.JobID, g.view); job.sound() {
		if i := slices.IndexFunc(job.value.Groups, func(group model.Group) bool { return group.Name == g.task.Group }); i >= 0 {
			return &job.value.Job, &job.value.Groups[i]
		}
	}
	return nil, nil
}

// keepsRules judges the rules of a task's own job that concern other tasks.
func (a *archive) keepsRules(g *grant, before []*grant) error {
	job, group := a.group(g)
	if group == nil {
		return nil
	}
	beside := func(scope model.Scope, id model.GroupID) (n int) {
		here := a.domain(g, scope)
		for _, other := range before {
			if other.task.GroupID == id && here != "" && a.domain(other, scope) == here {
				n++
			}
		}
		return n
	}
	for scope, most := range group.MaxPer {
		if n := beside(scope, g.task.GroupID); n >= most {
			return fmt.Errorf("its %s had %d of the group already", scope, n)
		}
	}
	for _, rule := range job.Apart {
		own := slices.IndexFunc(rule.Groups, func(ref model.GroupRef) bool { return ref.IsOwn(job.ID()) && ref.Group == group.Name })
		for i, ref := range rule.Groups {
			other := model.GroupID{JobID: job.ID(), Group: ref.Group}
			if !ref.IsOwn(job.ID()) {
				other.Name = ref.Job
			}
			if own >= 0 && i != own && ref.User == "" && !a.isDropped(other, g.view) && beside(rule.Over(), other) > 0 {
				return fmt.Errorf("it was not apart from %v by %s", ref, rule.Over())
			}
		}
	}
	return nil
}

// isDropped reports whether a job's spec has lost a group, which no rule can then name.
func (a *archive) isDropped(id model.GroupID, revision int64) bool {
	for _, v := range slices.Backward(a.jobs[id.JobID]) {
		if v.revision <= revision && v.value != nil {
			return v.damaged || !slices.ContainsFunc(v.value.Groups, func(g model.Group) bool { return g.Name == id.Group })
		}
	}
	return true
}

// domain is empty if it is not known.
func (a *archive) domain(g *grant, scope model.Scope) string {
	switch worker := a.worker(g.worker, g.view); {
	case scope == model.WorkerScope:
		return g.worker
	case scope == model.SlotScope:
		return g.worker + "/" + strconv.Itoa(g.attempt.Slot)
	case worker != nil:
		return worker.Labels[string(scope)]
	default:
		return ""
	}
}
