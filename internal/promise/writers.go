package promise

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
)

// A reign follows who leads, and who has written.
type reign struct {
	candidates map[string]mirror.Record
	// epochs gives, for each revision of the epoch key, the one that created the key of the leader at the time.
	epochs map[int64]int64
	// last is the stamp of the last batch, which landed at written.
	last    records.TokenRecord
	written int64
}

func checkOnlyLeaderWrites(a *archive) error {
	r := reign{candidates: map[string]mirror.Record{}, epochs: map[int64]int64{}}
	for _, commit := range a.Commits {
		var err error
		isBatch := false
		for _, change := range commit.Changes {
			switch kind := a.Keys.Parse(change.Key).Kind; {
			case kind == records.Candidate:
				mirror.Apply(r.candidates, change)
			case commit.Foreign:
			case kind == records.Epoch:
				err = r.raise(change, commit.Revision)
			default:
				isBatch = isBatch || kind.IsResult()
			}
		}
		if isBatch {
			err = cmp.Or(err, r.batch(a.stamps.at(struct{}{}, commit.Revision), commit.Revision))
		}
		if err != nil {
			return fmt.Errorf("revision %d: %w", commit.Revision, err)
		}
	}
	return nil
}

func (r *reign) leader() (leader mirror.Record) {
	if len(r.candidates) == 0 {
		return leader
	}
	return slices.MinFunc(slices.Collect(maps.Values(r.candidates)), func(x, y mirror.Record) int { return cmp.Compare(x.Created, y.Created) })
}

func (r *reign) raise(epoch mirror.Record, revision int64) error {
	var writer, leader records.CoordinatorRecord
	if err := records.Decode(epoch.Value, &writer); err != nil {
		return err
	}
	// A leader whose key has been overwritten with garbage still leads.
	if key := r.leader(); !key.Exists() || records.Decode(key.Value, &leader) == nil && leader.Name != writer.Name {
		return fmt.Errorf("%s began an epoch while the leader was %q", writer.Name, leader.Name)
	}
	r.epochs[revision] = r.leader().Created
	return nil
}

func (r *reign) batch(stamped version[records.TokenRecord], revision int64) error {
	if stamped.revision != revision || stamped.value == nil {
		return errors.New("a batch has no stamp")
	}
	stamp, last, written := *stamped.value, r.last, r.written
	r.last, r.written = stamp, revision
	switch {
	case !r.leader().Exists() || r.epochs[stamp.Epoch] != r.leader().Created:
		return fmt.Errorf("a batch of epoch %d landed when its writer no longer led", stamp.Epoch)
	case stamp.Epoch < last.Epoch || stamp.Seen < last.Seen:
		return fmt.Errorf("the batch %+v landed after the later %+v", stamp, last)
	case stamp.Seen < stamp.Epoch || stamp.Epoch != last.Epoch && stamp.Seen < written:
		return fmt.Errorf("epoch %d was planned from revision %d, and the one before it wrote %d", stamp.Epoch, stamp.Seen, written)
	}
	return nil
}
