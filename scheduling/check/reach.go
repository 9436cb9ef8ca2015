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
		if why, _ := t.excludes(b, w); why != "" {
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
	if owed := t.owed(b); !b.inReach(b.owedBefore, owed) {
		return fmt.Errorf("%w: they take %d more tasks, and %d are left", ErrLocality, owed, b.Waiting-b.placed)
	}
	return nil
}

// owed is the fewest tasks that would meet a group's outstanding strict asks.
func (t *Tasks) owed(b *batch) (owed int) {
	if len(b.spec.Locality) == 0 {
		return 0
	}
	served := map[string]int{} // by rack, through the asks for its workers
	for _, ask := range b.spec.Locality {
		if ask.Strict && ask.Worker != "" {
			left := max(0, ask.Tasks()-b.over(model.WorkerScope).tasks[value{name: ask.Worker}]-b.Done.Workers[ask.Worker])
			owed += left
			if w := t.workers[ask.Worker]; w != nil {
				served[w.labels[model.RackLabel]] += left
			}
		}
	}
	for _, ask := range b.spec.Locality {
		if ask.Strict && ask.Rack != "" {
			owed += max(0, ask.Tasks()-b.over(model.RackLabel).tasks[value{name: ask.Rack}]-b.Done.Racks[ask.Rack]-served[ask.Rack])
		}
	}
	return owed
}
