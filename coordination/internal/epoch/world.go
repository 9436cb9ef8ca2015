package epoch

import (
	"context"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A World is all that an epoch touches: etcd, the clock and another core. Each epoch needs a new one.
type World interface {
	// Raise shuts out every earlier write, and returns the revision at which it did.
	Raise(ctx context.Context) (revision int64, err error)
	// Commit is batch.Fence's.
	Commit(ctx context.Context, stages [][]clientv3.Op, each ...clientv3.Op) (revision int64, err error)
	// Reach is mirror.Feed's, and Get is that of its mirror.
	Reach(ctx context.Context, written int64) (changes []mirror.Record, revision int64, err error)
	Get(key string) mirror.Record

	Now() time.Time
	// Await returns when there are changes or an answer, or at a time that is not zero.
	Await(ctx context.Context, wake time.Time)

	// Search starts one beside the cycles. Answer gives its result once, even if the context ended first.
	Search(ctx context.Context, search *place.Search)
	Answer() (answer place.Answer, ready bool)

	// Witness is told of each cycle once its results have been committed.
	Witness(Report)
}

// A Report is what a cycle has to show to whoever measures it.
type Report struct {
	scheduling.Timings
	Events []model.Event
	// Damaged counts the records that cannot be used.
	Damaged int
	// Planner may be read from another goroutine for the length of an Await or a Reach.
	Planner *scheduling.Planner
}
