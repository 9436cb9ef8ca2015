package check

import (
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// inReach reports whether a placement leaves enough tasks waiting for what the group still owes.
// If there were too few before, every new task must have paid one off.
func (b *batch) inReach(owedBefore, owed int) bool {
	return owed <= b.Waiting-b.placed || owed == owedBefore-b.placed
}

func (t *Tasks) checkDomains(b *batch) error {
	heldBefore := b.held - b.placed
	for i, scope := range b.spread {
		n, used := b.spec.MinDomains[scope], len(b.over(scope).tasks)
		need := min(n, heldBefore+b.Waiting)
		switch {
		case !b.inReach(need-b.usedBefore[i], need-used):
			return fmt.Errorf("%w: it uses %d values of %q and needs %d, with %d tasks left", ErrMinDomains, used, scope, need, b.Waiting-b.placed)
		case heldBefore == 0 && b.spec.Tasks() < n:
			return fmt.Errorf("%w: its %d tasks cannot use %d values of %q", ErrMinDomains, b.spec.Tasks(), n, scope)
		case heldBefore == 0 && used < need && !t.hasDomains(b, scope, need):
			return fmt.Errorf("%w: fewer than %d values of %q have an eligible worker", ErrMinDomains, need, scope)
		}
	}
	return nil
}

// hasDomains is the one check that looks through the workers. It is needed only when a group starts in too few values.
func (t *Tasks) hasDomains(b *batch, scope model.Scope, need int) bool {
	found := map[value]bool{}
	for _, w := range t.workers {
		if t.excludes(b, w).rule != "" {
			continue
		}
		slots := 1
		if scope == model.SlotScope {
			slots = min(w.slots(), need)
		}
		for slot := range slots {
			v, _ := seat{w, slot}.value(scope)
			found[v] = true
		}
		if len(found) >= need {
			return true
		}
	}
	return false
}

func (t *Tasks) checkAsks(b *batch) error {
	owed, toWorkers := t.owed(b)
	if need := t.needed(b); need > b.spec.Tasks() {
		return fmt.Errorf("%w: they take %d tasks, and the group has %d", ErrLocality, need, b.spec.Tasks())
	}
	if !b.inReach(b.owedBefore, owed) || !b.inReach(b.toWorkersBefore, toWorkers) {
		return fmt.Errorf("%w: they take %d more tasks, and %d are left", ErrLocality, owed, b.Waiting-b.placed)
	}
	return nil
}

// owed is the fewest tasks that would meet a group's outstanding strict asks, and those for workers alone.
func (t *Tasks) owed(b *batch) (owed, toWorkers int) {
	return t.meet(b, func(ask model.Ask) int {
		if ask.Worker != "" {
			return b.over(model.WorkerScope).tasks[value{name: ask.Worker}]
		}
		return b.over(model.RackLabel).tasks[value{name: ask.Rack}]
	})
}

// needed is what would be owed if the group held nothing, leaving out the workers that are not there.
func (t *Tasks) needed(b *batch) int {
	needed, _ := t.meet(b, func(ask model.Ask) int {
		if w := t.workers[ask.Worker]; ask.Worker != "" && (w == nil || w.spec == nil) {
			return ask.Tasks()
		}
		return 0
	})
	return needed
}

func (t *Tasks) meet(b *batch, met func(model.Ask) int) (all, toWorkers int) {
	if len(b.spec.Locality) == 0 {
		return 0, 0
	}
	served := map[string]int{} // by rack, through the asks for its workers
	for _, ask := range b.spec.Locality {
		if ask.Strict && ask.Worker != "" {
			left := max(0, ask.Tasks()-met(ask)-b.Done.Workers[ask.Worker])
			toWorkers += left
			if w := t.workers[ask.Worker]; w != nil {
				served[w.labels[model.RackLabel]] += left
			}
		}
	}
	for _, ask := range b.spec.Locality {
		if ask.Strict && ask.Rack != "" {
			all += max(0, ask.Tasks()-met(ask)-b.Done.Racks[ask.Rack]-served[ask.Rack])
		}
	}
	return all + toWorkers, toWorkers
}
