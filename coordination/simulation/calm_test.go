package simulation_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/promise"
)

const (
	restLength = time.Hour
	maxRounds  = 2000
)

// calm ends every fault, and lets the writes that are still on their way land.
func (c *cluster) calm() {
	for _, w := range c.workers {
		w.cutOff, w.stalled = false, false
	}
	if c.leader != nil && c.leader.dead {
		c.depose()
	}
	for len(c.stragglers) > 0 {
		c.landStraggler()
	}
	c.etcd.write(mirror.Record{Key: keys.Of(records.Pause)})
}

// settle runs until nothing is going to happen for some time, and requires that the leader then calls it settled.
func (c *cluster) settle(quiet time.Duration) {
	if c.leader == nil {
		c.elect()
	}
	for range maxRounds {
		if c.failure != nil {
			return
		}
		if c.round() {
			c.pass(10 * time.Millisecond)
		} else if next := c.nextTimer(); next.Sub(c.now) <= quiet {
			c.pass(next.Sub(c.now))
		} else {
			c.requireSettled()
			return
		}
	}
	c.fail(errors.New("it never settles"))
}

func (c *cluster) round() (acted bool) {
	for i := 0; i < 10 && c.leader.step(); i++ {
		acted = true
	}
	for _, w := range c.workers {
		acted = w.step() || acted
	}
	return acted
}

func (c *cluster) nextTimer() time.Time {
	next := never
	if wake := c.leader.wake; !wake.IsZero() {
		next = wake.Add(-c.leader.skew)
	}
	for _, w := range c.workers {
		if w.spec.Leaving {
			w.crash() // it has waited long enough
		}
		if expiry := w.renewed.Add(ttl); w.dead && expiry.Before(next) {
			next = expiry
		}
	}
	if next.Before(c.now) {
		return c.now
	}
	return next
}

func (c *cluster) requireSettled() {
	var status records.ClusterRecord
	if err := records.Decode(c.etcd.records[keys.Of(records.ClusterStatus)].Value, &status); err != nil || !status.Settled {
		c.fail(fmt.Errorf("nothing more happens, and it is not settled: %+v", status))
	}
	for _, w := range c.workers {
		if w.spec.AwaitsWelcome && w.registered() && !w.isWelcome() {
			c.fail(fmt.Errorf("it is settled, and %s has had no welcome", w.spec.Name))
		}
	}
}

func (w *worker) isWelcome() bool {
	var welcome records.WelcomeRecord
	return records.Decode(w.etcd.records[keys.Welcome(w.spec.Name)].Value, &welcome) == nil && welcome.Incarnation == w.incarnation
}

// rest records a stretch in which nothing should happen, though the leader runs a cycle.
func (c *cluster) rest() {
	c.settle(2 * restLength)
	from := c.instant()
	c.pass(restLength)
	c.leader.wake = c.leader.Now()
	c.settle(0)
	c.recordRest(from, false)
}

// failOver records a rest in which the leader is replaced.
func (c *cluster) failOver() {
	from := c.instant()
	c.loseLeader()
	c.settle(time.Minute)
	c.recordRest(from, true)
}

func (c *cluster) loseLeader() {
	c.crashLeader()
	c.depose()
}

func (c *cluster) recordRest(from promise.Instant, failover bool) {
	if c.pass(time.Second); c.failure == nil {
		c.history.Rests = append(c.history.Rests, promise.Rest{From: from, To: c.instant(), Failover: failover})
	}
}
