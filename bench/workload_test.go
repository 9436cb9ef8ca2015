package bench_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/check"
)

// A workload is jobs, and workers to run them on.
type workload struct {
	Workers []model.Worker
	Jobs    []model.Job
}

func cpuAndMemory(cpu, gibibytes int) model.Resources {
	return model.Resources{"cpu": model.Amount(cpu) * model.Unit, "memory": model.Amount(gibibytes) << 30 * model.Unit}
}

func menuSize(random *rand.Rand) model.Resources {
	return cpuAndMemory(1+random.IntN(4), 1<<random.IntN(4))
}

// newWorkload has tasks of 16 sizes, and workers of three. The tasks take about 70% of the cpu and the memory.
func newWorkload(workers, jobs, groups, count int) workload {
	var load workload
	random, each := rand.New(rand.NewPCG(1, 7)), jobs*groups*count/workers
	for w := range workers {
		cpu := each * (4 + w%3*3) / 2
		load.Workers = append(load.Workers, model.Worker{Name: workerName(w), Capacity: cpuAndMemory(cpu, 3*cpu/2)})
	}
	for j := range jobs {
		job := model.Job{User: "bench", Name: fmt.Sprint("j", j)}
		for g := range groups {
			job.Groups = append(job.Groups, model.Group{Name: fmt.Sprint("g", g), Count: &count, Resources: menuSize(random)})
		}
		load.Jobs = append(load.Jobs, job)
	}
	return load
}

// withRules limits every group to two tasks on a worker, and keeps each job's groups apart in pairs.
func (load workload) withRules() workload {
	for j := range load.Jobs {
		job := &load.Jobs[j]
		for g := range job.Groups {
			if job.Groups[g].MaxPer = (map[model.Scope]int{model.WorkerScope: 2}); g%2 == 1 {
				job.Apart = append(job.Apart, model.Rule{Groups: []model.GroupRef{{Group: job.Groups[g-1].Name}, {Group: job.Groups[g].Name}}})
			}
		}
	}
	return load
}

func (load workload) tasks() (tasks int) {
	for j := range load.Jobs {
		tasks += load.Jobs[j].Tasks()
	}
	return tasks
}

// requirePlaced requires every task to have one place, within the rules. Slots are not part of the work, so each job is given its own.
func (load workload) requirePlaced(tb testing.TB, assignments []model.Assignment) {
	require.Len(tb, assignments, load.tasks())
	slots := map[string]int{}
	for j := range load.Jobs {
		slots[load.Jobs[j].Name] = j
	}
	for _, a := range assignments {
		a.Slot = slots[a.Job] // the peer has none
	}
	load.requireValid(tb, assignments)
}

// requireValid has the checker judge tasks that were placed on empty workers. None may be there twice.
func (load workload) requireValid(tb testing.TB, assignments []model.Assignment) {
	books, placed, seen := check.NewTasks(), map[model.JobID][]model.Assignment{}, map[model.TaskID]bool{}
	for w := range load.Workers {
		books.PutWorker(&load.Workers[w])
	}
	for _, a := range assignments {
		id := model.TaskID{GroupID: model.GroupID{JobID: model.JobID{User: a.User, Name: a.Job}, Group: a.Group}, Index: a.Index}
		require.False(tb, seen[id], id)
		seen[id], placed[id.JobID] = true, append(placed[id.JobID], a)
	}
	for j := range load.Jobs {
		job, groups := &load.Jobs[j], map[string]*model.Group{}
		for i := range job.Groups {
			groups[job.Groups[i].Name] = &job.Groups[i]
		}
		var tasks []check.Task
		for _, a := range placed[job.ID()] {
			require.Less(tb, a.Index, groups[a.Group].Tasks())
			tasks = append(tasks, check.Task{Group: a.Group, Worker: a.Worker, Slot: a.Slot, Resources: groups[a.Group].Resources})
		}
		delete(placed, job.ID())
		books.PutJob(job)
		require.NoError(tb, books.Admit(job.ID(), tasks, func(group string) check.Due { return check.Due{Waiting: groups[group].Tasks()} }, nil))
	}
	require.Empty(tb, placed, "tasks of no job")
}
