package leader

import (
	"context"
	"time"

	"github.com/coordinator/coordinator/coordination/internal/epoch"
	"github.com/coordinator/coordinator/coordination/searcher"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/scheduling/place"
)

// live is an epoch's real world.
type live struct {
	*batch.Fence
	*mirror.Feed
	mirror    *mirror.Mirror
	maxSearch time.Duration
	// screen returns an error for a record that the epoch must not go on from.
	screen func(mirror.Record) error
	// At most one search runs at a time.
	answers chan place.Answer
}

func (l *live) Raise(ctx context.Context) (revision int64, err error) {
	err = l.Fence.Raise(ctx)
	return l.Revision, err
}

func (l *live) Reach(ctx context.Context, written int64) (changes []mirror.Record, revision int64, err error) {
	changes, revision, err = l.Feed.Reach(ctx, written)
	for _, r := range changes {
		if err := l.screen(r); err != nil {
			return nil, 0, err
		}
	}
	return changes, revision, err
}

func (l *live) Get(key string) mirror.Record { return l.mirror.Get(key) }

func (*live) Now() time.Time { return time.Now() }

func (l *live) Await(ctx context.Context, wake time.Time) {
	var due <-chan time.Time
	if !wake.IsZero() {
		due = time.After(time.Until(wake))
	}
	select {
	case <-l.Ready():
	case answer := <-l.answers:
		l.answers <- answer // for Answer
	case <-due:
	case <-ctx.Done():
	}
}

func (l *live) Search(ctx context.Context, search *place.Search) {
	go func() { l.answers <- searcher.Run(ctx, search, l.maxSearch) }()
}

// Witness leaves that to the metrics, which wrap the world.
func (*live) Witness(epoch.Report) {}

func (l *live) Answer() (answer place.Answer, ready bool) {
	if len(l.answers) == 0 {
		return answer, false
	}
	return <-l.answers, true
}
