package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// Admit wraps one of these for each rule.
var (
	ErrNotWaiting = errors.New("a task was placed that is not waiting")
	ErrSize       = errors.New("a task's resources are not its group's")
	ErrIneligible = errors.New("the worker is not eligible")
	ErrRoom       = errors.New("the worker has no room")
	ErrSlot       = errors.New("the slot is not the task's to use")
	ErrDevices    = errors.New("the devices are not the task's to use")
	ErrMaxPer     = errors.New("maxPer is exceeded")
	ErrApart      = errors.New("tasks are not apart")
	ErrTogether   = errors.New("tasks are not together")
	ErrMinDomains = errors.New("minDomains is out of reach")
	ErrLocality   = errors.New("a strict ask is out of reach")
	ErrGang       = errors.New("a gang was placed in part")
)

// Due describes a group before a placement.
type Due struct {
	Waiting int
	// Done says where its tasks that have succeeded ran.
	Done model.Draws
}

// A batch is one group's part of a placement.
type batch struct {
	*group
	Due
	placed int
	needs  []need
	// The keys of its selector, maxPer and minDomains, in order.
	selected        []string
	limited, spread []model.Scope
	// Before the placement: the values that it used of each scope in spread, and what it owed to strict asks.
	usedBefore                  []int
	owedBefore, toWorkersBefore int
}

// A need is more than zero of a resource.
type need struct {
	resource string
	amount   model.Amount
}

// Admit returns an error if new tasks of a job break a rule, and otherwise holds them. aside gives what a worker has
// set aside for replicas, and may be nil. After an error none of the tasks is held.
func (t *Tasks) Admit(id model.JobID, placed []Task, due func(group string) Due, aside func(worker string) model.Resources) (err error) {
	if len(placed) == 0 {
		return nil
	}
	j := t.jobs[id]
	if j == nil || j.spec == nil {
		return fmt.Errorf("job %s: %w: there is no such job", id, ErrNotWaiting)
	}
	held := 0
	defer func() {
		for i := 0; err != nil && i < held; i++ {
			t.Release(id, placed[i])
		}
	}()
	var batches []*batch
	byGroup := map[string]*batch{}
	for i, task := range placed {
		b := byGroup[task.Group]
		if b == nil {
			g := j.groups[task.Group]
			if g == nil || g.spec == nil {
				return fmt.Errorf("job %s: %w: it has no group %q", id, ErrNotWaiting, task.Group)
			}
			b = t.newBatch(g, due(g.name))
			batches, byGroup[g.name] = append(batches, b), b
		}
		var replicas model.Resources
		if aside != nil && len(b.needs) > 0 {
			replicas = aside(task.Worker)
		}
		if err := t.admit(b, task, replicas); err != nil {
			return fmt.Errorf("job %s: task %d of the placement, of group %s on worker %q: %w", id, i, task.Group, task.Worker, err)
		}
		held++
	}
	for _, b := range batches {
		if err := cmp.Or(t.checkDomains(b), t.checkAsks(b)); err != nil {
			return fmt.Errorf("job %s: group %s: %w", id, b.name, err)
		}
	}
	return j.checkGang(byGroup, due)
}

func (t *Tasks) newBatch(g *group, due Due) *batch {
	b := &batch{group: g, Due: due, selected: sorted(g.spec.Selector), limited: sorted(g.spec.MaxPer), spread: sorted(g.spec.MinDomains)}
	b.needs = make([]need, 0, len(g.spec.Resources))
	for resource, amount := range g.spec.Resources {
		if amount > 0 {
			b.needs = append(b.needs, need{resource, amount})
		}
	}
	slices.SortFunc(b.needs, func(x, y need) int { return cmp.Compare(x.resource, y.resource) })
	for _, scope := range b.spread {
		b.usedBefore = append(b.usedBefore, len(g.over(scope).tasks))
	}
	b.owedBefore, b.toWorkersBefore = t.owed(b)
	return b
}

