package mirror

import (
	"context"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/internal/bell"
)

// A Feed collects a mirror's changes for one reader. It keeps only the latest of each key,
// so a slow reader costs no more memory than a quick one.
type Feed struct {
	mirror  *Mirror
	pending map[string]Record
	ready   bell.Bell
}

// Follow returns a feed whose first changes are all the records.
func (m *Mirror) Follow() *Feed {
	m.mu.Lock()
	defer m.mu.Unlock()
	f := &Feed{mirror: m, pending: maps.Clone(m.records), ready: bell.New()}
	m.feeds[f] = struct{}{}
	if m.revision > 0 {
		f.add(nil)
	}
	return f
}

// Close ends the feed.
func (f *Feed) Close() {
	f.mirror.mu.Lock()
	defer f.mirror.mu.Unlock()
	delete(f.mirror.feeds, f)
}

func (f *Feed) add(changes []Record) {
	for _, r := range changes {
		f.pending[r.Key] = r
	}
	f.ready.Ring()
}

// Ready signals that there may be something to Take. It first does so once the mirror has loaded.
func (f *Feed) Ready() <-chan struct{} { return f.ready }

// Take returns the changes since the last Take, in key order, and the revision that they lead to.
func (f *Feed) Take() (changes []Record, revision int64) {
	f.mirror.mu.Lock()
	pending, revision := f.pending, f.mirror.revision
	f.pending = map[string]Record{}
	f.ready.Silence()
	f.mirror.mu.Unlock()
	return slices.SortedFunc(maps.Values(pending), ByKey), revision
}

// Next waits until there may be changes, and takes them. It fails if the keys could never be read for want of permission.
func (f *Feed) Next(ctx context.Context) (changes []Record, revision int64, err error) {
	select {
	case <-f.ready:
		changes, revision = f.Take()
		return changes, revision, nil
	case <-f.mirror.refused:
		return nil, 0, f.mirror.refusal
	case <-ctx.Done():
		return nil, 0, context.Cause(ctx)
	}
}

// Reach waits until the mirror has seen a revision, which must be of a write to one of its keys,
// and then takes the changes.
func (f *Feed) Reach(ctx context.Context, written int64) (changes []Record, revision int64, err error) {
	for {
		f.mirror.mu.Lock()
		reached := written == 0 || f.mirror.revision >= written && !f.mirror.doubted
		f.mirror.mu.Unlock()
		if reached {
			changes, revision = f.Take()
			return changes, revision, nil
		}
		select {
		case <-f.ready:
		case <-ctx.Done():
			return nil, 0, context.Cause(ctx)
		}
	}
}
