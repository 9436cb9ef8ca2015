package census

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// A Worker is one that is live, awaited or restricted, with what it holds.
type Worker struct {
	admin.Worker
	// Troubled counts its replicas and tasks that are failing or stuck.
	Troubled int
	// Fullness is the greatest share that it uses of any of its limits, and Fullest names that limit. It is empty if it has none.
	Fullness float64
	Fullest  string

	incarnation model.Incarnation
	replicas    map[int][]Replica
	tasks       map[int][]Task
}

// HeldReplicas lists them by set and partition.
func (w *Worker) HeldReplicas() (all []*Replica) {
	for _, page := range w.replicas {
		for i := range page {
			all = append(all, &page[i])
		}
	}
	slices.SortFunc(all, func(x, y *Replica) int {
		return cmp.Or(CompareNames(x.Partition.Set.Name, y.Partition.Set.Name), CompareNames(x.Partition.Name, y.Partition.Name))
	})
	return all
}

// HeldTasks lists them by job, group and index.
func (w *Worker) HeldTasks() []*Task {
	return sortTasks(w.appendTasks(nil, func(*Task) bool { return true }))
}

// TasksOf lists the tasks of a job that workers have, by group and index.
func (c *Census) TasksOf(job model.JobID) (tasks []*Task) {
	for _, w := range c.Workers.All() {
		tasks = w.appendTasks(tasks, func(t *Task) bool { return t.JobID == job })
	}
	return sortTasks(tasks)
}

func (w *Worker) appendTasks(tasks []*Task, wanted func(*Task) bool) []*Task {
	for _, page := range w.tasks {
		for i := range page {
			if wanted(&page[i]) {
				tasks = append(tasks, &page[i])
			}
		}
	}
	return tasks
}

func sortTasks(tasks []*Task) []*Task {
	slices.SortFunc(tasks, func(x, y *Task) int {
		return cmp.Or(x.Compare(y.JobID), CompareNames(x.Group, y.Group), cmp.Compare(x.Index, y.Index), cmp.Compare(x.Token, y.Token))
	})
	return tasks
}

func (c *Census) readWorkers(ctx context.Context, s *stale) error {
	client := admin.New(c.roster.Client(nil), c.keys.Prefix())
	found, err := readSome(ctx, s.workers, c.Workers.Len(), client.Roster, client.Roster(""))
	if err != nil {
		return err
	}
	missing := maps.Clone(s.workers)
	for _, listed := range found {
		w := c.Workers.Get(listed.Name)
		if w == nil {
			w = &Worker{replicas: map[int][]Replica{}, tasks: map[int][]Task{}}
			c.Workers.put(listed.Name, w)
		}
		w.Worker, s.workers[listed.Name] = listed, true
		delete(missing, w.Name)
		if now := model.Incarnation(c.roster.Get(c.keys.Named(records.Registration, w.Name)).Created); now != w.incarnation || w.Gone {
			w.incarnation = now
			c.doubtPages(w.Name, s)
		}
	}
	for name := range missing {
		if w := c.Workers.Get(name); w != nil {
			for number := range w.replicas {
				w.dropPage(number)
			}
			c.Workers.remove(name)
		}
	}
	return nil
}

// doubtPages has all of a worker's pages read again, since they count only for one incarnation.
func (c *Census) doubtPages(worker string, s *stale) {
	for stored := range c.all.Under(c.keys.Pages(records.GrantPage, worker)) {
		if key := c.keys.Parse(stored.Key); key.Kind == records.GrantPage {
			s.pages[key.PageID()] = true
		} else if key.Kind == records.TaskPage {
			s.taskPages[key.PageID()] = true
		}
	}
}

// count sums up what the worker holds.
func (w *Worker) count() {
	w.Replicas, w.Primaries, w.Tasks, w.Troubled, w.Used = 0, 0, 0, 0, model.Resources{}
	for _, page := range w.replicas {
		for i := range page {
			if r := &page[i]; !r.Parked {
				w.Replicas, w.Primaries, w.Troubled = w.Replicas+1, w.Primaries+one(r.Primary), w.Troubled+one(r.Troubled())
				w.Used.Add(r.Partition.Set.Resources, 1)
			}
		}
	}
	slots := map[int]bool{}
	for _, page := range w.tasks {
		for i := range page {
			w.Tasks, w.Troubled, slots[page[i].Slot] = w.Tasks+1, w.Troubled+one(page[i].Troubled()), true
			w.Used.Add(page[i].Resources, 1)
		}
	}
	w.SlotsUsed, w.Fullness, w.Fullest = len(slots), 0, ""
	for name, capacity := range w.Capacity {
		w.weigh(name, float64(w.Used[name]), float64(capacity))
	}
	if w.MaxReplicas != nil {
		w.weigh("maxReplicas", float64(w.Replicas), float64(*w.MaxReplicas))
	}
	if w.Slots != nil {
		w.weigh("slots", float64(w.SlotsUsed), float64(*w.Slots))
	}
}

func (w *Worker) weigh(limit string, used, most float64) {
	if most == 0 {
		return
	}
	if share := used / most; w.Fullest == "" || share > w.Fullness || share == w.Fullness && limit < w.Fullest {
		w.Fullness, w.Fullest = share, limit
	}
}

func one(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
