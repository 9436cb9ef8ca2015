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
func PlanOffline(cluster Proposal, running []model.Assignment, at time.Time, search Searcher) (Plan, error) {
	p := New()
	p.Suppose(cluster)
	takeover := p.TakeOver()
	tasks, err := restoreTasks(takeover, cluster.Jobs, running)
	if err := cmp.Or(p.restoreReplicas(takeover, running), err); err != nil {
		return Plan{}, err
	}
	before := p.baselineOf(nil)
	before.tasks = tasks
	return p.whatIf(before, Proposal{Without: cluster.Without, Brief: cluster.Brief}, at, search)
}

// restoreTasks returns the worker of each.
func restoreTasks(takeover *Takeover, specs []model.Job, running []model.Assignment) (map[model.TaskID]string, error) {
	owners := map[string][]string{}
	for i := range specs {
		owners[specs[i].Name] = append(owners[specs[i].Name], specs[i].User)
	}
	pages, workers := map[string][]model.TaskGrant{}, map[model.TaskID]string{}
	for i, a := range running {
		if a.Task == nil || len(owners[a.Job]) == 0 {
			continue
		} else if a.User == "" && len(owners[a.Job]) > 1 {
			return nil, &ConflictError{i, fmt.Sprintf("users %q have a job %q; say whose this is", owners[a.Job], a.Job)}
		}
		group := model.GroupID{JobID: model.JobID{User: cmp.Or(a.User, owners[a.Job][0]), Name: a.Job}, Group: a.Group}
		grant := model.TaskGrant{TaskTerms: model.TaskTerms{Work: &model.Work{GroupID: group}, Slot: a.Slot}, Index: a.Index, Devices: a.Devices}
		if other, twice := workers[grant.ID()]; twice {
			return nil, &ConflictError{i, fmt.Sprintf("task %v is on worker %q already", grant.ID(), other)}
		}
		workers[grant.ID()], pages[a.Worker] = a.Worker, append(pages[a.Worker], grant)
	}
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		// Tasks whose slots and devices are given take them first.
		slices.SortStableFunc(pages[name], func(x, y model.TaskGrant) int { return cmp.Or(len(y.Devices)-len(x.Devices), y.Slot-x.Slot) })
		takeover.Jobs.Page(model.TaskPage{PageID: model.PageID{Worker: name}, Grants: pages[name]})
	}
	return workers, nil
}

func (p *Planner) restoreReplicas(takeover *Takeover, running []model.Assignment) error {
	pages := map[string]*model.Page{}
	numbers, err := numberReplicas(running)
	if err != nil {
		return err
	}
	for i, a := range running {
		if a.Task != nil {
			continue
		}
		if pages[a.Worker] == nil {
			pages[a.Worker] = &model.Page{PageID: model.PageID{Worker: a.Worker}}
		}
		grant := model.Grant{Terms: model.Terms{Set: a.Set, Replica: numbers[i], Role: a.Role}, Partition: a.Partition}
		if part := p.find(grant.ID()); part != nil {
			grant.Params = part.params() // an assignment does not say, and is not to seem out of date
		}
		pages[a.Worker].Grants = append(pages[a.Worker].Grants, grant)
	}
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		if takeover.Page(*pages[name]) {
			continue
		}
		// What it ran still counts toward the moves.
		gone := p.newWorker(name, 0)
		gone.gone = true
		p.restore(gone, *pages[name])
	}
	return nil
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
		if a.Task != nil {
			continue
		}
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
