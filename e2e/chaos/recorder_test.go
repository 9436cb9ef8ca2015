package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/promise"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
)

var (
	// watched covers the cluster's keys, and foreignKey beside them.
	watched = strings.TrimSuffix(keys.Prefix(), "/")
	// foreignKey is put with all garbage, so that its revision is known even when etcd's answer is lost.
	foreignKey = watched + ".foreign"
)

// A recorder keeps every revision of the cluster. It watches each member, so it has one before a majority can compact it.
type recorder struct {
	mu      sync.Mutex
	commits []promise.Commit
	acks    []promise.Ack
}

func startRecorder(t *testing.T, c *harness.Cluster) *recorder {
	t.Helper()
	r := &recorder{}
	var watchers sync.WaitGroup
	for _, endpoint := range c.Endpoints {
		client := c.Connect(endpoint)
		watchers.Go(func() { r.follow(t.Context(), client) })
	}
	t.Cleanup(watchers.Wait)
	return r
}

// follow starts again from the last revision that any member has shown, when its own has been compacted past.
func (r *recorder) follow(ctx context.Context, client *clientv3.Client) {
	for retry.Sleep(ctx, 10*time.Millisecond) {
		for response := range client.Watch(ctx, watched, clientv3.WithPrefix(), clientv3.WithRev(r.revision()+1)) {
			r.add(response.Events)
		}
	}
}

func (r *recorder) add(events []*clientv3.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	known := r.last()
	for _, event := range events {
		if revision := event.Kv.ModRevision; revision <= known {
			continue
		} else if revision > r.last() {
			r.commits = append(r.commits, promise.Commit{Revision: revision})
		}
		if commit := &r.commits[len(r.commits)-1]; string(event.Kv.Key) == foreignKey {
			commit.Foreign = true
		} else {
			commit.Changes = append(commit.Changes, mirror.Records([]*mvccpb.KeyValue{event.Kv})...)
		}
	}
}

func (r *recorder) last() int64 {
	if len(r.commits) == 0 {
		return 0
	}
	return r.commits[len(r.commits)-1].Revision
}

func (r *recorder) revision() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last()
}

func (r *recorder) ack(key, mark string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.acks = append(r.acks, promise.Ack{Key: key, Mark: mark})
}

// between returns the commits after one revision, up to another.
func (r *recorder) between(from, to int64) []promise.Commit {
	r.mu.Lock()
	defer r.mu.Unlock()
	after := func(revision int64) int {
		at, _ := slices.BinarySearchFunc(r.commits, revision+1, func(c promise.Commit, revision int64) int { return int(c.Revision - revision) })
		return at
	}
	return r.commits[after(from):after(to)]
}

// read returns the cluster's records and the revision of its last change, once the recorder has that.
// It writes foreignKey, which gives the recorder something to reach.
func (r *rig) read() (all []mirror.Record, revision int64) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), harness.Patience)
	defer cancel()
	require.NoError(r.t, retry.Do(ctx, nil, "", func(ctx context.Context) error {
		response, err := r.Client.Txn(ctx).Then(clientv3.OpPut(foreignKey, ""), clientv3.OpGet(keys.Prefix(), clientv3.WithPrefix())).Commit()
		if err == nil {
			all, revision = mirror.Records(response.Responses[1].GetResponseRange().Kvs), response.Header.Revision
		}
		return err
	}))
	harness.Eventually(r.t, fmt.Sprint("the recorder has revision ", revision), func() bool { return r.revision() >= revision })
	return all, revision
}

var errLostRace = errors.New("a key was written meanwhile")

// writeForeign makes one attempt. It shuts out all earlier ones, so none lands after its clean-up.
func (r *rig) writeForeign(ctx context.Context, write clientv3.Op) error {
	last, err := r.Client.Get(ctx, foreignKey)
	if err != nil {
		return err
	}
	var written int64
	for _, kv := range last.Kvs {
		written = kv.ModRevision
	}
	response, err := r.Client.Txn(ctx).If(clientv3.Compare(clientv3.ModRevision(foreignKey), "=", written)).Then(clientv3.OpPut(foreignKey, ""), write).Commit()
	if err == nil && !response.Succeeded {
		return errLostRace
	}
	return err
}
