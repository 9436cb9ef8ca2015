// Package simulation_test runs the leader's own code against a model of etcd and of workers, in simulated time.
// One seed decides everything that happens, and the promises' checkers judge the history.
package simulation_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/model"
)

var (
	keys   = records.Under("/")
	origin = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	never  = origin.AddDate(100, 0, 0)
)

type cluster struct {
	// monitored means that workers await a welcome, and that the leader is scraped.
	monitored bool

	t      *testing.T
	random *rand.Rand
	bug    bug
	now    time.Time
	// Nothing goes wrong unless it is stormy. While it is finishing, every task succeeds.
	stormy, finishing bool
	// followers is how many in three of the workers follow changes of role.
	followers int

	etcd store
	// stragglers are transactions whose senders have given up on them.
	stragglers []transaction
	// leader is nil while the post is vacant. Other coordinators have been deposed, and may not know it.
	leader       *coordinator
	coordinators []*coordinator
	terms        int
	workers      []*worker
	// reruns are what users put back when they mend a job's spec.
	reruns map[string]model.Incarnation

	history promise.History
	failure error
}

func newCluster(t *testing.T, seed uint64, planted bug) *cluster {
	t.Helper()
	c := &cluster{t: t, random: rand.New(rand.NewPCG(seed, 7)), bug: planted, now: origin, history: promise.History{Keys: keys}}
	c.etcd.records, c.reruns, c.followers = map[string]mirror.Record{}, map[string]model.Incarnation{}, c.random.IntN(4)
	c.monitored = seed%7 == 6
	return c
}

func (c *cluster) fail(err error) {
	if c.failure == nil {
		c.failure = fmt.Errorf("revision %d: %w", c.etcd.revision(), err)
	}
}

// mishap is true one time in n during a storm, and happens at all other times.
func (c *cluster) mishap(n int) bool  { return c.stormy && c.random.IntN(n) == 0 }
func (c *cluster) happens(n int) bool { return !c.mishap(n) }

// somewhereFrom is how far a watch gets that must reach a revision.
func (c *cluster) somewhereFrom(revision int64) int64 {
	if behind := c.etcd.revision() - revision; behind > 0 && c.mishap(3) {
		return revision + c.random.Int64N(behind)
	}
	return c.etcd.revision()
}

func (c *cluster) pass(d time.Duration) {
	c.now = c.now.Add(d)
	for _, w := range c.workers {
		w.age()
	}
	c.workers = slices.DeleteFunc(c.workers, func(w *worker) bool { return w.dead && !w.registered() })
}

func (c *cluster) instant() promise.Instant {
	return promise.Instant{Time: c.now, Revision: c.etcd.revision()}
}

// depose ends the leader's lease, and leaves its process as it is.
func (c *cluster) depose() {
	if c.leader != nil {
		c.etcd.write(mirror.Record{Key: c.leader.key})
		c.leader = nil
	}
}

func (c *cluster) stop() {
	for _, l := range c.coordinators {
		l.kill()
	}
}

// verdict ends the run.
func (c *cluster) verdict() error {
	c.stop()
	c.history.Commits, c.history.Final = c.etcd.commits, c.etcd.all()
	return errors.Join(c.failure, promise.Check(c.history), checkEvents(c.history))
}
