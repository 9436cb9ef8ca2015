package simulation_test

import (
	"fmt"
	"time"

	"github.com/coordinator/coordinator/model"
)

const (
	workerNames = 5
	// These jobs run for ever, the second on a reservation of its own.
	longRunning = "j4"
	booked      = "own"
	reservable  = "root.r"
	// A booking of this length outlasts a history.
	ages = 1000 * time.Hour
)

var (
	queueNames = []string{"root.a", "root.b.x", "root.b.y", reservable}
	userNames  = []string{"ana", "ana", "bo"}
)

func pick[T any](c *cluster, choices ...T) T { return choices[c.random.IntN(len(choices))] }

func seconds(n int) model.Duration { return model.Duration(time.Duration(n) * time.Second) }

func memory(amount int) model.Resources { return model.Resources{"memory": model.Amount(amount)} }

func group(count, size int) model.Group {
	return model.Group{Name: "g", Count: &count, Resources: memory(size)}
}

// anyWorker usually comes back as it was, as a machine would.
func (c *cluster) anyWorker(number int) model.Worker {
	n := c.random.IntN
	spec := model.Worker{
		Name: fmt.Sprint("w", number), Address: fmt.Sprint("host", number), Labels: map[string]string{"rack": fmt.Sprint("r", number%3)},
		Capacity: memory(8 + 3*number),
	}
	if number%2 == 0 {
		spec.Slots, spec.Devices = new(2+number), model.Devices{"gpu": {"a", "b", "c"}}
	}
	switch n(12) {
	case 0:
		spec.Capacity = memory(4 + n(20))
	case 1:
		spec.MaxReplicas, spec.MaxMoving = new(2+n(6)), n(3)
	case 2:
		spec.Accepts = model.Accepts{Sets: []string{fmt.Sprint("*", n(3))}, Jobs: new(n(2) == 0)}
	case 3:
		spec.Weight, spec.OnDisk = 2, map[string][]string{fmt.Sprint("s", n(3)): {fmt.Sprint(n(4))}}
	case 4:
		spec.Pool = "spare"
	}
	return spec.WithDefaults()
}

func (c *cluster) anySet(number int) model.PartitionSet {
	n := c.random.IntN
	spec := model.PartitionSet{
		Name: fmt.Sprint("s", number), Partitions: model.Partitions{Count: n(5)}, Replicas: 1 + n(3), Resources: memory(pick(c, number, number, number, n(4))),
		Spread: pick(c, "", "rack"), Grace: seconds(2 * n(3)), MaxMoving: n(3), WarmUp: n(3) == 0, RequireState: n(8) == 0,
		Params: model.NewParams(map[string]string{"v": fmt.Sprint(n(2))}),
	}
	if n(6) == 0 {
		spec.Selector = model.Selector{"rack": {"r0", "r1"}}
	}
	return spec
}

func (c *cluster) anyJob(id model.JobID) model.Job {
	n := c.random.IntN
	job := model.Job{
		Name: id.Name, User: id.User, Queue: pick(c, queueNames...), Priority: n(2), Gang: n(3) == 0, LongRunning: id.Name == longRunning,
		Policy: pick(c, "", model.Pack, model.Spread), Grace: seconds(2 * n(2)), Backoff: model.Duration(200 * time.Millisecond),
		Retention: pick(c, seconds(2), model.MaxDuration), Search: model.SearchLimit{Steps: 20_000},
	}
	if n(3) == 0 {
		job.Queue, job.Reservation, job.PerOccurrence = "", fmt.Sprint("r", n(2)), n(4) == 0 && !job.LongRunning
		if n(2) == 0 {
			job.Gang, job.Groups = false, []model.Group{{Name: "g0", Count: new(1 + n(5)), Resources: memory(2)}}
			return job
		}
	}
	for i := range 1 + n(2) {
		job.Groups = append(job.Groups, c.anyGroup(i, job.LongRunning))
	}
	other := pick(c, model.GroupRef{Job: fmt.Sprint("j", n(5)), Group: "g0"}, model.GroupRef{Group: job.Groups[len(job.Groups)-1].Name})
	switch rule := []model.Rule{{Groups: []model.GroupRef{{Group: "g0"}, other}, Scope: pick[model.Scope](c, "worker", "rack")}}; n(8) {
	case 0:
		job.Apart = rule
	case 1:
		job.Together = rule
	}
	return job
}

func (c *cluster) anyGroup(number int, endless bool) model.Group {
	n := c.random.IntN
	g := model.Group{Name: fmt.Sprint("g", number), Count: new(n(6)), Resources: memory(n(6))}
	switch n(10) {
	case 0:
		g.MaxPer = map[model.Scope]int{pick[model.Scope](c, "slot", "worker", "rack"): 1 + n(2)}
	case 1:
		g.MinDomains = map[model.Scope]int{"rack": 2}
	case 2:
		g.Locality = []model.Ask{{Worker: fmt.Sprint("w", n(workerNames))}, {Rack: "r1", Count: 2, Strict: g.Tasks() >= 2 && n(2) == 0}}
	case 3:
		g.Resources["gpu"] = model.Unit
	case 4:
		g.Selector = model.Selector{"rack": {"r1", "r2"}}
	case 5, 6:
		if number > 0 && !endless {
			g.After = []string{"g0"}
		}
	}
	return g
}

// anyQueue preempts within the time that a history takes.
func (c *cluster) anyQueue(name string) model.Queue {
	n, wait := c.random.IntN, new(model.Wait(300*time.Millisecond))
	q := model.Queue{
		Name: name, Weight: float64(1 + n(3)), Order: pick[model.Order](c, "", "fifo"),
		Preemption: model.Preemption{BelowMin: wait, BelowShare: pick(c, wait, nil), Priority: pick(c, wait, nil), StopTimeout: new(seconds(1))},
	}
	switch n(6) {
	case 0:
		q.Min = memory(n(12))
	case 1:
		q.Max = memory(4 + n(20))
	case 2:
		q.MaxRunningJobs = new(n(3))
	}
	if name == reservable {
		q.Reservable = &model.Reservable{Capacity: model.Resources{"memory": model.Amount(20 + n(30)), "gpu": 6 * model.Unit}, Grace: seconds(2)}
	}
	return q
}

// anyReservation books within the time that a history takes, or for so long that the bookings outlast it.
func (c *cluster) anyReservation(id model.ReservationID) model.Reservation {
	n, length := c.random.IntN, pick(c, time.Second, 4*time.Second, ages)
	spec := model.Reservation{
		Name: id.Name, User: id.User, Queue: reservable, Arrival: c.now.Truncate(time.Second).Add(time.Duration(n(4)) * time.Second),
		Prefer: pick(c, model.Early, model.Early, ""), OnExpiry: pick(c, "", "", model.StopOnExpiry),
		Order: pick(c, model.AllStages, model.AllStages, model.Sequence, model.AnyStage),
	}
	window := 3*length + 5*time.Second
	if spec.Deadline = spec.Arrival.Add(window); length < ages && n(5) == 0 {
		spec.Every, spec.Until = model.Duration(window), spec.Arrival.Add(2*window)
	}
	for range pick(c, 1, 1, 2) {
		stage := model.Stage{Count: 1 + n(6), Resources: memory(pick(c, 2, 2, n(6))), Duration: model.Duration(length)}
		if stage.Gang = pick(c, 1, stage.Count); n(5) == 0 {
			stage.Resources["gpu"] = model.Unit
		}
		spec.Stages = append(spec.Stages, stage)
	}
	return spec
}
