package place_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

const benchWorkers = 5000

func benchCluster(cpu int) *place.Cluster {
	c := place.New()
	for i := range benchWorkers {
		c.PutWorker(place.Worker(i), &model.Worker{
			Name: fmt.Sprint("w-", i), Labels: labels("rack", fmt.Sprint("r", i/40)),
			Capacity: model.Resources{"cpu": model.Amount(cpu) * model.Unit, "memory": model.Amount(4*cpu) * model.Unit},
		})
	}
	return c
}

func mixedSize(random *rand.Rand) model.Resources {
	return model.Resources{"cpu": model.Unit / 2 << random.IntN(4), "memory": model.Unit << random.IntN(5)}
}

func put(c *place.Cluster, spec *model.Job) *place.Job {
	j := c.PutJob(spec)
	for i := range spec.Groups {
		j.Group(spec.Groups[i].Name).Want(place.Demand{Count: spec.Groups[i].Tasks()})
	}
	return j
}

func seatsIn(r place.Round) (seats int) {
	for _, p := range r.Placed {
		seats += len(p.Seats)
	}
	return seats
}

// mixedJobs makes jobs that have a number of tasks in all.
func mixedJobs(tasks, groups, count int, change func(*model.Job)) (specs []*model.Job) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range tasks / groups / count {
		spec := &model.Job{User: "ana", Name: fmt.Sprint("job-", i)}
		for k := range groups {
			spec.Groups = append(spec.Groups, model.Group{Name: fmt.Sprint("g", k), Count: &count, Resources: mixedSize(random)})
		}
		change(spec)
		specs = append(specs, spec)
	}
	return specs
}

func BenchmarkBurst(b *testing.B) {
	const tasks = 100_000
	plain := func(*model.Job) {}
	ruled := func(j *model.Job) {
		j.Apart = rule("worker", "g0", "g1")
		j.Groups[0].MaxPer, j.Groups[1].MaxPer = map[model.Scope]int{"worker": 1}, map[model.Scope]int{"worker": 2, "rack": 10}
	}
	for _, burst := range []struct {
		name  string
		cpu   int
		specs []*model.Job
	}{
		{"plain", 64, mixedJobs(tasks, 2, 50, plain)},
		{"one task each", 64, mixedJobs(tasks, 1, 1, plain)},
		{"spread", 64, mixedJobs(tasks, 2, 50, func(j *model.Job) { j.Policy = model.Spread })},
		{"maxPer and apart", 64, mixedJobs(tasks, 2, 50, ruled)},
		{"too many", 32, mixedJobs(tasks, 2, 50, plain)},
	} {
		b.Run(burst.name, func(b *testing.B) {
			placed := 0
			for b.Loop() {
				c := benchCluster(burst.cpu)
				for _, spec := range burst.specs {
					put(c, spec)
				}
				placed = seatsIn(c.Place(time.Time{}))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*placed), "ns/task")
			b.ReportMetric(float64(placed), "placed")
		})
	}
}

func BenchmarkLifeOfOneTask(b *testing.B) {
	c := benchCluster(64)
	for _, spec := range mixedJobs(50_000, 1, 10, func(*model.Job) {}) {
		put(c, spec)
	}
	c.Place(time.Time{})
	specs, i := mixedJobs(100, 1, 1, func(j *model.Job) { j.User = "bo" }), 0
	for b.Loop() {
		i++
		j := put(c, specs[i%len(specs)])
		p := c.Place(time.Time{}).Placed[0]
		p.Group.Release(p.Seats[0])
		c.RemoveJob(j)
	}
}

// One task ends on a full cluster, and one of 10,000 waiting jobs takes its place.
func BenchmarkLongQueue(b *testing.B) {
	for _, count := range []int{1, 8} {
		b.Run(fmt.Sprint("gangs of ", count), func(b *testing.B) {
			c := benchCluster(4)
			filler := put(c, &model.Job{Name: "filler", Groups: []model.Group{group("a", 4*benchWorkers, 1)}})
			seat := c.Place(time.Time{}).Placed[0].Seats[0]
			var jobs []*place.Job
			for _, spec := range mixedJobs(10_000*count, 1, count, func(j *model.Job) { j.Gang = true }) {
				jobs = append(jobs, put(c, spec))
			}
			require.Len(b, c.Place(time.Time{}).Blocked, len(jobs))
			for b.Loop() {
				filler.Group("a").Release(seat)
				for _, p := range c.Place(time.Time{}).Placed {
					p.Group.Release(p.Seats[0])
					p.Group.Want(place.Demand{Count: count})
				}
				seat = filler.Group("a").Hold(seat.Worker, model.AnySlot, cpus(1))
			}
		})
	}
}
