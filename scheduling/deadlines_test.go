package scheduling_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/internal/moment"
	"github.com/coordinator/coordinator/model"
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

// furnish adds workers and queues. Tasks take anything up to a little less than they have booked, and victims all the time that they are given.
func (c *cluster) furnish(accepted map[string]model.Reservation) {
	n := c.random.IntN
	for i := range 2 + n(3) {
		c.joinWith(fmt.Sprint("w", i), model.Amount(4+n(8)))
	}
	plan := reservable(100)
	if n(3) == 0 {
		plan.Max, plan.MaxRunningJobs = memory(12), new(n(3))
	}
	c.putQueues(plan, guaranteed("root.a", model.Amount(n(4))), model.Queue{Name: "root.b"})
	c.outcome = func(a *attempt) model.State {
		takes := time.Duration(5+int(a.Token)%97) * time.Second
		if spec, booked := accepted[a.Name]; booked {
			takes = min(takes, time.Duration(spec.Stages[a.Group[1]-'0'].Duration)-3*time.Second)
		}
		return map[bool]model.State{true: model.Succeeded}[c.now.Sub(a.began) >= takes]
	}
	c.slowToStop()
}

func TestEveryAcceptedDeadlineIsMet(t *testing.T) {
	var kept atomic.Int64
	t.Cleanup(func() { require.Positive(t, kept.Load()) })
	for seed := range seeds(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, seed)
			n, accepted := c.random.IntN, map[string]model.Reservation{}
			c.furnish(accepted)
			var last time.Time
			for i := range 25 {
				switch name := fmt.Sprint("j", i); n(8) {
				case 0:
					c.failOver()
				case 1, 2, 3:
					other := in([]string{"root.a", "root.b", planQueue}[n(3)], job(name, group("g", 1+n(6), model.Amount(1+n(3)))))
					other.Gang, other.LongRunning, other.Priority = n(3) == 0, n(3) == 0, n(2)
					c.submit(other)
				default:
					spec, job := c.anyRequest(name)
					c.request(spec)
					if c.cycle(always); c.verdict(spec).Accepted {
						accepted[name], last = spec, moment.Latest(last, spec.Deadline)
						c.submit(job)
					}
				}
				c.pass(time.Duration(n(8000)) * time.Millisecond)
			}
			c.passUntil(last)
			kept.Add(int64(len(accepted)))
			for name, spec := range accepted {
				status := c.job(name)
				require.Equal(t, model.JobSucceeded, status.State, "%s: %+v\n%+v", name, status, c.verdict(spec))
				require.False(t, status.Ended.After(spec.Deadline), "%s ended at %v: %+v", name, status.Ended, c.verdict(spec))
			}
		})
	}
}
