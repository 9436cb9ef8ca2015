package simulation_test

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

func (c *cluster) populate() {
	for number := range workerNames - 1 {
		c.startWorker(c.anyWorker(number))
	}
	for _, name := range queueNames {
		c.changeQueue(name)
	}
	for range 2 {
		c.changeSet()
	}
}

// submit gives a storm some work to disturb.
func (c *cluster) submit() {
	c.changeReservation()
	for range 3 {
		c.changeJob()
	}
	if count := 1 + c.random.IntN(6); c.random.IntN(3) == 0 {
		c.reserve(booked, model.Stage{Count: count, Resources: memory(2), Duration: model.Duration(ages)})
		c.applyJob(model.Job{Name: booked, Reservation: booked, LongRunning: true, Groups: []model.Group{group(count, 2)}})
	}
}

// storm takes some steps, of which about one in six is a fault or a change.
func (c *cluster) storm(steps int) {
	c.stormy = true
	// Each history has its own mix, since an even one never has a long run of one kind.
	var events []func()
	for _, event := range []func(){
		c.changeSet, c.changeJob, c.changeJob, c.changeReservation, func() { c.changeQueue(pick(c, queueNames...)) }, c.operate,
		c.join, c.disturbWorker, c.disturbWorker, c.disturbLeader, c.landStraggler,
	} {
		events = append(events, slices.Repeat([]func(){event}, pick(c, 0, 1, 1, 3))...)
	}
	events = append(events, c.join, c.mendWorker, c.mendWorker)
	for range steps {
		switch event := c.random.IntN(12); {
		case event < 2:
			pick(c, events...)()
		case event == 2:
			c.pass(time.Duration(c.random.IntN(pick(c, 300, 300, 3000))) * time.Millisecond)
		case event < 7:
			c.stepCoordinator()
		case len(c.workers) > 0:
			pick(c, c.workers...).step()
		}
	}
	c.stormy = false
}

func (c *cluster) stepCoordinator() {
	switch {
	case len(c.coordinators) > 0 && c.mishap(6):
		pick(c, c.coordinators[max(0, len(c.coordinators)-3):]...).step()
	case c.leader == nil:
		c.elect()
	case c.leader.dead && c.mishap(2):
		c.depose()
	default:
		c.leader.step()
	}
}

func (c *cluster) disturbLeader() {
	if c.leader != nil && c.mishap(2) {
		c.crashLeader()
	} else {
		c.depose()
	}
}

func (c *cluster) crashLeader() {
	c.leader.kill()
	c.leader.dead = true
}

func (c *cluster) landStraggler() {
	if len(c.stragglers) > 0 {
		i := c.random.IntN(len(c.stragglers))
		c.etcd.apply(c.stragglers[i])
		c.stragglers = slices.Delete(c.stragglers, i, i+1)
	}
}

// join may start a process whose name is taken.
func (c *cluster) join() {
	spec := c.anyWorker(c.random.IntN(workerNames))
	if !slices.ContainsFunc(c.workers, func(w *worker) bool { return w.spec.Name == spec.Name && !w.dead }) || c.mishap(10) {
		c.startWorker(spec)
	}
}

func (c *cluster) disturbWorker() {
	if len(c.workers) == 0 {
		return
	}
	switch w, event := pick(c, c.workers...), c.random.IntN(7); {
	case w.dead:
	case event == 0:
		w.crash()
	case event == 1 || event == 2:
		w.cutOff = true
	case event == 3:
		w.stalled = true
	case event == 4:
		c.evict(w)
	case w.registered() && !w.cutOff && !w.stalled && !w.spec.Leaving:
		w.spec.Leaving, w.spec.Restarting = true, event == 5
		w.announce()
	}
}

func (c *cluster) mendWorker() {
	if len(c.workers) > 0 {
		w := pick(c, c.workers...)
		w.cutOff, w.stalled = false, false
	}
}
