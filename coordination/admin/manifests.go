package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

// DefaultVerdictTimeout is how long ApplyManifest waits for the verdicts on reservations.
const DefaultVerdictTimeout = 30 * time.Second

// ErrNotAccepted means that a manifest has been applied, but that some of its reservations were refused.
var ErrNotAccepted = errors.New("not accepted")

// ApplyOptions say how ApplyManifest treats reservations.
type ApplyOptions struct {
	// Detach stores them, and their jobs, without waiting for verdicts.
	Detach bool
	// Timeout is DefaultVerdictTimeout if it is zero.
	Timeout time.Duration
}

// Stored is what became of one document of a manifest.
type Stored struct {
	manifest.Document
	Outcome Outcome
	// Job is set for a job, and the two that follow are as in JobOutcome.
	Job     *model.Job
	Ended   model.JobState
	NextRun time.Time
	// Reservation is set for a reservation, and Judged too once it has a verdict.
	Reservation *model.Reservation
	Judged      *Reservation
	// ClosedBy is as in QueueOutcome.
	ClosedBy string
}

// ApplyManifest is ApplyAndWait for a manifest. It returns what it has done in the order of the documents, even with an error.
// An object that the cluster refuses is a *manifest.Error, and a reservation that does not fit is ErrNotAccepted.
func (c *Client) ApplyManifest(ctx context.Context, m *manifest.Manifest, options ApplyOptions) ([]Stored, error) {
	var applied Applied
	err := onlyStorable(m)
	switch {
	case err != nil:
	case options.Detach:
		applied, err = c.Apply(ctx, SpecsOf(m))
	default:
		applied, err = c.ApplyAndWait(ctx, SpecsOf(m), cmp.Or(options.Timeout, DefaultVerdictTimeout))
	}
	if invalid, is := errors.AsType[*InvalidError](err); is {
		err = locate(m, invalid)
	}
	return inFileOrder(m, applied), errors.Join(err, notAccepted(applied.Reservations))
}

// locate gives the *manifest.Error for one of SpecsOf a manifest that is invalid.
func locate(m *manifest.Manifest, invalid *InvalidError) error {
	if _, refused := errors.AsType[*model.FieldError](invalid); refused && invalid.Kind == records.JobSpec {
		return m.Refusal(invalid.Index, invalid)
	} else if errors.Is(invalid, model.ErrNoQueue) && invalid.Kind == records.ReservationSpec {
		return m.NoQueue(invalid.Index, invalid.Err)
	}
	return &manifest.Error{Position: documentsOf(m, manifestKinds[invalid.Kind])[invalid.Index].Position, Err: invalid}
}

func documentsOf(m *manifest.Manifest, kind manifest.Kind) []manifest.Document {
	return slices.DeleteFunc(slices.Clone(m.Documents), func(d manifest.Document) bool { return d.Kind != kind })
}

var manifestKinds = map[records.Kind]manifest.Kind{
	records.SetSpec: manifest.PartitionSet, records.JobSpec: manifest.Job, records.PoolSpec: manifest.Pool,
	records.QueueSpec: manifest.Queue, records.UserSpec: manifest.User, records.ReservationSpec: manifest.Reservation,
}

// inFileOrder leaves out the documents that an apply which failed did not get to.
func inFileOrder(m *manifest.Manifest, applied Applied) (all []Stored) {
	passed := map[manifest.Kind]int{}
	outcomes := map[manifest.Kind][]Outcome{manifest.Pool: applied.Pools, manifest.User: applied.Users, manifest.PartitionSet: applied.Sets}
	for _, d := range m.Documents {
		i, s := passed[d.Kind], Stored{Document: d}
		switch passed[d.Kind]++; {
		case i < len(outcomes[d.Kind]):
			s.Outcome = outcomes[d.Kind][i]
		case d.Kind == manifest.Job && i < len(applied.Jobs):
			s.Job, s.Outcome, s.Ended, s.NextRun = &m.Jobs[i], applied.Jobs[i].Outcome, applied.Jobs[i].Ended, applied.Jobs[i].NextRun
		case d.Kind == manifest.Reservation && i < len(applied.Reservations):
			s.Reservation, s.Outcome, s.Judged = &m.Reservations[i], applied.Reservations[i].Outcome, applied.Reservations[i].Judged
		case d.Kind == manifest.Queue && i < len(applied.Queues):
			s.Outcome, s.ClosedBy = applied.Queues[i].Outcome, applied.Queues[i].ClosedBy
		default:
			continue
		}
		all = append(all, s)
	}
	return all
}

func notAccepted(outcomes []ReservationOutcome) error {
	failures := slices.DeleteFunc(slices.Clone(outcomes), func(o ReservationOutcome) bool { return o.Judged == nil || o.Judged.Accepted })
	if len(failures) == 0 {
		return nil
	}
	return fmt.Errorf("%s %w", words.Agree(len(failures), "reservation was", "reservations were"), ErrNotAccepted)
}
