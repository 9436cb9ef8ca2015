package place_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/check"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A world drives a cluster as the planner does, and has the checker judge every placement.
type world struct {
	testing.TB
	cluster *place.Cluster
	now     time.Time
	workers []*model.Worker // by number, with gaps
	aside   map[string]model.Resources
	lends   map[string]bool
	jobs    []*job // best first

	round    place.Round
	searches int
	log      []string
}

type job struct {
	*place.Job
	spec    *model.Job
	demands map[string]place.Demand
	tasks   []task
}

type task struct {
	check.Task
	seat place.Seat
}

func newWorld(t testing.TB, workers ...model.Worker) *world {
	w := &world{
		TB: t, cluster: place.New(), now: time.Unix(1000, 0),
		aside: map[string]model.Resources{}, lends: map[string]bool{},
	}
	for _, spec := range workers {
		w.putWorker(spec)
	}
	return w
}

func cpus(n int) model.Resources { return model.Resources{"cpu": model.Amount(n) * model.Unit} }

func labels(pairs ...string) map[string]string {
	labels := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		labels[pair[0]] = pair[1]
	}
	return labels
}

// fleet makes workers w-0, w-1 and so on, with some cpus each.
func fleet(sizes ...int) (workers []model.Worker) {
	for i, size := range sizes {
		workers = append(workers, model.Worker{Name: fmt.Sprint("w-", i), Capacity: cpus(size)})
	}
	return workers
}

// labelled gives the first workers, in turn, values of a label.
func labelled(workers []model.Worker, name string, values ...string) []model.Worker {
	for i, value := range values {
		workers[i].Labels = labels(name, value)
	}
	return workers
}

func group(name string, count, cpu int) model.Group {
	return model.Group{Name: name, Count: &count, Resources: cpus(cpu)}
}

func rule(scope model.Scope, refs ...string) []model.Rule {
	r := model.Rule{Scope: scope, Groups: make([]model.GroupRef, len(refs))}
	for i, ref := range refs {
		if err := r.Groups[i].UnmarshalText([]byte(ref)); err != nil {
			panic(err)
		}
	}
	return []model.Rule{r}
}

func (w *world) number(name string) place.Worker {
	return place.Worker(slices.IndexFunc(w.workers, func(spec *model.Worker) bool { return spec != nil && spec.Name == name }))
}

func (w *world) putWorker(spec model.Worker) {
	id := w.number(spec.Name)
	if id < 0 {
		if !slices.Contains(w.workers, nil) {
			w.workers = append(w.workers, nil)
		}
		id = place.Worker(slices.Index(w.workers, nil))
	}
	w.workers[id] = &spec
	w.cluster.PutWorker(id, &spec)
}

// removeWorker makes its tasks wait again.
func (w *world) removeWorker(name string) {
	for _, j := range w.jobs {
		for i, t := range slices.Backward(j.tasks) {
			if t.Worker == name {
				w.lose(j, i)
			}
		}
	}
	w.cluster.RemoveWorker(w.number(name))
	w.workers[w.number(name)] = nil
	delete(w.aside, name)
}

func (w *world) setAside(name string, taken model.Resources) {
	w.aside[name] = taken
	w.cluster.SetAside(w.number(name), taken)
}

func (w *world) lend(pool string, lends bool) {
	w.lends[pool] = lends
	w.cluster.Lend(pool, lends)
}

func (w *world) serveOldestFirst() {
	w.cluster.Queues.PutQueue(model.Queue{Name: model.DefaultQueue, Order: model.FIFO}, 0)
}

