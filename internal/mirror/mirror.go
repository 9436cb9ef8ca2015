// Package mirror keeps a copy of some of etcd's keys in memory, through compactions and lost members.
package mirror

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// A Record is a key as etcd holds it.
type Record struct {
	Key               string
	Value             []byte
	Created, Modified int64
	Lease             clientv3.LeaseID
}

// Exists is false for a record that stands for a deleted or missing key.
func (r Record) Exists() bool { return r.Created != 0 }

func (r Record) equals(other Record) bool {
	return r.Modified == other.Modified && r.Created == other.Created && r.Lease == other.Lease && bytes.Equal(r.Value, other.Value)
}

// ByKey orders records.
func ByKey(x, y Record) int { return strings.Compare(x.Key, y.Key) }

// Config says what to mirror.
type Config struct {
	Client *clientv3.Client
	// Key is a prefix, unless Exact is set.
	Key    string
	Exact  bool
	Logger hclog.Logger
}

// A Mirror always shows the keys as they were at one revision.
type Mirror struct {
	config Config
	stop   context.CancelFunc
	done   chan struct{}

	mu       sync.Mutex
	records  map[string]Record
	revision int64 // 0 until loaded
	doubted  bool  // the watch has broken since, and the revision may be another etcd's
	feeds    map[*Feed]struct{}

	// refused is closed, and refusal set, if etcd denies access before the first load.
	refused chan struct{}
	refusal error
}

// Start mirrors keys until the mirror is closed or the context ends.
func Start(ctx context.Context, config Config) *Mirror {
	m := &Mirror{config: config, done: make(chan struct{}), refused: make(chan struct{}), records: map[string]Record{}, feeds: map[*Feed]struct{}{}}
	ctx, m.stop = context.WithCancel(ctx)
	go m.run(ctx)
	return m
}

// Close stops the mirror.
func (m *Mirror) Close() {
	m.stop()
	<-m.done
}

// Get returns one key's record.
func (m *Mirror) Get(key string) Record {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.records[key]
}

// Loaded reports whether the mirror has read the keys yet.
func (m *Mirror) Loaded() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.revision > 0
}

// Doubted reports whether the mirror has lost its watch, and so may be behind.
func (m *Mirror) Doubted() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.doubted
}

// refuse passes a denial on to the feeds, unless the mirror has loaded or they have had one.
func (m *Mirror) refuse(denial error) (passed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if passed = m.revision == 0 && m.refusal == nil; passed {
		m.refusal = denial
		close(m.refused)
	}
	return passed
}

// update applies what happened up to a revision, all at once.
func (m *Mirror) update(revision int64, changes []Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.revision, m.doubted = revision, false
	for _, r := range changes {
		Apply(m.records, r)
	}
	for feed := range m.feeds {
		feed.add(changes)
	}
}

func (m *Mirror) doubt() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.doubted = true
}

// Apply makes a change to a map of records.
func Apply(records map[string]Record, change Record) {
	if change.Exists() {
		records[change.Key] = change
	} else {
		delete(records, change.Key)
	}
}

// differences lists the changes that turn the mirror into what was loaded, which may be from another etcd.
func (m *Mirror) differences(loaded []Record) []Record {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Differences(m.records, func(r Record) Record { return r }, loaded)
}

// Differences lists, in key order, the changes that turn some records into all those of another reading.
func Differences[Kept any](had map[string]Kept, recordOf func(Kept) Record, all []Record) (changes []Record) {
	remaining := 0
	for _, r := range all {
		kept, found := had[r.Key]
		if found {
			remaining++
		}
		if !found || !r.equals(recordOf(kept)) {
			changes = append(changes, r)
		}
	}
	if remaining < len(had) {
		present := make(map[string]bool, len(all))
		for _, r := range all {
			present[r.Key] = true
		}
		for key := range had {
			if !present[key] {
				changes = append(changes, Record{Key: key})
			}
		}
	}
	slices.SortFunc(changes, ByKey)
	return changes
}
