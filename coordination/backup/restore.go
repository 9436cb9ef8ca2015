package backup

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/model"
)

// Options are what an operator knows and a backup does not.
type Options struct {
	// Wait, if set, is how long the old cluster's workers may still hold anything. It replaces their longest TTL, and the jobs' grace.
	Wait *time.Duration
	// TokensAbove is a token that the old cluster is known to have reached.
	TokensAbove model.Token
	// SkipNewer takes a spec of a newer format for a damaged one, and leaves it out unless an earlier one stands in for it.
	SkipNewer bool
}

// Restored describes what a restore has brought.
type Restored struct {
	Contents
	// Wait is how long the leader grants nothing.
	Wait model.Duration `json:"wait"`
	// Reason says all that it waits for.
	Reason string `json:"reason"`
	// Mended has the keys of the damaged specs that were replaced by the last good one, and Skipped of those that were left out.
	Mended  []string `json:"mended,omitempty"`
	Skipped []string `json:"skipped,omitempty"`
}

// Errors of Restore.
var (
	ErrNotEmpty  = errors.New("the cluster is not empty")
	ErrOvertaken = errors.New("another restore has taken over")
)

// A restoration is one attempt to restore a backup.
type restoration struct {
	Cluster
	*cargo
	marker records.RestoreRecord
	// fence is the marker. Its guard fails once another attempt has begun.
	fence batch.Fence
}

// Restore brings a backup into a cluster that has no specs, or that holds only part of a restore. Coordinators and workers may be running.
// It writes nothing unless it can use the whole file, and does not wait for the leader.
func (c Cluster) Restore(ctx context.Context, file *File, options Options) (Restored, error) {
	load, err := unpack(file, options, time.Now())
	if err != nil {
		return Restored{}, err
	}
	r := restoration{Cluster: c, cargo: load}
	r.marker = records.RestoreRecord{Backup: file.checksum, Attempt: rand.Text(), Wait: load.Wait, Booked: load.booked}
	earlier, err := r.begin(ctx)
	if err != nil {
		return Restored{}, err
	} else if earlier != nil {
		r.marker = *earlier
	} else if err := r.write(ctx); err != nil {
		return Restored{}, fmt.Errorf("cut short; nothing is granted until a restore has been run to its end: %w", err)
	}
	load.Wait, load.Reason = r.marker.Wait, r.marker.Reason()
	return load.Restored, nil
}

// begin puts the marker, or returns that of an earlier attempt which wrote all of this backup.
func (r *restoration) begin(ctx context.Context) (earlier *records.RestoreRecord, _ error) {
	keys := r.keys()
	key, value := keys.Of(records.Restore), string(records.Encode(&r.marker))
	r.fence = batch.Fence{KV: r.Client, Guard: clientv3.Compare(clientv3.Value(key), "=", value), Put: clientv3.OpPut(key, value)}
	for {
		found, err := r.survey(ctx)
		switch {
		case err != nil:
			return nil, err
		case found.marker.Partial():
		case found.marker != nil && found.marker.Backup == r.marker.Backup:
			return found.marker, nil
		case found.occupant != "":
			return nil, fmt.Errorf("%w: it has %s", ErrNotEmpty, found.occupant)
		}
		r.token = max(r.token, found.token)
		// Rewriting the epoch shuts out whatever the leader has in flight, and the marker keeps it from writing more.
		epoch := put(keys.Of(records.Epoch), &records.CoordinatorRecord{Name: "restore"})
		response, err := r.commit(ctx, unchangedSince(found.revision, keys.Specs(), keys.Of(records.GrantPage), key), r.fence.Put, epoch)
		if err != nil {
			return nil, err
		} else if response.Succeeded {
			r.fence.Revision = response.Header.Revision
			return nil, nil
		}
	}
}

func unchangedSince(revision int64, folders ...string) (guards []clientv3.Cmp) {
	for _, folder := range folders {
		guards = append(guards, clientv3.Compare(clientv3.ModRevision(folder), "<", revision+1).WithPrefix())
	}
	return guards
}