// submit puts a job, which then wants all the tasks that it does not hold.
func (w *world) submit(spec model.Job) *job {
	if spec.User == "" {
		spec.User = "ana"
	}
	put := w.cluster.PutJob(&spec)
	at := slices.IndexFunc(w.jobs, func(j *job) bool { return j.Job == put })
	if at < 0 {
		at, w.jobs = len(w.jobs), append(w.jobs, &job{Job: put, demands: map[string]place.Demand{}})
	}
	j := w.jobs[at]
	j.spec = &spec
	for name := range j.demands {
		j.want(name, func(d *place.Demand) { *d = place.Demand{} })
	}
	for _, g := range spec.Groups {
		j.want(g.Name, func(d *place.Demand) { d.Count, d.Since = max(0, g.Tasks()-len(j.where(g.Name))), w.now })
	}
	return j
}

func (w *world) submitGroups(name string, groups ...model.Group) *job {
	return w.submit(model.Job{Name: name, Groups: groups})
}

func (w *world) remove(j *job) {
	for len(j.tasks) > 0 {
		w.release(j, len(j.tasks)-1)
	}
	w.cluster.RemoveJob(j.Job)
	w.jobs = slices.DeleteFunc(w.jobs, func(other *job) bool { return other == j })
}

func (j *job) want(name string, change func(*place.Demand)) {
	d := j.demands[name]
	change(&d)
	j.demands[name] = d
	j.Group(name).Want(d)
}

func (j *job) waiting() (tasks int) {
	for _, d := range j.demands {
		tasks += d.Count
	}
	return tasks
}

func (j *job) due(name string) check.Due {
	return check.Due{Waiting: j.demands[name].Count, Done: j.demands[name].Done}
}

func (j *job) cause() model.Cause {
	cause, _ := j.Verdict()
	return cause
}

// where lists in order the workers of a group's tasks.
func (j *job) where(group string) (workers []string) {
	for _, t := range j.tasks {
		if t.Group == group {
			workers = append(workers, t.Worker)
		}
	}
	slices.Sort(workers)
	return workers
}

func (w *world) hold(j *job, t check.Task) place.Seat {
	seat := j.Group(t.Group).Hold(w.number(t.Worker), t.Slot, t.Resources)
	t.Slot = int(seat.Slot)
	j.tasks = append(j.tasks, task{t, seat})
	return seat
}

func (w *world) release(j *job, i int) task {
	t := j.tasks[i]
	j.Group(t.Group).Release(t.seat)
	j.tasks = slices.Delete(j.tasks, i, i+1)
	return t
}

// lose makes a task wait again.
func (w *world) lose(j *job, i int) {
	if t := w.release(j, i); j.groupSpec(t.Group) != nil {
		j.want(t.Group, func(d *place.Demand) { d.Count, d.Since = d.Count+1, w.now })
	}
}

func (w *world) succeed(j *job, i int) {
	t := w.release(j, i)
	j.want(t.Group, func(d *place.Demand) {
		done := model.Draws{Workers: map[string]int{}, Racks: map[string]int{}}
		maps.Copy(done.Workers, d.Done.Workers)
		maps.Copy(done.Racks, d.Done.Racks)
		done.Workers[t.Worker]++
		done.Racks[w.workers[t.seat.Worker].Labels[model.RackLabel]]++
		d.Done = done
	})
}

func (j *job) groupSpec(name string) *model.Group {
	if at := slices.IndexFunc(j.spec.Groups, func(g model.Group) bool { return g.Name == name }); at >= 0 {
		return &j.spec.Groups[at]
	}
	return nil
}

func (w *world) asideOf(worker string) model.Resources { return w.aside[worker] }

