package harness

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/internal/retry"
)

var (
	// watched covers the cluster's keys, and ForeignKey beside them.
	watched = strings.TrimSuffix(records.DefaultPrefix, "/")
	// ForeignKey marks the revision that it is put in as the test's own, even if etcd's answer is lost.
	ForeignKey = watched + ".foreign"
)

// A recorder keeps every revision of the cluster. It watches each member, so it has one before a majority can compact it.
type recorder struct {
	mu      sync.Mutex
	commits []promise.Commit
}

func (c *Cluster) record() {
	var watchers sync.WaitGroup
	for _, endpoint := range c.Endpoints {
		client := c.Connect(endpoint)
		watchers.Go(func() { c.follow(c.tb.Context(), client) })
	}
	c.tb.Cleanup(watchers.Wait)
}

// follow starts again from the last revision that any member has shown, when its own has been compacted past.
func (r *recorder) follow(ctx context.Context, client *clientv3.Client) {
	for retry.Sleep(ctx, 50*time.Millisecond) {
		for response := range client.Watch(ctx, watched, clientv3.WithPrefix(), clientv3.WithRev(r.Recorded()+1)) {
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
		if commit := &r.commits[len(r.commits)-1]; string(event.Kv.Key) == ForeignKey {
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

// Recorded is the last revision that has been.
func (r *recorder) Recorded() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last()
}

// Commits are those that changed the cluster after one revision, up to another.
func (r *recorder) Commits(after, upTo int64) []promise.Commit {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.commits), func(c promise.Commit) bool {
		return c.Revision <= after || c.Revision > upTo || len(c.Changes) == 0
	})
}

// Read returns the cluster's records and etcd's revision, once that has been recorded.
// It puts ForeignKey, which gives the recorder something to reach.
func (c *Cluster) Read() (all []mirror.Record, revision int64) {
	c.tb.Helper()
	ctx, cancel := context.WithTimeout(c.tb.Context(), Patience)
	defer cancel()
	require.NoError(c.tb, retry.Do(ctx, nil, "", func(ctx context.Context) error {
		response, err := c.Client.Txn(ctx).Then(clientv3.OpPut(ForeignKey, ""), clientv3.OpGet(records.DefaultPrefix, clientv3.WithPrefix())).Commit()
		if err == nil {
			all, revision = mirror.Records(response.Responses[1].GetResponseRange().Kvs), response.Header.Revision
		}
		return err
	}))
	Eventually(c.tb, fmt.Sprint("revision ", revision, " is recorded"), func() bool { return c.Recorded() >= revision })
	return all, revision
}

// HistoryWith joins what workers have held with all that etcd has stored.
func (c *Cluster) HistoryWith(holds []promise.Hold) promise.History {
	c.tb.Helper()
	final, revision := c.Read()
	return promise.History{Keys: records.Under(""), Commits: c.Commits(0, revision), Holds: holds, Final: final}
}

// RequirePromises judges some promises, or else all, by what has happened so far. The workers must have no command.
func (c *Cluster) RequirePromises(promises ...promise.Promise) {
	c.tb.Helper()
	holds := c.History().Holds()
	require.NotEmpty(c.tb, holds)
	require.NoError(c.tb, promise.Check(c.HistoryWith(holds), promises...))
}
