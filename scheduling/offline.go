package scheduling

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// PlanOffline plans a cluster that is given whole. What runs now may be on workers that have gone.
func PlanOffline(workers []model.Worker, sets []model.PartitionSet, running []model.Assignment) (Plan, error) {
	p := New()
	p.Suppose(workers, sets)
	pages := map[string]*model.Page{}
	numbers, err := numberReplicas(running)
	if err != nil {
		return Plan{}, err
	}
	for i, a := range running {
		if pages[a.Worker] == nil {
			pages[a.Worker] = &model.Page{PageID: model.PageID{Worker: a.Worker}}
		}
		pages[a.Worker].Grants = append(pages[a.Worker].Grants, model.Grant{
			Terms: model.Terms{Set: a.Set, Replica: numbers[i], Role: a.Role}, Partition: a.Partition,
		})
	}
	takeover := p.TakeOver()
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		if takeover.Page(*pages[name]) {
			continue
		}
		// What it ran still counts toward the moves.
		gone := p.newWorker(name, 0)
		gone.gone = true
		p.restore(gone, *pages[name])
	}
	return p.Plan(time.Time{}), nil
}

// A ConflictError says that an assignment cannot run beside an earlier one.
type ConflictError struct {
	// Index is the assignment's position in the input.
	Index int
	msg   string
}

func (e *ConflictError) Error() string { return e.msg }

// numberReplicas gives each running replica its number. One that has none takes the lowest that is
// free; one that shares its number, as the two ends of a move do, takes a spare one.
func numberReplicas(running []model.Assignment) ([]int, error) {
	siblings := map[model.PartitionID][]int{}
	for i, a := range running {
		id := model.PartitionID{Set: a.Set, Partition: a.Partition}
		for _, j := range siblings[id] {
			if other := running[j]; other.Worker == a.Worker {
				return nil, &ConflictError{i, fmt.Sprintf("worker %q has partition %q of set %q twice", a.Worker, a.Partition, a.Set)}
			} else if other.Role == model.Primary && a.Role == model.Primary {
				return nil, &ConflictError{i, fmt.Sprintf("partition %q of set %q has a primary on worker %q already", a.Partition, a.Set, other.Worker)}
			}
		}
		siblings[id] = append(siblings[id], i)
	}

	numbers := make([]int, len(running))
	var taken []int
	for _, indexes := range siblings {
		slices.SortFunc(indexes, func(i, j int) int {
			x, y := running[i], running[j]
			return cmp.Or(cmp.Compare(y.Replica, x.Replica), cmp.Compare(x.Role, y.Role), cmp.Compare(x.Worker, y.Worker))
		})
		taken = taken[:0]
		for _, i := range indexes {
			number := max(running[i].Replica, 0)
			if running[i].Replica != model.AnyReplica && slices.Contains(taken, number) {
				number = model.MaxReplicasPerPartition
			}
			for slices.Contains(taken, number) {
				number++
			}
			numbers[i], taken = number, append(taken, number)
		}
	}
	return numbers, nil
}
