package jobs

import (
	"github.com/coordinator/coordinator/model"
)

// PutQueue declares a queue or changes it, given the revision that wrote it. A closed queue takes no job that is younger.
func (b *Book) PutQueue(spec model.Queue, written model.Incarnation) {
	b.cluster.Queues.PutQueue(spec, written)
	b.noteStopTimeout(spec.Name, spec.Preemption.StopTimeout)
	b.reconsider()
}

// RemoveQueue takes a declaration back. Jobs that are left in a queue that does not exist start no more tasks.
func (b *Book) RemoveQueue(name string) {
	b.cluster.Queues.RemoveQueue(name)
	b.noteStopTimeout(name, nil)
	b.reconsider()
}

// PutUser declares a user's limits, or changes them.
func (b *Book) PutUser(spec model.User) {
	b.cluster.Queues.PutUser(spec)
	b.reconsider()
}

// RemoveUser takes a declaration back.
func (b *Book) RemoveUser(name string) {
	b.cluster.Queues.RemoveUser(name)
	b.reconsider()
}

// reconsider follows a change that may let a gang fit that never could.
func (b *Book) reconsider() {
	b.events.newQueues = true
	b.cluster.Revive()
	b.retryMoves()
	for name := range b.naming {
		b.doubtNames(name)
	}
	b.doubtClaims()
	b.retryBookings()
	b.stir()
}

// Queues follows Advance, and says how each is doing.
func (b *Book) Queues() []model.QueueStatus {
	b.reviewAll()
	b.cluster.LineUp()
	return b.cluster.Queues.Queues()
}

// TopQueues is the tree's.
func (b *Book) TopQueues(most int) (top []model.QueueStatus, rest int) {
	return b.cluster.Queues.TopQueues(most)
}

// Users follows Advance, and says how each is doing that is declared or has jobs.
func (b *Book) Users() []model.UserStatus {
	b.reviewAll()
	return b.cluster.Queues.Users()
}

// Standing says where a job is among the others as of the last cycle. It is nil for one that has ended.
func (b *Book) Standing(id model.JobID) *model.Standing {
	j := b.jobs[id]
	if j == nil || j.placed == nil {
		return nil
	}
	standing := j.placed.Share().Standing()
	standing.Limit = j.placed.Limit()
	return &standing
}