// admit checks one task against all that are held, the placement's earlier ones among them, and holds it.
func (t *Tasks) admit(b *batch, task Task, aside model.Resources) error {
	w := t.workers[task.Worker]
	if b.placed++; b.placed > b.Waiting {
		return fmt.Errorf("%w: the group has %d waiting", ErrNotWaiting, b.Waiting)
	} else if !maps.Equal(task.Resources, b.spec.Resources) {
		return fmt.Errorf("%w: it has %v, not %v", ErrSize, task.Resources, b.spec.Resources)
	} else if why := t.excludes(b, w); why.rule != "" {
		return fmt.Errorf("%w: %s %q", ErrIneligible, why.text, why.name)
	} else if err := cmp.Or(w.checkRoom(b.needs, aside), w.checkSlot(b.job, task.Slot), w.checkDevices(b.needs, task.Devices)); err != nil {
		return err
	}
	s := seat{w, task.Slot}
	for _, scope := range b.limited {
		if own, limit := b.over(scope), b.spec.MaxPer[scope]; own.at(s) >= limit {
			return fmt.Errorf("%w: %s already has %d, and the limit is %d", ErrMaxPer, own.describe(s), own.at(s), limit)
		}
	}
	for _, r := range b.rules {
		if err := r.allows(b.group, s); err != nil {
			return err
		}
	}
	w.hold(b.group, task, 1)
	return nil
}

// An exclusion says why a worker is not eligible for a group, and names what that is about.
type exclusion struct {
	rule       model.RuleName
	text, name string
}

// excludes gives the zero value if the worker is eligible.
func (t *Tasks) excludes(b *batch, w *worker) exclusion {
	if w == nil || w.spec == nil {
		return exclusion{model.RuleState, "it is not there for", b.name}
	} else if w.spec.Cordoned || w.spec.Draining || w.spec.Leaving || !w.spec.Accepts.Tasks() {
		return exclusion{model.RuleAccepts, "it takes no new tasks, such as those of", b.name}
	}
	for _, label := range b.selected {
		if v, has := w.labels[label]; !has || !slices.Contains(b.spec.Selector[label], v) {
			return exclusion{model.RuleSelector, "it fails the selector on", label}
		}
	}
	for _, n := range b.needs {
		if n.amount%model.Unit != 0 && len(w.spec.Devices[n.resource]) > 0 {
			return exclusion{model.RuleDevices, "it hands out only whole devices of", n.resource}
		}
	}
	if pool := w.spec.PoolName(); !slices.Contains(b.spec.PoolNames(), pool) && !t.lends[pool] {
		return exclusion{model.RulePool, "the group may not use its pool", pool}
	} else if scope, lacks := b.lackedBy(w); lacks {
		return exclusion{model.RuleLabel, "it lacks the label", string(scope)}
	}
	return exclusion{}
}

// lackedBy finds a scope, of a rule that binds the group, in which a worker has no value.
func (b *batch) lackedBy(w *worker) (model.Scope, bool) {
	for _, scopes := range [...][]model.Scope{b.limited, b.spread} {
		for _, scope := range scopes {
			if _, has := (seat{worker: w}).value(scope); !has {
				return scope, true
			}
		}
	}
	for _, r := range b.rules {
		if _, has := (seat{worker: w}).value(r.scope); !has {
			return r.scope, true
		}
	}
	return "", false
}

func (j *job) checkGang(batches map[string]*batch, due func(group string) Due) error {
	if !j.spec.Gang {
		return nil
	}
	for i := range j.spec.Groups {
		name := j.spec.Groups[i].Name
		b := batches[name]
		if b == nil {
			b = &batch{Due: due(name)}
		}
		if b.placed < b.Waiting {
			return fmt.Errorf("job %s: group %s: %w: %d of %d", j.id, name, ErrGang, b.placed, b.Waiting)
		}
	}
	return nil
}
