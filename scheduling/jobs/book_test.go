package jobs_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/reservation"
	"github.com/coordinator/coordinator/scheduling/check"
	"github.com/coordinator/coordinator/scheduling/jobs"
)

// A fleet has no operator. Package scheduling tests the book among replicas, workers and faults.
type fleet struct{ replicas model.Resources }

func (*fleet) Restriction(string) model.Restriction           { return model.Restriction{} }
func (*fleet) Doubt(string, model.Incarnation) model.Duration { return 0 }
func (f *fleet) Replicas(string) model.Resources              { return f.replicas }

func submission(name string, count int, size model.Resources) *model.Submission {
	return &model.Submission{Job: model.Job{User: "ana", Name: name, Groups: []model.Group{{Name: "g", Count: &count, Resources: size}}}}
}

func Example() {
	book, spec := jobs.New(&fleet{}, reservation.New()), submission("etl", 3, model.Resources{"cpu": model.Unit})
	book.PutWorker(model.Worker{Name: "w", Capacity: model.Resources{"cpu": 2 * model.Unit}}, 1)
	book.PutJob(spec, 2)
	book.Advance(time.Unix(0, 0))
	result := book.Cycle(100)
	for page := range result.Pages {
		for _, grant := range page.Grants {
			fmt.Println(grant.ID(), "on", page.Worker)
		}
	}
	fmt.Println(result.Updates[spec.ID()].Reason)
	// Output:
	// ana/etl/g/0 on w
	// ana/etl/g/1 on w
	// 0 of 1 workers fit: 1 short of cpu (needs 1, most free 0)
}

func TestPlacementThatTheCheckerRefusesStopsOnlyItsJob(t *testing.T) {
	f := &fleet{replicas: model.Resources{"cpu": 1}} // placement is not told of these
	book, refused, other := jobs.New(f, reservation.New()), submission("refused", 2, model.Resources{"cpu": 1}), submission("other", 1, nil)
	book.PutWorker(model.Worker{Name: "w", Capacity: model.Resources{"cpu": 2}}, 1)
	book.PutJob(refused, 2)
	book.PutJob(other, 3)
	book.Advance(time.Unix(0, 0))
	result := book.Cycle(100)
	require.ErrorIs(t, result.Refused[0], check.ErrRoom)
	require.Equal(t, model.Unknown, result.Updates[refused.ID()].Cause)
	granted := book.AppendAssignments(nil)
	require.Len(t, granted, 1)
	require.Equal(t, "other", granted[0].Job)

	f.replicas = nil
	book.Advance(result.Wake)
	require.Empty(t, book.Cycle(101).Refused)
	require.Len(t, book.AppendAssignments(nil), 3)
}
