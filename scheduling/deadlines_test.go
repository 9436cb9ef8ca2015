package scheduling_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// anyRequest comes with the job that it is for.
func (c *cluster) anyRequest(name string) (model.Reservation, model.Job) {
	n := c.random.IntN
	seconds := func(least, most int) time.Duration { return time.Duration(least+n(most-least+1)) * time.Second }
	arrival := seconds(0, 40) * time.Duration(min(1, n(4)))
	spec := c.window(name, arrival, arrival+seconds(10, 120))
	spec.User, spec.Prefer = fmt.Sprint("u", n(3)), []model.Leaning{model.Early, model.Late}[n(2)]
	spec.Order = []model.StageOrder{model.AllStages, model.Sequence, model.NoGap}[n(3)]
	job := model.Job{Name: name, User: spec.User, Reservation: name, Retention: model.MaxDuration}
	stages := 1 + n(3)
	job.Gang = n(2) == 0 && (stages == 1 || spec.Order != model.AllStages)
	for i := range stages {
		s := stage(1+n(4), model.Amount(1+n(4)), seconds(4, 30))
		if !job.Gang {
			s.Count *= 1 + n(3)
		}
		g := staged(i, group(fmt.Sprint("g", i), s.Count, s.Resources["memory"]))
		if i > 0 && spec.Order != model.AllStages {
			g.After = []string{fmt.Sprint("g", i-1)}
		}
		spec.Stages, job.Groups = append(spec.Stages, s), append(job.Groups, g)
	}
	return spec, job
}

// A twist is one feature that a random cluster has, and that a booking has to be kept beside.
type twist string

const (
	plainly       twist = "plain"
	withSlots     twist = "slots"
	withDevices   twist = "devices"
	withPools     twist = "pools"
	withLending   twist = "lending"
	withEitherOr  twist = "several pools"
	withSelectors twist = "selectors"
	withUserMax   twist = "user's max"
	withReplicas  twist = "replicas"
	withSmaller   twist = "smaller tasks"
	withMaxPer    twist = "maxPer"
	withNoStages  twist = "unnamed stages"
	withFailovers twist = "failovers"
	withDeletions twist = "deletions"
)

// A race is a random history of requests and of other jobs, on a cluster with one twist.
type race struct {
	*cluster
	twist    twist
	accepted map[string]model.Reservation
	others   []string
}

func newRace(t *testing.T, seed uint64, twists []twist) *race {
	r := &race{cluster: newCluster(t, seed), twist: twists[seed%uint64(len(twists))], accepted: map[string]model.Reservation{}}
	r.addWorkers()
	r.addQueues()
	r.endTasks()
	return r
}

func (r *race) hasPools() bool {
	return r.twist == withPools || r.twist == withLending || r.twist == withEitherOr
}

func (r *race) addWorkers() {
	n := r.random.IntN
	for i := range 2 + n(3) {
		w := model.Worker{Name: fmt.Sprint("w", i), Capacity: memory(model.Amount(4 + n(8))), Labels: map[string]string{"zone": fmt.Sprint(i % 2)}}
		switch {
		case r.twist == withSlots:
			w.Slots = new(1 + n(3))
		case r.twist == withDevices:
			w.Devices, w.Capacity["gpu"] = model.Devices{"gpu": {"a", "b", "c"}}, 3*model.Unit
		case r.hasPools() && i%2 == 1:
			w.Pool = "p"
		}
		r.joinAs(w)
	}
}

func (r *race) addQueues() {
	n, plan := r.random.IntN, reservable(100)
	if plan.Reservable.Capacity["gpu"] = 100 * model.Unit; n(3) == 0 {
		plan.Max, plan.MaxRunningJobs = memory(12), new(n(3))
	}
	r.putQueues(plan, guaranteed("root.a", model.Amount(n(4))), model.Queue{Name: "root.b"})
	if r.twist == withUserMax {
		r.putUser(model.User{Name: "*", Cap: model.Cap{Max: memory(9)}})
	}
	if r.twist == withLending {
		r.direct("lend", func(p *scheduling.Planner) {
			p.PutPool(model.Pool{Name: "p", Lend: true})
			p.PutPool(model.Pool{Name: "default", Lend: true})
		})
	}
}

// endTasks has tasks take anything up to a little less than they have booked, and victims all the time that they are given.
func (r *race) endTasks() {
	r.outcome = func(a *attempt) model.State {
		takes := time.Duration(5+int(a.Token)%97) * time.Second
		if spec, booked := r.accepted[a.Name]; booked {
			takes = min(takes, time.Duration(spec.Stages[a.Group[1]-'0'].Duration)-3*time.Second)
		}
		return map[bool]model.State{true: model.Succeeded}[r.now.Sub(a.began) >= takes]
	}
	r.slowToStop()
}

func (r *race) confine(g *model.Group) {
	switch n := r.random.IntN; {
	case n(2) == 0:
	case r.twist == withDevices:
		g.Resources["gpu"] = model.Unit
	case r.twist == withEitherOr && n(3) > 0:
		g.Pools = []string{"default", "p"}
	case r.hasPools():
		g.Pools = []string{"p"}
	case r.twist == withSelectors:
		g.Selector = model.Selector{"zone": {fmt.Sprint(n(2))}}
	}
}

