package manifest

import (
	"errors"

	"github.com/coordinator/coordinator/model"
)

func queueFields(q *model.Queue, closed **bool) fields {
	return boundsFields(&q.Bounds).with(fields{
		"closed":         optional(closed, boolean),
		"weight":         nonZero(&q.Weight, number, "for a queue that gets next to nothing while others ask, write 0.001; to start none of its jobs, write maxRunningJobs: 0"),
		"pools":          mapping(&q.Pools, func(b *model.Bounds) field { return nested(boundsFields(b)) }),
		"maxRunningJobs": optional(&q.MaxRunningJobs, count),
		"order":          text(&q.Order),
		"users":          nonEmpty(&q.Users, `leave it out for those of the parent, write ["*"] for anyone, or write closed: true for nobody`),
		"maxPriority":    optional(&q.MaxPriority, priority),
		"preemption":     nested(preemptionFields(&q.Preemption)),
		"reservable":     reservable(&q.Reservable),
	})
}

func boundsFields(b *model.Bounds) fields {
	return fields{"min": mapping(&b.Min, amount), "max": mapping(&b.Max, amount)}
}

func preemptionFields(p *model.Preemption) fields {
	return fields{
		"belowMin":    optional(&p.BelowMin, wait),
		"belowShare":  optional(&p.BelowShare, wait),
		"threshold":   optional(&p.Threshold, number),
		"priority":    optional(&p.Priority, wait),
		"stopTimeout": optional(&p.StopTimeout, duration),
	}
}

func wait(into *model.Wait) field { return encoded(into).shaped(waitShape) }

func (m *Manifest) parseQueue(v value, d *Document, common fields) error {
	var (
		q      model.Queue
		closed *bool
	)
	if err := v.object(common.with(queueFields(&q, &closed))); err != nil {
		return err
	}
	q.Name, q.Closed = d.Name, closed != nil && *closed
	if err := v.check(q.Validate()); err != nil {
		return err
	}
	if m.Queues = append(m.Queues, q); closed != nil && !*closed {
		m.Opened = append(m.Opened, q.Name)
	}
	return m.declare(v, Queue, q.Name)
}

func capFields(c *model.Cap) fields { return fields{"max": mapping(&c.Max, amount)} }

func userFields(u *model.User) fields {
	return capFields(&u.Cap).with(fields{
		"maxRunningJobs": optional(&u.MaxRunningJobs, count),
		"pools":          mapping(&u.Pools, func(c *model.Cap) field { return nested(capFields(c)) }),
	})
}

func (m *Manifest) parseUser(v value, d *Document, common fields) error {
	var u model.User
	if err := v.object(common.with(userFields(&u))); err != nil {
		return err
	}
	u.Name = d.Name
	if err := v.check(u.Validate()); err != nil {
		return err
	}
	m.Users = append(m.Users, u)
	return m.declare(v, User, u.Name)
}

// A jobPlace has the lines of what a queue judges a job by. Those of a field that is not given are the document's.
type jobPlace struct {
	Position
	queue, priority int
}

// Refusal places an error from model.Queues.Admit at its field, in the job at an index of Jobs.
func (m *Manifest) Refusal(job int, err error) error {
	place := m.jobPlaces[job]
	invalid, ok := errors.AsType[*model.FieldError](err)
	if !ok {
		return &Error{Position: place.Position, Err: err}
	}
	field := invalid.Path[0]
	if place.Line = place.queue; field == "priority" {
		place.Line = place.priority
	}
	return &Error{Position: place.Position, Field: field, Err: invalid.Err}
}

// FindQueues returns an error for the first job, or else reservation, whose queue is neither in the manifest nor among some others.
// It adds the manifest's queues to those.
func (m *Manifest) FindQueues(others *model.Queues) error {
	for _, q := range m.Queues {
		others.Put(q)
	}
	for i := range m.Jobs {
		if job := &m.Jobs[i]; !others.Has(job.QueueName()) {
			return m.Refusal(i, others.Admit(job, true))
		}
	}
	for i := range m.Reservations {
		if err := others.Find(m.Reservations[i].QueueName()); err != nil {
			return m.NoQueue(i, err)
		}
	}
	return nil
}

// NoQueue gives the error for one of the Reservations whose queue does not exist.
func (m *Manifest) NoQueue(reservation int, err error) error {
	missing := &Error{Field: "queue", Err: err}
	if reservation < len(m.reservationQueueAt) { // a caller may have added it
		missing.Position = m.reservationQueueAt[reservation]
	}
	return missing
}
