package epoch

import (
	"bytes"
	"context"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// results writes the leader's keys, and only those that change.
type results struct {
	keys  records.Keys
	world World
	// stamp goes with every batch.
	stamp records.TokenRecord
	// stored is what etcd holds. A key that is not in it, here and in staged, has a nil value.
	stored     map[string][]byte
	staged     []write
	latest     map[string]int // each staged key's last position in staged
	amendments []clientv3.Op  // of specs
	backlog    backlog
	// stale has the last leader's keys that this one has yet to write, until sweep.
	stale map[string]bool
}

type write struct {
	key   string
	value []byte
}

func newResults(keys records.Keys, world World, all []mirror.Record) *results {
	r := &results{keys: keys, world: world, stored: map[string][]byte{}, latest: map[string]int{}}
	r.backlog.encoders = map[string]func() []byte{}
	for _, record := range all {
		if r.tracks(record.Key) {
			r.store(record.Key, valueOf(record))
		}
	}
	return r
}

// tracks leaves out the two results that go with every batch.
func (r *results) tracks(key string) bool {
	kind := r.keys.Parse(key).Kind
	return kind.IsResult() && kind != records.Epoch && kind != records.LastToken
}

func valueOf(record mirror.Record) []byte {
	if record.Exists() && record.Value == nil {
		return []byte{}
	}
	return record.Value
}

func (r *results) store(key string, value []byte) {
	if value == nil {
		delete(r.stored, key)
	} else {
		r.stored[key] = value
	}
}

func (r *results) holds(key string, value []byte) bool {
	stored, exists := r.stored[key]
	return exists == (value != nil) && bytes.Equal(stored, value)
}

func (r *results) put(key string, value []byte) {
	delete(r.backlog.encoders, key)
	delete(r.stale, key)
	r.stage(key, value)
}

func (r *results) stage(key string, value []byte) {
	r.latest[key] = len(r.staged)
	r.staged = append(r.staged, write{key, value})
}

func (r *results) remove(key string) { r.put(key, nil) }

// sweep removes the stale keys. It must follow the staging of a whole cycle, which writes those that are still needed.
func (r *results) sweep() {
	for key := range r.stale {
		r.stage(key, nil)
	}
	r.stale = nil
}

// set puts a key that should exist, and removes one that should not.
func (r *results) set(key string, exists bool, encode func() []byte) {
	if exists {
		r.put(key, encode())
	} else {
		r.remove(key)
	}
}

// expire deletes a spec, unless it has been written since a revision.
func (r *results) expire(key string, modified int64) { r.amend(clientv3.OpDelete(key), modified) }

// amend changes a spec, unless it has been written since a revision.
func (r *results) amend(change clientv3.Op, modified int64) {
	unchanged := clientv3.Compare(clientv3.ModRevision(string(change.KeyBytes())), "=", modified)
	r.amendments = append(r.amendments, clientv3.OpTxn([]clientv3.Cmp{unchanged}, []clientv3.Op{change}, nil))
}

// commit writes what is staged, with the last token in every batch.
// It returns the revision of the last write, or 0 if there was nothing to write.
func (r *results) commit(ctx context.Context, last model.Token) (revision int64, err error) {
	stages := [stageCount][]clientv3.Op{afterPages: r.amendments}
	for i, w := range r.staged {
		if r.latest[w.key] != i || r.holds(w.key, w.value) {
			continue
		}
		op := clientv3.OpPut(w.key, string(w.value))
		if r.store(w.key, w.value); w.value == nil {
			op = clientv3.OpDelete(w.key)
		}
		stage := &stages[stageOf(r.keys.Parse(w.key).Kind, w.value != nil)]
		*stage = append(*stage, op)
	}
	r.staged, r.latest, r.amendments = nil, map[string]int{}, nil
	if !slices.ContainsFunc(stages[:], func(ops []clientv3.Op) bool { return len(ops) > 0 }) {
		return 0, nil
	}
	r.stamp.Last = last
	return r.world.Commit(ctx, stages[:], clientv3.OpPut(r.keys.Of(records.LastToken), string(records.Encode(&r.stamp))))
}

// Any prefix of the stages is safe, with any part of the next.
const (
	beforePages = iota // what a new leader needs in order to read them, such as the bookings that they draw on
	withJobs           // their statuses say which runs have begun and ended, and so which grants are out of date
	withPages
	afterPages // what describes them, or is needed only while they last
	afterAll   // what vouches for all the rest
	stageCount
)

func stageOf(kind records.Kind, exists bool) int {
	switch {
	case kind == records.ClusterStatus || kind == records.EventPage:
		return afterAll
	case kind == records.GrantPage || kind == records.TaskPage || kind == records.RoutePage:
		return withPages
	case kind == records.SetStatus || kind == records.Welcome || !exists:
		return afterPages
	case kind == records.JobStatus:
		return withJobs
	default:
		return beforePages
	}
}

// repair stages the undoing of changes to results that the leader did not make, and returns their keys.
// The changes must reach at least to its last commit.
func (r *results) repair(changes []mirror.Record) (keys []string) {
	for _, change := range changes {
		if !r.tracks(change.Key) {
			continue
		} else if !r.holds(change.Key, valueOf(change)) {
			r.stage(change.Key, r.stored[change.Key])
			keys = append(keys, change.Key)
		}
		r.store(change.Key, valueOf(change)) // even if it is the same, so that only the mirror's copy is kept
	}
	return keys
}
