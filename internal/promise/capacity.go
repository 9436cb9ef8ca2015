package promise

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// checkNeverOverCapacity judges each placement by the specs that the leader had, since users may tighten them at any time.
// What it has to fit beside is what workers really held when it was taken up, and so includes what was still stopping.
func checkNeverOverCapacity(a *archive) error {
	for _, g := range a.grants {
		if g.placed != g {
			continue
		}
		if err := a.eligible(g); err != nil {
			return fmt.Errorf("%v: %w", g, err)
		}
	}
	tenures, err := a.tenures()
	var live []tenure
	for _, t := range tenures {
		live = slices.DeleteFunc(live, func(other tenure) bool { return !other.To.After(t.From) })
		if g := t.grant; g.placed == g {
			var before []*grant
			for _, other := range live {
				if other.grant.placed.revision <= g.revision && (other.grant.unit != g.unit || other.Worker != g.worker) {
					before = append(before, other.grant.placed)
				}
			}
			if err := cmp.Or(a.fits(g, before), a.keepsRules(g, before)); err != nil {
				return fmt.Errorf("%v: %w", g, err)
			}
		}
		live = append(live, t)
	}
	return err
}

func (a *archive) fits(g *grant, before []*grant) error {
	worker := a.worker(g.worker, g.view)
	if worker == nil {
		return nil
	}
	asked := a.takes(g, g.view)
	used, replicas := model.Resources{}, 1
	used.Add(asked, 1)
	for _, other := range before {
		if other.worker != g.worker || other.incarnation != g.incarnation {
			continue
		}
		used.Add(a.takes(other, g.view), 1)
		if other.replica != nil {
			replicas++
		}
		if err := shareWorker(g.attempt, other.attempt); err != nil {
			return fmt.Errorf("%w with %v", err, other)
		}
	}
	for resource, amount := range asked {
		if amount > 0 && used[resource] > worker.Capacity[resource] {
			return fmt.Errorf("it brought %s to %v of %v", resource, used[resource], worker.Capacity[resource])
		}
	}
	if most := worker.MaxReplicas; g.replica != nil && most != nil && replicas > *most {
		return fmt.Errorf("it was replica %d of at most %d", replicas, *most)
	}
	return nil
}

// takes is a task's resources, or the least that a replica's set has asked for between its grant and a revision.
func (a *archive) takes(g *grant, revision int64) model.Resources {
	if g.attempt != nil {
		return g.attempt.Resources
	}
	then, least := a.sets.at(g.partition.Set, g.view), model.Resources{}
	if !then.sound() {
		return nil
	}
	least.Add(then.value.Resources, 1)
	for _, v := range a.sets[g.partition.Set] {
		if v.revision > g.view && v.revision <= revision && v.value != nil {
			for resource, amount := range least {
				least[resource] = min(amount, v.value.Resources[resource])
			}
		}
	}
	return least
}

func shareWorker(x, y *model.TaskGrant) error {
	if x == nil || y == nil {
		return nil
	}
	if x.Slot == y.Slot && x.JobID != y.JobID {
		return fmt.Errorf("it shared slot %d", x.Slot)
	}
	for resource, ids := range x.Devices {
		if slices.ContainsFunc(ids, func(id string) bool { return slices.Contains(y.Devices[resource], id) }) {
			return fmt.Errorf("it shared a %s", resource)
		}
	}
	return nil
}
