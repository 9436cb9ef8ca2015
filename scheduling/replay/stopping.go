package replay

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// stoppers are the tasks that have been told to stop, and still hold their room.
type stoppers struct {
	// slow has each take all the time that it may, which is the worst for a deadline. Otherwise they take none.
	slow     bool
	stopping []stopper // the soonest to go first
}

type stopper struct {
	*task
	goes time.Duration
}

var defaultStopTimeout = *model.DefaultPreemption().StopTimeout

// withdraw loses a task's work, and reports whether it holds its room for a while yet.
func (c *cluster) withdraw(t *task, g *model.TaskGrant) (lingers bool) {
	if c.stop(t, model.Lost); !c.slow {
		return false
	}
	t.State = model.Stopping
	goes := c.now + time.Duration(cmp.Or(g.StopTimeout, defaultStopTimeout))
	at, _ := slices.BinarySearchFunc(c.stopping, goes+1, func(s stopper, after time.Duration) int { return cmp.Compare(s.goes, after) })
	c.stopping = slices.Insert(c.stopping, at, stopper{t, goes})
	return true
}

func (s *stoppers) nextRelease() time.Duration {
	if len(s.stopping) == 0 {
		return never
	}
	return s.stopping[0].goes
}

func (c *cluster) releaseStopped() {
	for ; c.nextRelease() <= c.now; c.stopping = c.stopping[1:] {
		gone := c.stopping[0].task
		gone.page.tasks = slices.DeleteFunc(gone.page.tasks, func(t *task) bool { return t == gone })
		c.touch(gone.page)
	}
}
