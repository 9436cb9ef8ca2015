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
	allowed := set.PoolName() == w.PoolName() && w.Accepts.Set(set.Name) && !w.Draining && !w.Leaving
	for label, values := range set.Selector {
		value, has := w.Labels[label]
		allowed = allowed && has && slices.Contains(values, value)
	}
	if !allowed {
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
