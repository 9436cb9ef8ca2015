package check_test

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/check"
)

// A scene has workers a1, a2, b1 and c1, each in the rack of its letter, and a bare one. Its job has groups x and y.
type scene struct {
	*check.Tasks
	workers map[string]*model.Worker
	job     *model.Job
	x, y    *model.Group
	due     map[string]check.Due
	aside   model.Resources
}

func newJob(user, name string) *model.Job {
	return &model.Job{User: user, Name: name, Groups: []model.Group{{Name: "x", Count: new(3)}, {Name: "y", Count: new(3)}}}
}

func newScene() *scene {
	s := &scene{Tasks: check.NewTasks(), workers: map[string]*model.Worker{}, job: newJob("ann", "etl")}
	s.x, s.y, s.due = &s.job.Groups[0], &s.job.Groups[1], map[string]check.Due{"x": {Waiting: 3}, "y": {Waiting: 3}}
	for _, name := range []string{"a1", "a2", "b1", "c1", "bare"} {
		w := model.Worker{Name: name, Capacity: cpu(4)}
		if name != "bare" {
			w.Labels = map[string]string{"rack": name[:1]}
		}
		s.workers[name] = &w
		s.PutWorker(&w)
	}
	return s
}

func cpu(n model.Amount) model.Resources { return model.Resources{"cpu": n * model.Unit} }

func (s *scene) change(worker string, change func(*model.Worker)) {
	w := *s.workers[worker]
	change(&w)
	s.PutWorker(&w)
}

// tasks reads a list of group@worker, each with an optional /slot, and then #gpu for each device.
func (s *scene) tasks(text string) (tasks []check.Task) {
	for field := range strings.FieldsSeq(text) {
		var task check.Task
		parts := strings.Split(field, "#")
		place, slot, _ := strings.Cut(parts[0], "/")
		task.Group, task.Worker, _ = strings.Cut(place, "@")
		task.Slot, _ = strconv.Atoi(slot)
		if task.Group == "x" {
			task.Resources = s.x.Resources
		}
		if len(parts) > 1 {
			task.Devices = model.Devices{"gpu": parts[1:]}
		}
		tasks = append(tasks, task)
	}
	return tasks
}

func (s *scene) hold(job *model.Job, text string) {
	for _, task := range s.tasks(text) {
		s.Hold(job.ID(), task)
	}
}

func (s *scene) admit(tasks []check.Task) error {
	return s.Admit(s.job.ID(), tasks, func(group string) check.Due { return s.due[group] }, func(string) model.Resources { return s.aside })
}

