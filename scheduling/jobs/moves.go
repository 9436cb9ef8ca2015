package jobs

import (
	"errors"
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// A refusedMove is a change of queue that coordctl would have refused too.
type refusedMove struct {
	to  string
	why error
}

// lodge keeps a job that has started in its queue until the one that it asks for admits it.
// Otherwise its tasks would take that queue's share, or escape their own queue's max.
func (b *Book) lodge(j *job) {
	from, to := j.status.AdmittedTo, j.askedQueue()
	if j.spec == nil || from == "" || from == to && j.unmoved == nil || j.unmoved != nil && j.unmoved.to == to {
		return
	}
	moved := j.spec.Job
	moved.Queue, j.unmoved, j.staleWhy = to, nil, true
	delete(b.unmoved, j)
	if from != to {
		if err := b.cluster.Queues.Admit(&moved); err != nil {
			j.unmoved, b.unmoved[j], to = &refusedMove{to, err}, true, from
		}
	}
	j.status.AdmittedTo = to
	j.placed.MoveTo(to)
}

// retryMoves follows a change to a queue.
func (b *Book) retryMoves() {
	for _, j := range byAge(b.unmoved) {
		j.unmoved.to = ""
		b.touch(j)
	}
}

func (m *refusedMove) reason(from string) string {
	why := m.why
	if field, is := errors.AsType[*model.FieldError](why); is {
		why = field.Err
	}
	return fmt.Sprintf("it stays in queue %s, since %v", from, why)
}
