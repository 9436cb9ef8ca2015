// Package searcher runs the planner's searches against the clock, which the planner itself does not read.
package searcher

import (
	"cmp"
	"context"
	"time"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
	"github.com/coordinator/coordinator/scheduling/place"
)

// Run searches for at most a time, or the job's own limit if that is less.
func Run(ctx context.Context, search *place.Search, most time.Duration) place.Answer {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, min(most, cmp.Or(time.Duration(search.Limit.Time), most)))
	defer cancel()
	answer := search.Run(ctx)
	answer.Stats.Time = model.Duration(time.Since(began).Round(time.Microsecond))
	return answer
}

// Within shares a time among a plan's searches. One that has jobs behind it leaves them a fifth of what is left.
func Within(ctx context.Context, total time.Duration) scheduling.Searcher {
	return func(search *place.Search) place.Answer {
		share := total
		if !search.Last {
			share -= share / 5
		}
		answer := Run(ctx, search, share)
		total -= time.Duration(answer.Stats.Time)
		return answer
	}
}