// other puts another job, which states some apart rules and holds some tasks.
func (s *scene) other(user, name, held string, apart ...model.Rule) *model.Job {
	job := newJob(user, name)
	job.Apart = apart
	s.PutJob(job)
	s.hold(job, held)
	return job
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

// A trial sets a scene, in which one placement passes and another fails.
type trial struct {
	name, good, bad string
	set             func(*scene)
}

func try(t *testing.T, want error, trials []trial) {
	for _, trial := range trials {
		t.Run(trial.name, func(t *testing.T) {
			for placement, want := range map[string]error{trial.good: nil, trial.bad: want} {
				s := newScene()
				trial.set(s)
				s.PutJob(s.job)
				require.ErrorIs(t, s.admit(s.tasks(placement)), want, placement)
			}
		})
	}
}

func TestOnlyWaitingTasks(t *testing.T) {
	try(t, check.ErrNotWaiting, []trial{
		{"too many", "x@a1 x@a1 x@a1", "x@a1 x@a1 x@a1 x@a2", func(*scene) {}},
		{"group has gone", "x@a1", "z@a1", func(s *scene) { s.hold(s.job, "z@a1"); s.due["z"] = check.Due{Waiting: 1} }},
	})
	try(t, check.ErrSize, []trial{{"size", "x@a1", "y@a1", func(s *scene) { s.y.Resources = cpu(1) }}})
	try(t, check.ErrGang, []trial{
		{"a group left out", "x@a1 x@a1 x@a1 y@a1 y@a1 y@a1", "x@a1 x@a1 x@a1", func(s *scene) { s.job.Gang = true }},
		{"a task left out", "x@a1 x@a1 x@a1", "x@a1 x@a1", func(s *scene) { s.job.Gang = true; delete(s.due, "y") }},
	})
	s := newScene()
	require.ErrorIs(t, s.admit(s.tasks("x@a1")), check.ErrNotWaiting)
}

func TestEligible(t *testing.T) {
	a1 := func(change func(*model.Worker)) func(*scene) { return func(s *scene) { s.change("a1", change) } }
	try(t, check.ErrIneligible, []trial{
		{"unknown", "x@a2", "x@z9", func(*scene) {}},
		{"removed", "x@a2", "x@a1", func(s *scene) { s.hold(s.job, "x@a1"); s.RemoveWorker("a1") }},
		{"cordoned", "x@a2", "x@a1", a1(func(w *model.Worker) { w.Cordoned = true })},
		{"draining", "x@a2", "x@a1", a1(func(w *model.Worker) { w.Draining = true })},
		{"leaving", "x@a2", "x@a1", a1(func(w *model.Worker) { w.Leaving = true })},
		{"accepts no jobs", "x@a2", "x@a1", a1(func(w *model.Worker) { w.Accepts.Jobs = new(false) })},
		{"pools", "x@a2 y@a1", "x@a1", func(s *scene) {
			s.change("a1", func(w *model.Worker) { w.Pool = "kept" })
			s.change("a2", func(w *model.Worker) { w.Pool = "lent" })
			s.y.Pools = []string{"kept"}
			s.Lend("lent", true)
			s.Lend("kept", true)
			s.Lend("kept", false)
		}},
		{"selector", "x@b1", "x@a1", func(s *scene) { s.x.Selector = model.Selector{"rack": {"b", "c"}} }},
		{"label of maxPer", "y@bare", "x@bare", func(s *scene) { s.x.MaxPer = map[model.Scope]int{"rack": 1} }},
		{"label of minDomains", "y@bare", "x@bare", func(s *scene) { s.x.MinDomains = map[model.Scope]int{"rack": 1} }},
		{"label of together", "y@bare", "x@bare", func(s *scene) { s.job.Together = rule("rack", "x") }},
		{"label of another's rule", "y@bare", "x@bare", func(s *scene) { s.other("ann", "db", "", rule("rack", "y", "etl/x")...) }},
		{"part of a device", "x@a2", "x@a1", func(s *scene) {
			s.x.Resources = model.Resources{"cpu": 500}
			s.change("a1", func(w *model.Worker) { w.Devices = model.Devices{"cpu": {"0", "1", "2", "3"}} })
		}},
	})
}

func TestRoom(t *testing.T) {
	try(t, check.ErrRoom, []trial{
		{"new tasks", "x@a1 x@a1", "x@a1 x@a1 x@a1", func(s *scene) { s.x.Resources = cpu(2) }},
		{"replicas", "x@a1", "x@a1 x@a1", func(s *scene) { s.x.Resources, s.aside = cpu(2), cpu(1) }},
		{"tasks of a removed job", "x@a1/1", "x@a2/1", func(s *scene) {
			s.x.Resources = cpu(3)
			db := s.other("bob", "db", "x@a1 x@a2")
			s.RemoveJob(db.ID())
			s.Release(db.ID(), s.tasks("x@a1")[0])
		}},
		{"overflow", "x@a2", "x@a1", func(s *scene) {
			s.x.Resources = model.Resources{"cpu": math.MaxInt64}
			s.change("a1", func(w *model.Worker) { w.Capacity = s.x.Resources })
			s.change("a2", func(w *model.Worker) { w.Capacity = s.x.Resources })
			s.hold(s.job, "x@a1 x@a1")
		}},
		{"only what is needed", "y@a1", "x@a1", func(s *scene) { s.x.Resources, s.aside = cpu(1), cpu(9) }},
	})
}

func TestSlots(t *testing.T) {
	two := func(s *scene) { s.change("a1", func(w *model.Worker) { w.Slots = new(2) }) }
	try(t, check.ErrSlot, []trial{
		{"too high", "x@a1/1", "x@a1/2", two},
		{"negative", "x@a1/7", "x@a1/-1", func(*scene) {}},
		{"another job's", "x@a1/1", "x@a1/0", func(s *scene) { s.other("bob", "db", "x@a1/0") }},
		{"one for a job", "x@a1/1 y@a1/1", "x@a1/1 y@a1/0", func(*scene) {}},
		{"one in place of a lost one", "x@a1/1", "x@a1/1 x@a1/0", func(s *scene) { s.hold(s.job, "x@a1/5"); two(s) }},
	})
}

func TestDevices(t *testing.T) {
	gpus := func(s *scene) {
		s.x.Resources = model.Resources{"gpu": 2 * model.Unit}
		s.change("a1", func(w *model.Worker) { w.Devices = model.Devices{"gpu": {"0", "1", "2", "3"}} })
		s.change("a2", func(w *model.Worker) { w.Capacity = s.x.Resources })
	}
	try(t, check.ErrDevices, []trial{
		{"too few", "x@a1#0#1", "x@a1#0", gpus},
		{"none", "x@a2", "x@a1", gpus},
		{"not the worker's", "x@a1#2#3", "x@a1#3#4", gpus},
		{"the worker lists none", "x@a2", "x@a2#0#1", gpus},
		{"twice in a task", "x@a1#1#0", "x@a1#0#0", gpus},
		{"in two tasks", "x@a1#0#1 x@a1#2#3", "x@a1#0#1 x@a1#1#2", gpus},
		{"not needed", "y@a1", "y@a1#0", gpus},
		{"released", "x@a1#0#1", "x@a1#2#3", func(s *scene) {
			gpus(s)
			s.hold(s.job, "x@a1#0#1 x@a1#2#3")
			s.Release(s.job.ID(), s.tasks("x@a1#0#1")[0])
		}},
	})
}

func TestMaxPer(t *testing.T) {
	one := func(scope model.Scope, held string) func(*scene) {
		return func(s *scene) { s.x.MaxPer = map[model.Scope]int{scope: 1}; s.hold(s.job, held) }
	}
	try(t, check.ErrMaxPer, []trial{
		{"slot", "x@a1/0 x@a1/1", "x@a1/1 x@a1/1", one("slot", "")},
		{"worker", "x@a1 x@a2 y@a1", "x@a1 x@a1", one("worker", "")},
		{"label, already broken", "x@b1", "x@a2", one("rack", "x@a1 x@a1")},
	})
}

func TestApart(t *testing.T) {
	fromDB := func(ref string, set func(*scene)) func(*scene) {
		return func(s *scene) { s.job.Apart = rule("rack", "x", ref); s.PutJob(s.job); set(s) }
	}
	try(t, check.ErrApart, []trial{
		{"workers", "x@a1 x@a1 y@a2", "x@a1 y@a1", func(s *scene) { s.job.Apart = rule("", "x", "y") }},
		{"slots", "x@a1/0 y@a1/1", "x@a1/1 y@a1/1", func(s *scene) { s.job.Apart = rule("slot", "x", "y") }},
		{"from itself", "x@a1 x@b1", "x@a1 x@a2", func(s *scene) { s.job.Apart = rule("rack", "x", "x") }},
		{"already broken", "x@a2", "x@a1", func(s *scene) { s.job.Apart = rule("", "x", "y"); s.hold(s.job, "x@a1 y@a1") }},
		{"stated by the other job", "x@b1 y@a2", "x@a2", func(s *scene) { s.other("bob", "db", "y@a1", rule("rack", "y", "etl/x")...) }},
		{"stated by a removed job", "x@a2", "x@b1/1", func(s *scene) {
			s.other("bob", "web", "y@b1", rule("rack", "y", "etl/x")...)
			s.RemoveJob(s.other("bob", "db", "y@a1", rule("rack", "y", "etl/x")...).ID())
		}},
		{"the same user's", "x@a2", "x@b1/1", fromDB("db/y", func(s *scene) { s.other("bob", "db", "y@a1"); s.other("ann", "db", "y@b1") })},
		{"a named user's", "x@b1/1", "x@a2", fromDB("bob/db/y", func(s *scene) { s.other("bob", "db", "y@a1"); s.other("ann", "db", "y@b1") })},
		{"relabelled", "x@a2", "x@b1", fromDB("db/y", func(s *scene) {
			s.other("ann", "db", "y@a1")
			s.change("a1", func(w *model.Worker) { w.Labels = map[string]string{"rack": "b"} })
		})},
	})
}

func TestRulesFollowOtherJobs(t *testing.T) {
	s := newScene()
	s.job.Apart = rule("rack", "x", "db/y")
	s.PutJob(s.job)
	s.other("bob", "db", "y@a1")
	rival := s.other("cy", "db", "")
	require.NoError(t, s.admit(s.tasks("x@a2")))
	s.RemoveJob(rival.ID())
	require.ErrorIs(t, s.admit(s.tasks("x@a2")), check.ErrApart)
}

func TestAnotherJobsRuleOverSlotsOutlastsAnUpdate(t *testing.T) {
	s := newScene()
	s.PutJob(s.job)
	s.other("ann", "db", "", rule("slot", "y", "etl/x", "etl/x")...)
	s.hold(s.job, "x@a1/0")
	s.PutJob(s.job)
	require.NoError(t, s.admit(s.tasks("x@a1/1")))
}

func TestRefusedPlacementHoldsNothing(t *testing.T) {
	s := newScene()
	s.x.MaxPer = map[model.Scope]int{"worker": 1}
	s.PutJob(s.job)
	require.ErrorIs(t, s.admit(s.tasks("x@a1 x@a1")), check.ErrMaxPer)
	require.NoError(t, s.admit(s.tasks("x@a1")))
}

func TestTogether(t *testing.T) {
	holding := func(held string) func(*scene) {
		return func(s *scene) { s.job.Together = rule("rack", "x", "y"); s.hold(s.job, held) }
	}
	try(t, check.ErrTogether, []trial{
		{"none held", "x@a1 y@a2", "x@a1 y@b1", holding("")},
		{"held", "x@a2", "x@b1", holding("y@a1")},
		{"already broken", "x@a2 x@b1", "x@c1", holding("y@a1 y@b1")},
	})
}

func TestMinDomains(t *testing.T) {
	racks := func(n, waiting int, set func(*scene)) func(*scene) {
		return func(s *scene) {
			s.x.MinDomains, s.due["x"] = map[model.Scope]int{"rack": n}, check.Due{Waiting: waiting}
			set(s)
		}
	}
	try(t, check.ErrMinDomains, []trial{
		{"whole", "x@a1 x@a2 x@b1", "x@a1 x@a2 x@a1", racks(2, 3, func(*scene) {})},
		{"in part", "x@a1", "x@a1 x@a2", racks(3, 3, func(*scene) {})},
		{"the last few", "x@a1 x@b1", "x@a1 x@a2", racks(3, 2, func(*scene) {})},
		{"already out of reach", "x@b1", "x@a2", racks(3, 1, func(s *scene) { s.hold(s.job, "x@a1 x@a1") })},
		{"too small a count", "y@a1", "x@a1 x@b1 x@c1", racks(4, 3, func(*scene) {})},
		{"too few eligible", "y@a1", "x@a1", racks(3, 3, func(s *scene) { s.x.Selector = model.Selector{"rack": {"a", "b"}} })},
		{"slots", "x@a1/0", "x@a1/0 x@a1/0", func(s *scene) {
			s.x.MinDomains, s.x.Selector = map[model.Scope]int{"slot": 3}, model.Selector{"rack": {"a"}}
		}},
	})
}

func TestStrictAsks(t *testing.T) {
	asks := func(due check.Due, held string) func(*scene) {
		return func(s *scene) {
			s.x.Locality = []model.Ask{{Worker: "a1", Strict: true}, {Rack: "a", Count: 2, Strict: true}, {Rack: "c", Count: 3}}
			s.due["x"] = due
			s.hold(s.job, held)
		}
	}
	done := model.Draws{Workers: map[string]int{"a1": 1}, Racks: map[string]int{"a": 1}}
	try(t, check.ErrLocality, []trial{
		{"a worker serves its rack", "x@b1", "x@b1 x@b1", asks(check.Due{Waiting: 3}, "")},
		{"a rack does not serve its worker", "x@a2 x@a2 x@a1", "x@a2 x@a2 x@a2", asks(check.Due{Waiting: 3}, "")},
		{"held", "x@b1 x@a2", "x@b1 x@b1", asks(check.Due{Waiting: 2}, "x@a1")},
		{"succeeded", "x@b1 x@a2", "x@b1 x@b1", asks(check.Due{Waiting: 2, Done: done}, "")},
		{"already out of reach", "x@a1", "x@a2", asks(check.Due{Waiting: 1}, "")},
	})
}

// BenchmarkAdmit takes jobs through their whole life on 5,000 workers.
func BenchmarkAdmit(b *testing.B) {
	for _, shape := range []struct{ groups, count, pairs int }{{1, 1, 0}, {10, 1000, 5}, {9000, 1, 50_000}} {
		b.Run(fmt.Sprint(shape), func(b *testing.B) {
			books, job := check.NewTasks(), &model.Job{User: "ann", Name: "etl"}
			for w := range 5000 {
				books.PutWorker(&model.Worker{Name: strconv.Itoa(w), Capacity: cpu(64)})
			}
			var tasks []check.Task
			for g := range shape.groups {
				job.Groups = append(job.Groups, model.Group{Name: strconv.Itoa(g), Count: &shape.count, Resources: cpu(1)})
				for range shape.count {
					tasks = append(tasks, check.Task{Group: job.Groups[g].Name, Worker: strconv.Itoa(len(tasks) % 5000), Resources: job.Groups[g].Resources})
				}
			}
			for p := range shape.pairs {
				job.Apart = append(job.Apart, rule("", strconv.Itoa(p%shape.groups), strconv.Itoa((p+1+p/shape.groups)%shape.groups))...)
			}
			for b.Loop() {
				books.PutJob(job)
				if err := books.Admit(job.ID(), tasks, func(string) check.Due { return check.Due{Waiting: shape.count} }, nil); err != nil {
					b.Fatal(err)
				}
				for _, task := range tasks {
					books.Release(job.ID(), task)
				}
				books.RemoveJob(job.ID())
			}
		})
	}
}