// place runs one round.
func (w *world) place() place.Round {
	w.Helper()
	byHandle := map[*place.Job]*job{}
	for _, j := range w.jobs {
		byHandle[j.Job] = j
	}
	w.round = w.cluster.Place(w.now)
	for rest := w.round.Placed; len(rest) > 0; {
		j, placed, held := byHandle[rest[0].Job], []check.Task{}, []task{}
		require.NotNil(w, j, "a job's placements are adjacent")
		delete(byHandle, j.Job)
		for ; len(rest) > 0 && rest[0].Job == j.Job; rest = rest[1:] {
			name := rest[0].Group.Name()
			for _, seat := range rest[0].Seats {
				t := check.Task{Group: name, Worker: w.workers[seat.Worker].Name, Slot: int(seat.Slot), Resources: j.groupSpec(name).Resources}
				placed, held = append(placed, t), append(held, task{t, seat})
			}
		}
		require.NoError(w, w.judge(j, placed))
		j.tasks = append(j.tasks, held...)
		for _, t := range placed {
			d := j.demands[t.Group]
			d.Count--
			j.demands[t.Group] = d
		}
		w.log = append(w.log, fmt.Sprint(j.ID(), placed))
	}
	return w.round
}

// settle runs rounds, and their searches, until there is no more to do at this time.
func (w *world) settle() {
	w.Helper()
	for range 1000 {
		round := w.place()
		if round.Search != nil {
			w.answer(round.Search)
		} else if !round.Paused {
			return
		}
	}
	require.Fail(w, "the searches never end")
}

func (w *world) answer(s *place.Search) {
	w.searches++
	w.cluster.Take(s.Run(w.Context()))
}

// after lets time pass, and settles.
func (w *world) after(d time.Duration) {
	w.Helper()
	w.now = w.now.Add(d)
	w.settle()
}

// judge asks fresh books whether a job may have some new tasks.
func (w *world) judge(j *job, placed []check.Task) error {
	books := check.NewTasks()
	for _, spec := range w.workers {
		if spec != nil {
			books.PutWorker(spec)
		}
	}
	for pool, lends := range w.lends {
		books.Lend(pool, lends)
	}
	for _, other := range w.jobs {
		books.PutJob(other.spec)
		for _, t := range other.tasks {
			books.Hold(other.ID(), t.Task)
		}
	}
	return books.Admit(j.ID(), placed, j.due, w.asideOf)
}

// owners says which job each of a worker's slots serves, given some new tasks of one.
func (w *world) owners(worker string, j *job, placed []check.Task) map[int]*job {
	owners := map[int]*job{}
	for _, other := range w.jobs {
		for _, t := range other.tasks {
			if t.Worker == worker {
				owners[t.Slot] = other
			}
		}
	}
	for _, t := range placed {
		if t.Worker == worker {
			owners[t.Slot] = j
		}
	}
	return owners
}

// spotsFor lists the places for one more task of a group. Of a worker's free slots, which are alike, it has the first.
func (w *world) spotsFor(j *job, g *model.Group, placed []check.Task) (spots []check.Task) {
	for _, spec := range w.workers {
		if spec == nil {
			continue
		}
		owners := w.owners(spec.Name, j, placed)
		for slot, free := 0, 0; slot < 12; slot++ {
			if owners[slot] == nil {
				free++
			}
			if owners[slot] == j || owners[slot] == nil && free == 1 {
				spots = append(spots, check.Task{Group: g.Name, Worker: spec.Name, Slot: slot, Resources: g.Resources})
			}
		}
	}
	return spots
}

// fitsWhole tries every way to place the rest of a job's waiting tasks.
func (w *world) fitsWhole(j *job, placed ...check.Task) bool {
	err, before := w.judge(j, placed), 0
	if len(placed) == j.waiting() {
		return err == nil
	} else if err != nil && !errors.Is(err, check.ErrGang) {
		return false
	}
	for i := range j.spec.Groups {
		g := &j.spec.Groups[i]
		if first := before; len(placed) >= first+j.demands[g.Name].Count {
			before += j.demands[g.Name].Count
			continue
		}
		return slices.ContainsFunc(w.spotsFor(j, g, placed), func(t check.Task) bool {
			inOrder := len(placed) == before || placed[len(placed)-1].Worker <= t.Worker
			return inOrder && w.fitsWhole(j, append(slices.Clip(placed), t)...)
		})
	}
	return false
}
