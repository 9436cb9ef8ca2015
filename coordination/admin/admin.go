// Package admin is the operator's client: it changes specs, and reads what the cluster is doing.
package admin

import (
	"errors"
	"fmt"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// ErrNotFound means that there is no such object.
var ErrNotFound = errors.New("not found")

func notFound(what, name string) error { return fmt.Errorf("%s %q: %w", what, name, ErrNotFound) }

// An absenceError is an ErrNotFound that says so in its own words.
type absenceError struct{ error }

func (absenceError) Is(target error) bool { return target == ErrNotFound }

// An InvalidError says that an object or a partition cannot be stored, or that what is stored cannot be used.
type InvalidError struct {
	// Kind is records.SetSpec, JobSpec, PoolSpec, QueueSpec, UserSpec or ReservationSpec.
	Kind records.Kind
	Name string
	// Index is the position of the object among those given of its kind, or that of the partition.
	Index int
	Err   error
}

var nouns = map[records.Kind]string{
	records.SetSpec: "partition set", records.JobSpec: "job", records.PoolSpec: "pool", records.QueueSpec: "queue", records.UserSpec: "user",
	records.ReservationSpec: "reservation",
}

func (e *InvalidError) Error() string { return fmt.Sprintf("%s %q: %v", nouns[e.Kind], e.Name, e.Err) }
func (e *InvalidError) Unwrap() error { return e.Err }

// A Client works on one cluster, and may be used by many goroutines. Its changes are safe beside other
// writers, and one that has been reported as done cannot land a second time.
type Client struct {
	etcd    *clientv3.Client
	login   *connect.Config // set if Connect made the connection
	keys    records.Keys
	brief   bool
	specs   sync.Map // the *parsedSet last read, by name
	lookups sync.Map // the last lookup of each queue
	fences  sync.Map // the mirror.Record that each fence last had, by key
}

// New returns a client of the cluster under a prefix. An empty one means records.DefaultPrefix.
func New(etcd *clientv3.Client, prefix string) *Client {
	c := &Client{etcd: etcd, keys: records.Under(prefix)}
	// Until there is a fence, no queue has been written.
	for name := range model.Lineage(model.DefaultQueue) {
		c.lookups.Store(name, lookup{})
	}
	return c
}

// An Outcome is what was done to an object.
type Outcome string

// The outcomes.
const (
	Created   Outcome = "created"
	Changed   Outcome = "changed"
	Unchanged Outcome = "unchanged"
	Deleted   Outcome = "deleted"
	// Skipped is for a job that was not stored, since its reservation was not accepted.
	Skipped Outcome = "skipped"
)

// failed names the action of an error, if there is one.
func failed(err error, action string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(action, args...), err)
}
