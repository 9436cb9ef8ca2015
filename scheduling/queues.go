package scheduling

import (
	"time"

	"github.com/coordinator/coordinator/model"
)

// PutQueue declares a queue or changes it, given the revision that wrote it. A closed queue takes no job that is younger.
func (p *Planner) PutQueue(spec model.Queue, written model.Incarnation) {
	p.jobs.PutQueue(spec, written)
	p.reservations.PutQueue(spec, written)
}

// RemoveQueue takes a declaration back. Jobs that are left in a queue that does not exist start no more tasks.
func (p *Planner) RemoveQueue(name string) {
	p.jobs.RemoveQueue(name)
	p.reservations.RemoveQueue(name)
}

// PutUser declares a user's limits, or changes them.
func (p *Planner) PutUser(spec model.User) {
	p.jobs.PutUser(spec)
	p.reservations.PutUser(spec)
}

// RemoveUser takes a declaration back.
func (p *Planner) RemoveUser(name string) {
	p.jobs.RemoveUser(name)
	p.reservations.RemoveUser(name)
}

// Queues says how each is doing, every parent just before its subtree. It places nothing.
func (p *Planner) Queues(now time.Time) []model.QueueStatus {
	p.now = now
	if p.jobs.Advance(now); len(p.sizes) > 0 { // the shares are of what replicas leave
		p.admitJoiners()
		p.retarget()
		p.setAside(true)
	}
	return p.jobs.Queues()
}

// TopQueues says how some are doing as of the last cycle, those nearest the root first, and counts the rest.
func (p *Planner) TopQueues(most int) (top []model.QueueStatus, rest int) {
	return p.jobs.TopQueues(most)
}

// Users says how each is doing that is declared or has jobs, by name. It places nothing.
func (p *Planner) Users(now time.Time) []model.UserStatus {
	p.jobs.Advance(now)
	return p.jobs.Users()
}
