package replay

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// DefaultSlack lets a job wait for twice as long as it books.
const DefaultSlack = 3

// minLeeway keeps the shortest jobs from having windows of seconds, which nobody would ask for.
const minLeeway = 5 * time.Minute

// Reserve says which jobs ask for a reservation as they arrive, and for what.
type Reserve struct {
	// Share of the jobs ask, as picked by Seed. A larger share has all those of a smaller.
	Share Fraction
	Seed  uint64
	// Slack is the time from a job's arrival to its deadline, over the time that it books. Zero means DefaultSlack.
	Slack  float64
	Prefer model.Leaning
}

// An Ask is a job's for a reservation of one gang that holds all its tasks.
type Ask struct {
	Duration, Deadline time.Duration
	Prefer             model.Leaning
}

// of returns nil unless the job is picked. That follows from its place in the log alone, so that layouts can be compared.
func (r *Reserve) of(j *Job, place int) *Ask {
	booked := max(j.TimeLimit, j.RunTime)
	if r == nil || booked > time.Duration(model.MaxDuration) ||
		rand.New(rand.NewPCG(r.Seed, uint64(place))).Float64() >= float64(r.Share) { //nolint:gosec // it has to repeat
		return nil
	}
	window := duration(min(cmp.Or(r.Slack, DefaultSlack)*booked.Seconds(), horizon.Seconds()))
	return &Ask{Duration: booked, Deadline: j.Arrival + max(window, booked+minLeeway), Prefer: r.Prefer}
}

func (j *Job) request() *model.Request {
	return &model.Request{Reservation: model.Reservation{
		Name: j.Name, User: j.User, Queue: j.Queue, Deadline: epoch.Add(j.Ask.Deadline), Prefer: j.Ask.Prefer,
		Stages: []model.Stage{{Resources: j.size(), Count: j.Tasks, Gang: j.Tasks, Duration: model.Duration(j.Ask.Duration)}},
	}}
}

// makeReservable lets each queue in which a job asks book the whole cluster, unless it is reservable already. It names those that it changed.
func makeReservable(cluster *scheduling.Proposal, jobs []Job) (made []string) {
	whole, asked := model.Resources{}, map[string]bool{}
	for _, w := range cluster.Workers {
		whole.Add(w.Capacity, 1)
	}
	for i := range jobs {
		if jobs[i].Ask != nil {
			asked[jobs[i].Queue] = true
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(asked), model.CompareQueues) {
		at := slices.IndexFunc(cluster.Queues, func(q model.Queue) bool { return q.Name == name })
		if at < 0 {
			at, cluster.Queues = len(cluster.Queues), append(cluster.Queues, model.Queue{Name: name})
		}
		if q := &cluster.Queues[at]; q.Reservable == nil {
			q.Reservable, made = &model.Reservable{Capacity: whole}, append(made, name)
		}
	}
	return made
}
