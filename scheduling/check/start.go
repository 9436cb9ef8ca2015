package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// Start wraps one of these for each rule.
var (
	ErrNotAllowed   = errors.New("a replica was started on a worker that the set's rules exclude")
	ErrOverCapacity = errors.New("a replica was started on a worker that has no room")
)

// Start returns an error if a replica may not start on a worker. What the worker holds counts the new
// replica, and those that are still stopping.
func Start(set *model.PartitionSet, w *model.Worker, replicas int, used model.Resources) error {
	if rule, _ := bars(set, w); rule != "" || w.Draining || w.Leaving {
		return fmt.Errorf("%w: %s", ErrNotAllowed, w.Name)
	}
	over := w.MaxReplicas != nil && replicas > *w.MaxReplicas
	for resource, amount := range set.Resources {
		over = over || amount > 0 && used[resource] > w.Capacity[resource]
	}
	if over {
		return fmt.Errorf("%w: %s", ErrOverCapacity, w.Name)
	}
	return nil
}

// bars names a rule by which a set's replicas may not be on a worker, whatever its state, with words to follow "which".
func bars(set *model.PartitionSet, w *model.Worker) (rule model.RuleName, why string) {
	if set.PoolName() != w.PoolName() {
		return model.RulePool, "is in another pool"
	} else if !w.Accepts.Set(set.Name) {
		return model.RuleAccepts, "does not accept the set"
	}
	for label, values := range set.Selector {
		if value, has := w.Labels[label]; !has || !slices.Contains(values, value) {
			return model.RuleSelector, "does not match the selector"
		}
	}
	return "", ""
}
