package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/model"
)

// ResolveJob returns the job that user/name means, or a bare name: the Caller's own, or else the only one of that name.
// With ErrNotFound it still returns the one that the name would mean.
func (c *Client) ResolveJob(ctx context.Context, name string) (model.JobID, error) {
	typed, err := ParseJob(name)
	if err != nil {
		return typed, failed(err, "job")
	}
	return c.FindJob(ctx, c.Caller(), typed)
}

// ResolveReservation is ResolveJob for a reservation.
func (c *Client) ResolveReservation(ctx context.Context, name string) (model.ReservationID, error) {
	typed, err := ParseJob(name)
	if err != nil {
		return model.ReservationID(typed), failed(err, "reservation")
	}
	id, err := c.findOwned(ctx, records.ReservationSpec, c.Caller(), typed)
	return model.ReservationID(id), err
}

// ErrAmbiguous means that several users have a job or a reservation of some name, and the caller has none.
var ErrAmbiguous = errors.New("is ambiguous")

// ParseJob reads user/name, or a bare name, for which the ID has no user.
func ParseJob(typed string) (model.JobID, error) {
	if user, name, qualified := strings.Cut(typed, "/"); qualified {
		id := model.JobID{User: user, Name: name}
		return id, id.Validate()
	}
	return model.JobID{Name: typed}, model.ValidateName(typed)
}

// FindJob returns the job that an ID from ParseJob means. A bare name is the caller's own job, or else the only one of that name.
func (c *Client) FindJob(ctx context.Context, caller string, typed model.JobID) (model.JobID, error) {
	return c.findOwned(ctx, records.JobSpec, caller, typed)
}

func (c *Client) findOwned(ctx context.Context, kind records.Kind, caller string, typed model.JobID) (model.JobID, error) {
	id := model.JobID{User: cmp.Or(typed.User, caller), Name: typed.Name}
	found, err := c.read(ctx, head(c.keys.Job(kind, id)))
	if err != nil || len(found) > 0 {
		return id, err
	} else if typed.User != "" {
		return id, notFound(nouns[kind], id.String())
	}
	// A caller who may read only their own has no others to choose from.
	if found, err = c.read(ctx, clientv3.OpGet(c.keys.Of(kind), clientv3.WithPrefix(), clientv3.WithKeysOnly())); retry.Denied(err) {
		err = nil
	}
	var matches []string
	for _, r := range found {
		if key := c.keys.Parse(r.Key); key.Kind == kind && key.Name == typed.Name {
			id, matches = key.JobID(), append(matches, key.JobID().String())
		}
	}
	switch {
	case err != nil || len(matches) == 1:
		return id, err
	case len(matches) == 0:
		return id, notFound(nouns[kind], typed.Name)
	default:
		return model.JobID{}, fmt.Errorf("%s %q %w; say which of %s", nouns[kind], typed.Name, ErrAmbiguous, strings.Join(matches, ", "))
	}
}
