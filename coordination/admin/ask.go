package admin

import (
	"context"

	"github.com/coordinator/coordinator/coordination/internal/state"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/scheduling"
)

// A question is put to a planner that has taken over from some records, and whose results are not written.
type question[T any] func(*scheduling.Planner, []mirror.Record) (T, error)

// ask puts a question about the whole cluster.
func ask[T any](ctx context.Context, c *Client, q question[T]) (none T, _ error) {
	found, err := c.read(ctx, c.allButRoutes()...)
	if err != nil {
		return none, err
	}
	return answer(c, found, q)
}

// answer has the planner keep what a settled leader has, as the next leader would.
func answer[T any](c *Client, found []mirror.Record, q question[T]) (none T, _ error) {
	s, _, err := state.Load(c.keys, found, 0)
	if err != nil {
		return none, err
	}
	s.Inherit(recordAt(found, c.keys.Of(records.ClusterStatus)).Value)
	return q(s.Planner, found)
}

// planned is a list that is made by a planner. The excerpt may be nil.
func planned[T any](c *Client, excerpt func(context.Context) ([]mirror.Record, error), build func(*scheduling.Planner, []mirror.Record) []T) List[T] {
	return List[T]{client: c, reads: c.allButRoutes(), excerpt: excerpt, build: func(found []mirror.Record) ([]T, error) {
		return answer(c, found, func(p *scheduling.Planner, found []mirror.Record) ([]T, error) { return build(p, found), nil })
	}}
}