// commit reads the marker if the guards fail.
func (r *restoration) commit(ctx context.Context, guards []clientv3.Cmp, writes ...clientv3.Op) (response *clientv3.TxnResponse, _ error) {
	err := retry.Call(ctx, func(ctx context.Context) (err error) {
		response, err = r.Client.Txn(ctx).If(guards...).Then(writes...).Else(clientv3.OpGet(r.keys().Of(records.Restore))).Commit()
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("write to etcd: %w", err)
	}
	return response, nil
}

// A survey is what a cluster held before a restore.
type survey struct {
	revision int64
	marker   *records.RestoreRecord
	token    model.Token
	// occupant is a spec or a page of grants, if there is any.
	occupant string
}

func (r *restoration) survey(ctx context.Context) (s survey, err error) {
	keys := r.keys()
	s.revision, err = r.scan(ctx, keys.Prefix(), 0, func(stored mirror.Record) error {
		kind := keys.Parse(stored.Key).Kind
		switch {
		case kind == records.Restore:
			s.marker = records.DecodeRestore(stored.Value)
		case kind == records.LastToken:
			s.token = tokenIn(stored.Value)
		case isLasting(kind) || kind == records.GrantPage || kind == records.TaskPage:
			s.occupant = stored.Key
		}
		if !kind.IsResult() {
			return nil
		}
		return records.RefuseNewer(stored.Key, stored.Value)
	})
	return s, err
}

func (r *restoration) write(ctx context.Context) error {
	keys := r.keys()
	if err := r.send(ctx, r.clearing()); err != nil {
		return err
	}
	// One after another, since a revision is an age.
	for specs := range r.inOrder(keys) {
		if err := r.send(ctx, specs); err != nil {
			return err
		}
	}
	// They are read back, since a write that was sent twice has two revisions.
	stored := map[string]mirror.Record{}
	_, err := r.scan(ctx, keys.Specs(), 0, func(spec mirror.Record) error {
		spec.Value = nil
		stored[spec.Key] = spec
		return nil
	})
	if err != nil {
		return err
	}
	for results := range slices.Chunk(r.results(keys, stored), resultsAtOnce) {
		if err := r.send(ctx, results); err != nil {
			return err
		}
	}
	return r.finish(ctx)
}

// resultsAtOnce are enough to keep several transactions in flight, and few enough to land within the patience.
const resultsAtOnce = 480

// clearing deletes what an earlier attempt wrote, and what the leader had said of the empty cluster.
func (r *restoration) clearing() (deletions []clientv3.Op) {
	for _, kind := range records.Kinds() {
		if kind.IsSpec() || kind.IsResult() && kind != records.Epoch && kind != records.LastToken && kind != records.Restore {
			deletions = append(deletions, clientv3.OpDelete(r.keys().Of(kind), clientv3.WithPrefix()))
		}
	}
	return deletions
}

func (r *restoration) send(ctx context.Context, writes []clientv3.Op) error {
	ctx, cancel := retry.OneCall(ctx)
	defer cancel()
	_, err := r.fence.Commit(ctx, [][]clientv3.Op{writes})
	if errors.Is(err, batch.ErrFenced) {
		// One of its own attempts to raise the fence may have landed late.
		if err = r.fence.Raise(ctx); err == nil {
			_, err = r.fence.Commit(ctx, [][]clientv3.Op{writes})
		}
	}
	if errors.Is(err, batch.ErrNotOwner) {
		return ErrOvertaken
	}
	return err
}

func (r *restoration) finish(ctx context.Context) error {
	keys := r.keys()
	r.marker.Written = true
	response, err := r.commit(ctx, []clientv3.Cmp{r.fence.Guard},
		put(keys.Of(records.Restore), &r.marker),
		put(keys.Of(records.LastToken), &records.TokenRecord{Last: r.token}),
		put(keys.Of(records.Fence), &records.Header{})) // which goes with every write of a queue
	if err != nil || response.Succeeded {
		return err
	}
	// An attempt whose answer was lost may have landed, and the leader may even have deleted the marker since.
	for _, stored := range response.Responses[0].GetResponseRange().Kvs {
		if marker := records.DecodeRestore(stored.Value); marker == nil || *marker != r.marker {
			return ErrOvertaken
		}
	}
	return nil
}

func put(key string, r records.Record) clientv3.Op {
	return clientv3.OpPut(key, string(records.Encode(r)))
}
