package scheduling_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func limited(limit time.Duration, g model.Group) model.Group {
	g.TimeLimit = model.Duration(limit)
	return g
}

// runFor has each task of a job whose name begins with a letter succeed after that letter's time.
func (c *cluster) runFor(times map[byte]time.Duration) {
	c.outcome = func(a *attempt) model.State {
		if d, ends := times[a.Name[0]]; ends && c.now.Sub(a.began) >= d {
			return model.Succeeded
		}
		return ""
	}
}

func TestJ5GangIsNotStarvedByAStreamOfSmallJobs(t *testing.T) {
	const longest = 20 * time.Second
	for name, s := range map[string]struct {
		limit    time.Duration
		queue    string
		settings model.Queue
		userMax  model.Amount
		failOver bool
	}{
		"without time limits":             {},
		"with time limits":                {limit: longest},
		"from another queue":              {queue: "root.other"},
		"under a max":                     {settings: model.Queue{Bounds: model.Bounds{Max: memory(8)}}},
		"under a limit on jobs":           {settings: model.Queue{MaxRunningJobs: new(4)}},
		"under a user's max":              {userMax: 8},
		"in a queue that has a min":       {settings: guaranteed("", 8)},
		"across a failover":               {failOver: true},
		"with both limits and a failover": {limit: longest, failOver: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := clusterOf(t, 4, 4, s.settings.Max["memory"]+s.userMax)
			c.putUser(model.User{Name: "ana", Cap: model.Cap{Max: memory(cmp.Or(s.userMax, 100))}})
			s.settings.Name = model.DefaultQueue
			c.putQueues(s.settings, model.Queue{Name: "root.other"})
			c.runFor(map[byte]time.Duration{'s': longest})
			var arrived time.Time
			for second := 0; len(c.runningTasks("gang")) == 0; second++ {
				switch {
				case second == 30:
					c.submit(gang("gang", group("g", 8, 1)))
					arrived = c.now
				case second == 42 && s.failOver:
					c.failOver()
				case second%3 == 0 && (second > 30 || second%6 == 0):
					c.submit(in(s.queue, job(fmt.Sprint("s", second), limited(s.limit, group("g", 1, 2)))))
				}
				require.Less(t, second, 200, "it starves")
				c.pass(time.Second)
			}
			require.LessOrEqual(t, c.now.Sub(arrived), longest+3*time.Second)
			require.Equal(t, s.limit == 0, c.preempted > 0, "%d were preempted", c.preempted)
			require.Nil(t, c.job("gang").Claim)
		})
	}
}

func TestHeldRoomIsLentToTasksThatEndFirstOrThatTheGangCanSpare(t *testing.T) {
	c := clusterOf(t, 10)
	c.runFor(map[byte]time.Duration{'r': 5 * time.Minute, 's': time.Minute})
	c.submit(job("running", limited(5*time.Minute, group("g", 1, 4))))
	c.rounds(3)
	c.submit(gang("gang", group("g", 9, 1)))
	c.submit(job("long", limited(time.Hour, group("g", 1, 2))))
	c.submit(job("endless", group("g", 5, 1)))
	c.submit(job("short", limited(time.Minute, group("g", 5, 1))))
	c.pass(10 * time.Second)
	require.Equal(t, map[string]int{"running": 1, "endless": 1, "short": 5}, c.tasksByJob())
	c.pass(2 * time.Minute)
	require.Equal(t, map[string]int{"running": 1, "endless": 1}, c.tasksByJob())
	require.Equal(t, model.Limit, c.job("long").Cause)
	require.Contains(t, c.job("long").Reason, "the room is held for gang ana/gang, which starts by 2001-09-09T01:51:40Z")
	require.Contains(t, c.job("gang").Reason, "will start by 2001-09-09T01:51:40Z")

	c.pass(3 * time.Minute)
	require.Equal(t, map[string]int{"gang": 9, "endless": 1}, c.tasksByJob())
	require.Zero(t, c.preempted)
}

func TestGangThatOnlyAServiceKeepsOutLetsAnotherClaim(t *testing.T) {
	c := clusterOf(t, 10)
	c.runFor(map[byte]time.Duration{'r': time.Minute})
	service := job("service", group("g", 3, 1))
	service.LongRunning = true
	c.submit(service)
	c.submit(job("running", group("g", 4, 1)))
	c.rounds(3)
	c.submit(gang("huge", group("g", 8, 1)))
	c.submit(gang("large", group("g", 6, 1)))
	c.submit(job("filler", group("g", 99, 1)))
	c.pass(70 * time.Second)
	require.Equal(t, map[string]int{"service": 3, "large": 6, "filler": 1}, c.tasksByJob())
}

func TestBorrowerGivesBackItsPlaceUnderALimitToo(t *testing.T) {
	c := clusterOf(t, 10)
	c.putQueues(model.Queue{Name: "root.a", MaxRunningJobs: new(1)})
	c.fill(job("blocker", group("g", 1, 5)), in("root.a", gang("gang", group("g", 8, 1))), in("root.a", job("small", group("g", 1, 1))))
	require.Len(t, c.runningTasks("small"), 1)
	c.finish("blocker", "", model.Succeeded)
	c.round()
	c.settle(func() { require.LessOrEqual(t, len(c.tasksByJob()), 1) })
	require.Equal(t, map[string]int{"gang": 8}, c.tasksByJob())
}

func TestClaimOutlastsAnotherGangsBackoff(t *testing.T) {
	c := clusterOf(t, 10)
	c.fill(gang("first", group("g", 2, 3)), gang("gang", group("g", 10, 1)), job("small", group("g", 99, 1)))
	c.conclude(c.runningTasks("first")[0], model.Failed)
	c.pass(time.Minute)
	c.finish("first", "", model.Succeeded)
	c.pass(time.Second)
	require.Equal(t, map[string]int{"gang": 10}, c.tasksByJob())
}

func TestHeldRoomIsKeptFromAppealsAndFreedWithTheClaim(t *testing.T) {
	for name, end := range map[string]func(*cluster){
		"deleted":       func(c *cluster) { c.deleteJob("gang") },
		"above its max": func(c *cluster) { c.putQueues(model.Queue{Name: "root.g", Bounds: model.Bounds{Max: memory(2)}}) },
	} {
		c := clusterOf(t, 10)
		c.putQueues(model.Queue{Name: "root.g"}, model.Queue{Name: "root.s"})
		c.submit(job("running", limited(time.Hour, group("g", 7, 1))))
		c.pass(time.Second)
		c.submit(in("root.g", gang("gang", group("g", 10, 1))))
		c.submit(in("root.s", job("small", limited(9*time.Hour, group("g", 1, 2)))))
		c.pass(5 * time.Minute)
		require.Equal(t, map[string]int{"running": 7}, c.tasksByJob(), name)
		end(c)
		c.pass(time.Second)
		require.Equal(t, map[string]int{"running": 7, "small": 1}, c.tasksByJob(), name)
	}
}
