package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// WaitForReservation returns one once the leader has judged it as it is stored, whatever the verdict.
func (c *Client) WaitForReservation(ctx context.Context, id model.ReservationID) (Reservation, error) {
	judged, err := c.awaitVerdicts(ctx, []model.ReservationID{id})
	if err != nil {
		return Reservation{}, err
	}
	return *judged[0], nil
}

// awaitVerdicts returns the reservations in the order given. With an error, those that have no verdict are nil.
func (c *Client) awaitVerdicts(ctx context.Context, ids []model.ReservationID) ([]*Reservation, error) {
	specs, statuses := c.mirrorAll(ctx, records.ReservationSpec, ids), c.mirrorAll(ctx, records.ReservationStatus, ids)
	defer specs.Close()
	defer statuses.Close()
	look := func(id model.ReservationID) (*Reservation, error) {
		return c.verdictIn(specs.Get(c.keys.Reservation(records.ReservationSpec, id)), statuses.Get(c.keys.Reservation(records.ReservationStatus, id)))
	}
	specFeed, statusFeed := specs.Follow(), statuses.Follow()
	judged, next := make([]*Reservation, len(ids)), 0
	_, _, err := specFeed.Next(ctx)
	for err == nil && next < len(ids) {
		if judged[next], err = look(ids[next]); judged[next] != nil {
			next++
		} else if err == nil {
			err = awaitEither(ctx, specFeed, statusFeed)
		}
	}
	if err == nil {
		return judged, nil
	}
	for i := next + 1; i < len(ids); i++ {
		judged[i], _ = look(ids[i]) // the first error is enough
	}
	if ctx.Err() != nil && c.hasNoLeader(ctx) {
		err = fmt.Errorf("%w: %s", err, noLeader)
	}
	return judged, failed(err, "wait for reservation %q", ids[next])
}

// verdictIn is nil, with no error, while the verdict is still to come.
func (c *Client) verdictIn(spec, status mirror.Record) (*Reservation, error) {
	if !spec.Exists() {
		return nil, ErrNotFound
	}
	switch r, err := c.reservationIn(spec, status); {
	case r.Error != "":
		return nil, errors.New(unusableSpec + r.Error)
	case err != nil || r.State == model.Pending:
		return nil, err
	default:
		return &r, nil
	}
}

// mirrorAll follows the narrowest prefix that has the keys of some reservations, so that one watch serves any number.
func (c *Client) mirrorAll(ctx context.Context, kind records.Kind, ids []model.ReservationID) *mirror.Mirror {
	prefix := c.keys.Reservation(kind, ids[0])
	for _, id := range ids {
		for key := c.keys.Reservation(kind, id); !strings.HasPrefix(key, prefix); {
			prefix = prefix[:len(prefix)-1]
		}
	}
	return mirror.Start(ctx, mirror.Config{Client: c.etcd, Key: prefix, Exact: len(ids) == 1, Logger: hclog.NewNullLogger()})
}

func awaitEither(ctx context.Context, one, other *mirror.Feed) error {
	select {
	case <-one.Ready():
	case <-other.Ready():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

// ApplyAndWait is Apply, but waits for the verdict on each reservation, for up to some time in all, before it stores the jobs.
// A job that names one of them which has not been accepted is Skipped. A refusal is no error.
func (c *Client) ApplyAndWait(ctx context.Context, objects Specs, timeout time.Duration) (Applied, error) {
	if len(objects.Reservations) == 0 {
		return c.Apply(ctx, objects)
	}
	a, err := c.prepare(ctx, objects)
	if err == nil {
		err = c.admitAhead(ctx, a.specs)
	}
	if err != nil {
		return Applied{}, err
	}
	first := len(a.specs) - len(objects.Jobs)
	outcomes, err := c.store(ctx, a.specs[:first])
	if err != nil {
		return c.conclude(ctx, a, outcomes, err)
	}

	wait, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it is stored, but has no verdict after %v", timeout))
	defer cancel()
	judged, waitErr := c.awaitOwnVerdicts(wait, objects.Reservations)
	unbooked := map[model.ReservationID]bool{}
	for i := range objects.Reservations {
		unbooked[objects.Reservations[i].ID()] = judged[i] == nil || !judged[i].Accepted
	}
	stored, err := c.storeBut(ctx, a.specs[first:], func(s spec) bool { return unbooked[s.job.ReservationID()] })
	applied, err := c.conclude(ctx, a, append(outcomes, stored...), err)
	for i := range judged {
		applied.Reservations[i].Judged = judged[i]
	}
	return applied, cmp.Or(waitErr, err)
}

// storeBut is store, with some specs Skipped.
func (c *Client) storeBut(ctx context.Context, specs []spec, skipped func(spec) bool) (outcomes []Outcome, _ error) {
	stored, err := c.store(ctx, slices.DeleteFunc(slices.Clone(specs), skipped))
	for _, s := range specs {
		switch {
		case skipped(s):
			outcomes = append(outcomes, Skipped)
		case len(stored) == 0:
			return outcomes, err
		default:
			outcomes, stored = append(outcomes, stored[0]), stored[1:]
		}
	}
	return outcomes, err
}

// awaitOwnVerdicts does not take the verdict on somebody else's change for that on a request.
func (c *Client) awaitOwnVerdicts(ctx context.Context, requests []model.Reservation) ([]*Reservation, error) {
	judged, err := c.awaitVerdicts(ctx, idsOf(requests))
	for i, r := range judged {
		if r != nil && c.requestSpec(*r.Spec, 0).value != c.requestSpec(requests[i], 0).value {
			judged[i], err = nil, cmp.Or(err, fmt.Errorf("reservation %q was changed by another hand before its verdict came", r.ID()))
		}
	}
	return judged, err
}
