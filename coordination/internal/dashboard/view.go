package dashboard

import (
	"context"
	"errors"
	"time"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/internal/census"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A view is all that is kept while someone looks.
type view struct {
	*census.Census
	config *Config
	feed   *mirror.Feed
	oracle *oracle
	now    time.Time
	loaded bool
	// broken says why the records cannot be followed any further.
	broken error

	status       memo[admin.Status]
	reservations memo[[]admin.Reservation]
	calendar     memo[admin.Calendar]
	events       memo[[]model.Event]
}

var errNotLoaded = errors.New("this coordinator has not read the cluster from etcd yet")

func newView(ctx context.Context, config *Config) *view {
	return &view{Census: census.New(config.Keys), config: config, feed: config.Mirror.Follow(), oracle: newOracle(ctx)}
}

func (v *view) close() {
	v.feed.Close()
	v.oracle.close()
}

func (v *view) catchUp(ctx context.Context) {
	changes, revision := v.feed.Take()
	if v.now, v.loaded = time.Now(), revision > 0; len(changes) > 0 {
		v.broken = v.Apply(ctx, changes, revision)
	}
}

// A memo is a value that is read again only once the records that it rests on have changed.
type memo[T any] struct {
	value   T
	err     error
	version int64
	known   bool
}

// get reads from memory, and so has nothing to cancel.
func (m *memo[T]) get(version int64, read func(context.Context) (T, error)) (T, error) {
	if !m.known || m.version != version {
		m.value, m.err = read(context.Background())
		m.known, m.version = true, version
	}
	return m.value, m.err
}

// clusterStatus leaves out jobs, which the census has without reading each again.
func (v *view) clusterStatus() (admin.Status, error) {
	return v.status.get(v.Version(), v.Client(records.JobStatus).Status)
}

func (v *view) allReservations() ([]admin.Reservation, error) {
	return v.reservations.get(v.VersionOf(records.ReservationSpec, records.ReservationStatus), v.Client().Reservations().Get)
}

func (v *view) bookings() (admin.Calendar, error) {
	return v.calendar.get(v.VersionOf(records.QueueSpec, records.ReservationStatus), v.Client().Calendar)
}
