// Package mixed makes seeded clusters with every kind of object in them, and the changes that such a cluster sees.
// For each worker a cluster has 100 replicas, 10 tasks that can run, and one reservation.
package mixed

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/coordinator/coordinator/model"
)

// What a cluster has for each worker.
const (
	ReplicasEach = 100
	TasksEach    = 10
)

// A Cluster is the specs of one. Its New methods draw more objects of the same mix, and do not add them.
type Cluster struct {
	Workers []model.Worker
	Queues  []model.Queue
	Users   []model.User
	// Sets begin with three huge ones, which have 60% of the replicas.
	Sets []model.PartitionSet
	// Jobs can all run at once. Those of the Backlog wait behind their queue's limit, but for one.
	Jobs, Backlog []model.Job
	Reservations  []model.Reservation

	random           *rand.Rand
	size             int
	now              time.Time
	leaves, bookable []string
	drawn            struct{ workers, sets, jobs, reservations int }
}

// New makes a cluster of at least ten workers. Its reservations are for the week that begins a day after now.
func New(seed uint64, workers int, now time.Time) *Cluster {
	c := &Cluster{random: rand.New(rand.NewPCG(seed, 0)), size: workers, now: now.UTC().Truncate(time.Hour)} //nolint:gosec // seeded on purpose
	for range workers {
		c.Workers = append(c.Workers, c.NewWorker())
	}
	c.addQueues()
	c.addSets()
	c.addJobs()
	for range workers {
		c.Reservations = append(c.Reservations, c.NewReservation())
	}
	return c
}

func (c *Cluster) chance(p float64) bool { return c.random.Float64() < p }

// upTo is log-uniform, from 1.
func (c *Cluster) upTo(most int) int {
	return int(math.Pow(float64(most+1), c.random.Float64()))
}

// weighted picks a position in proportion to its weight.
func (c *Cluster) weighted(weights ...float64) int {
	total := 0.0
	for _, w := range weights {
		total += w
	}
	at := c.random.Float64() * total
	for i, w := range weights {
		if at -= w; at < 0 {
			return i
		}
	}
	return len(weights) - 1
}

func pick[T any](c *Cluster, among ...T) T { return among[c.random.IntN(len(among))] }

const gibibyte = 1 << 30 * model.Unit

func cpuAndMemory(cpu, gibibytes int) model.Resources {
	return model.Resources{"cpu": model.Amount(cpu) * model.Unit, "memory": model.Amount(gibibytes) * gibibyte}
}

func (c *Cluster) taskSize() model.Resources {
	cpu := 1 << c.weighted(6, 3, 1)
	return cpuAndMemory(cpu, cpu*pick(c, 1, 2, 4))
}

func (c *Cluster) selector() model.Selector {
	return pick(c, model.Selector{"disk": {"ssd"}}, model.Selector{"zone": {"a", "b", "c"}}, model.Selector{"zone": {"b", "c", "d", "e"}})
}
