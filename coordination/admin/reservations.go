package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A Reservation is a request, with the verdict on it. Until there is one, its state is model.Pending.
type Reservation struct {
	model.Verdict
	// Spec is nil if the stored one cannot be used, and Error then says why.
	Spec  *model.Reservation `json:"spec,omitempty"`
	Error string             `json:"error,omitempty"`
	// Earlier is the request that the bookings are for, if that is not Spec.
	Earlier *model.Reservation `json:"earlier,omitempty"`
	// Status is as the leader last wrote it, or zero.
	Status model.ReservationStatus `json:"-"`

	created  int64
	position int
}

// InForce is the request that the bookings are for, or nil.
func (r *Reservation) InForce() *model.Reservation {
	if r.Status.InForce == nil {
		return nil
	}
	return &r.Status.InForce.Reservation
}

// UpdateRefused reports whether the verdict has left an earlier request in force.
func (r *Reservation) UpdateRefused() bool {
	return r.State != model.Pending && r.Status.Refusal != nil && r.InForce() != nil
}

// Ahead lists the occurrences whose deadline is after some time.
func (r *Reservation) Ahead(now time.Time) []model.Occurrence {
	return slices.DeleteFunc(slices.Clone(r.Status.Occurrences), func(o model.Occurrence) bool { return !o.Deadline.After(now) })
}

// expected is the request that jobs can count on: one that awaits its verdict, or else the one in force. It may be nil.
func (r *Reservation) expected() *model.Reservation {
	if r.State == model.Pending {
		return cmp.Or(r.Spec, r.InForce())
	}
	return r.InForce()
}

// queuesHeld names those in which it has bookings, or may get some.
func (r *Reservation) queuesHeld() (queues []string) {
	if inForce := r.InForce(); inForce != nil && r.Status.State != model.Over {
		queues = append(queues, inForce.QueueName())
	}
	if r.State == model.Pending && r.Spec != nil {
		queues = append(queues, r.Queue)
	}
	return slices.Compact(queues)
}

// Reservations lists all users' reservations, oldest first.
func (c *Client) Reservations() List[Reservation] {
	return List[Reservation]{client: c, build: c.reservations, reads: []clientv3.Op{
		folder(c.keys.Of(records.ReservationSpec)), folder(c.keys.Of(records.ReservationStatus)),
	}}
}

// Reservation lists one, if it exists.
func (c *Client) Reservation(id model.ReservationID) List[Reservation] {
	return List[Reservation]{client: c, build: c.reservations, reads: []clientv3.Op{
		clientv3.OpGet(c.keys.Reservation(records.ReservationSpec, id)), clientv3.OpGet(c.keys.Reservation(records.ReservationStatus, id)),
	}}
}

func (c *Client) reservations(found []mirror.Record) ([]Reservation, error) {
	stored := index(found)
	all, err := tryEach(c, found, records.ReservationSpec, func(key records.Key, spec mirror.Record) (Reservation, error) {
		return c.reservationIn(spec, stored[c.keys.Reservation(records.ReservationStatus, key.ReservationID())])
	})
	slices.SortFunc(all, func(x, y Reservation) int {
		return cmp.Or(cmp.Compare(x.created, y.created), cmp.Compare(x.position, y.position), x.ID().Compare(y.ID()))
	})
	return all, err
}

func (c *Client) reservationIn(spec, stored mirror.Record) (Reservation, error) {
	key, r := c.keys.Parse(spec.Key), Reservation{created: spec.Created}
	status, err := c.reservationStatusIn(stored)
	if err != nil {
		return r, err
	} else if status.Created == model.Incarnation(spec.Created) {
		r.Status = status
	}
	if request, err := records.DecodeReservation(key, spec.Value); err != nil {
		r.Error = err.Error()
	} else {
		r.Spec, r.position = &request.Reservation, request.Position
	}
	if r.Status.InForce != nil {
		r.position = r.Status.InForce.Position
	}
	shown := cmp.Or(r.Spec, r.InForce(), &model.Reservation{Name: key.Name, User: key.User})
	r.Verdict = r.Status.Verdict(shown)
	// The verdict outlasts damage to the spec, which the leader does not judge.
	judged := r.Status.Judged == model.Incarnation(spec.Modified) || r.Spec == nil && r.InForce() != nil
	if !judged {
		r.Verdict = model.Verdict{Name: r.Name, User: r.User, Queue: r.Queue, State: model.Pending, Bookings: r.Bookings, Reason: "no leader has judged it yet"}
	}
	if !judged || r.Spec == nil || r.Status.Refusal != nil {
		r.Earlier = r.InForce()
	}
	return r, nil
}

// reservationStatusIn gives the zero status for one that is missing or damaged. Only a newer format is an error.
func (c *Client) reservationStatusIn(r mirror.Record) (none model.ReservationStatus, _ error) {
	if !r.Exists() {
		return none, nil
	}
	status, err := records.DecodeReservationStatus(c.keys.Parse(r.Key), r.Value)
	if errors.Is(err, records.ErrNewerFormat) {
		return none, fmt.Errorf("%s: %w", r.Key, err)
	} else if err == nil {
		return *status, nil
	}
	return none, nil
}

// readReservations reads those of some that exist, by their own keys, which is all that a user's role may allow.
func (c *Client) readReservations(ctx context.Context, ids []model.ReservationID) (map[model.ReservationID]*Reservation, error) {
	var reads []clientv3.Op
	for _, id := range slices.Compact(slices.SortedFunc(slices.Values(ids), model.ReservationID.Compare)) {
		reads = append(reads, c.Reservation(id).reads...)
	}
	found, err := c.readMore(ctx, nil, reads)
	if err != nil {
		return nil, err
	}
	all, err := c.reservations(found)
	byID := make(map[model.ReservationID]*Reservation, len(all))
	for i := range all {
		byID[all[i].ID()] = &all[i]
	}
	return byID, err
}

func (c *Client) reservationStatuses(found []mirror.Record) ([]model.ReservationStatus, error) {
	return tryEach(c, found, records.ReservationStatus, func(_ records.Key, r mirror.Record) (model.ReservationStatus, error) { return c.reservationStatusIn(r) })
}
