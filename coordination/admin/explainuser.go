package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// A UserExplanation says what limits a user, where they may submit, and what their jobs wait for.
type UserExplanation struct {
	User
	// Queues are those that list them, or anyone, and are open.
	Queues       []string        `json:"queues"`
	Waiting      WaitingJobs     `json:"waiting"`
	Reservations []model.Verdict `json:"reservations"`
	Findings     []model.Finding `json:"findings"`
	// Events are the last few in the history that name it, oldest first.
	Events []model.Event `json:"events"`
}

// ExplainUser is Explain for a user, who may be anyone. It reads no other user's jobs.
func (c *Client) ExplainUser(ctx context.Context, name string) (none UserExplanation, _ error) {
	found, err := c.readForUser(ctx, name)
	if err != nil {
		return none, err
	}
	return answer(c, found, func(p *scheduling.Planner, found []mirror.Record) (UserExplanation, error) {
		e := UserExplanation{User: User{User: model.User{Name: name}}, Queues: []string{}, Reservations: []model.Verdict{}}
		users := c.users(p, found, name)
		if at := slices.IndexFunc(users, func(u User) bool { return u.Name == name }); at >= 0 {
			e.User = users[at]
		}
		queues, _ := c.queuesIn(found)
		for _, queue := range queues.Names() {
			if queues.Admit(&model.Job{User: name, Queue: queue}, true) == nil {
				e.Queues = append(e.Queues, queue)
			}
		}
		jobs, jobsErr := c.jobs(found)
		reservations, err := c.reservations(found)
		for _, r := range reservations {
			e.Reservations = append(e.Reservations, r.Verdict)
		}
		e.Waiting, e.Findings = waitingAmong(jobs, func(*Job) bool { return true }), obstacles(c.isLed(found), e.Error)
		e.Events = c.lately(ctx, model.KindUser.Named(name))
		return e, cmp.Or(jobsErr, err)
	})
}