func (r *race) meddle(name string) {
	switch n := r.random.IntN; {
	case r.twist == withReplicas:
		s := set(name, 1+n(3), 1+n(2))
		s.Resources = memory(model.Amount(1 + n(2)))
		r.apply(s)
	case r.twist == withDeletions && len(r.others) > 0:
		r.deleteJob(r.others[0])
		r.others = r.others[1:]
	default:
		r.failOver()
	}
}

func (r *race) submitOther(name string) {
	n := r.random.IntN
	other := in([]string{"root.a", "root.b", planQueue}[n(3)], job(name, group("g", 1+n(6), model.Amount(1+n(3)))))
	other.Gang, other.LongRunning, other.Priority, other.User = n(3) == 0, n(3) == 0, n(2), fmt.Sprint("u", n(3))
	if r.confine(&other.Groups[0]); r.twist == withMaxPer {
		other.Groups[0].MaxPer = map[model.Scope]int{model.WorkerScope: 1 + n(2)}
	}
	r.submit(other)
	r.others = append(r.others, name)
}

func (r *race) submitBooked(name string) {
	spec, job := r.anyRequest(name)
	for i := range job.Groups {
		g, s := &job.Groups[i], &spec.Stages[i]
		r.confine(g)
		s.Resources, s.Pools, s.Selector = g.Resources, g.Pools, g.Selector
		if r.twist == withNoStages {
			g.Stage = nil
		} else if r.twist == withSmaller && !job.Gang {
			g.Count, g.Resources = new(s.Count*int(s.Resources["memory"])), memory(1)
		}
	}
	r.request(spec)
	if r.cycle(always); r.verdict(spec).Accepted {
		r.accepted[name] = spec
		r.submit(job)
	}
}

func (r *race) waitUntil(end time.Time) {
	const mostBetween = 4000
	for ; r.twist == withFailovers && r.now.Add(mostBetween*time.Millisecond).Before(end); r.failOver() {
		r.pass(time.Duration(r.random.IntN(mostBetween)) * time.Millisecond)
	}
	r.passUntil(moment.Latest(r.now, end))
}

func (r *race) run() {
	acts := []func(string){r.meddle, r.submitOther, r.submitOther, r.submitOther, r.submitBooked, r.submitBooked, r.submitBooked, r.submitBooked}
	for i := range 25 {
		acts[r.random.IntN(len(acts))](fmt.Sprint("j", i))
		r.waitUntil(r.now.Add(time.Duration(r.random.IntN(8000)) * time.Millisecond))
	}
	r.waitForDeadlines()
}

func (r *race) waitForDeadlines() {
	var last time.Time
	for _, spec := range r.accepted {
		last = moment.Latest(last, spec.Deadline)
	}
	r.waitUntil(last)
}

func TestEveryAcceptedDeadlineIsMet(t *testing.T) {
	twists := []twist{
		plainly, withSlots, withDevices, withPools, withLending, withEitherOr, withSelectors,
		withUserMax, withReplicas, withSmaller, withMaxPer, withNoStages, withFailovers, withDeletions,
	}
	var kept atomic.Int64
	t.Cleanup(func() { require.Positive(t, kept.Load()) })
	for seed := range seeds(7 * uint64(len(twists))) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r := newRace(t, seed, twists)
			r.run()
			kept.Add(int64(len(r.accepted)))
			for name, spec := range r.accepted {
				status := r.job(name)
				require.Equal(t, model.JobSucceeded, status.State, "%s; %s: %+v\n%+v", r.twist, name, status, r.verdict(spec))
				require.False(t, status.Ended.After(spec.Deadline), "%s; %s ended at %v: %+v", r.twist, name, status.Ended, r.verdict(spec))
			}
		})
	}
}

// The harness fails a cluster that breaks a rule, or never comes to rest.
func TestBookingsOnWorkersThatComeAndGoLetTheClusterRest(t *testing.T) {
	// In these, a gang wins ordinary room while its booking is on a worker that has gone.
	histories := []uint64{54, 546}
	for seed := range seeds(20) {
		histories = append(histories, seed)
	}
	twists := []twist{plainly, withSlots, withSelectors, withEitherOr, withPools}
	for _, seed := range histories {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r, plan := newRace(t, seed, twists), reservable(100)
			plan.Reservable.Grace = model.Duration(5 * time.Second)
			r.putQueues(plan)
			var gone []model.Worker
			for i := range 25 {
				switch act, name := r.random.IntN(10), fmt.Sprint("j", i); {
				case act < 2 && len(r.workers) > 1 && i > 4:
					w := r.workerNames()[r.random.IntN(len(r.workers))]
					gone = append(gone, r.workers[w].spec)
					r.kill(w)
					r.cycle(always)
				case act < 3 && len(gone) > 0:
					r.joinAs(gone[0])
					gone = gone[1:]
				case act < 5:
					r.submitOther(name)
				default:
					r.submitBooked(name)
				}
				r.pass(time.Duration(r.random.IntN(5000)) * time.Millisecond)
			}
			r.waitForDeadlines()
			for name, spec := range r.accepted {
				require.Contains(t, []model.ReservationState{model.Over, model.Dropped}, r.verdict(spec).State, name)
			}
		})
	}
}
