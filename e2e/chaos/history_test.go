package chaos_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/e2e/chaos/ledger"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/promise"
)

// history is all that has happened so far.
func (r *rig) history() promise.History {
	r.t.Helper()
	now := time.Now()
	for _, n := range r.holders {
		harness.Eventually(r.t, n.name+" has sampled its holds", func() bool {
			_, sampled, err := ledger.Read(n.process().Dir())
			return err == nil && sampled.After(now)
		})
	}
	h := r.HistoryWith(r.holds())
	h.Rests, h.Acks = r.rests, r.acks
	return h
}

func (r *rig) ack(key, mark string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.acks = append(r.acks, promise.Ack{Key: key, Mark: mark})
}

// commandHolds are those of coordctl's workers, which are never paused.
// One says that its lease is lost only afterwards, so such a hold is sure only at its start.
func (r *rig) commandHolds() []promise.Hold {
	events := r.History()
	holds := events.Holds()
	for i, hold := range holds {
		if slices.ContainsFunc(events, func(e harness.Event) bool { return e.Time.Equal(hold.To) && e.Cause == worker.ErrLeaseLost.Error() }) {
			holds[i].To = hold.From
		}
	}
	return holds
}

func (r *rig) holds() []promise.Hold {
	holds := r.commandHolds()
	for _, n := range slices.Concat(r.holders, r.visitors) {
		for _, p := range n.lives {
			own, _, err := ledger.Read(p.Dir())
			require.NoError(r.t, err)
			holds = append(holds, own...)
		}
	}
	return holds
}

// save writes the history beside the logs, as lines to search.
func (r *rig) save() {
	file, err := os.Create(filepath.Join(r.dir, "history"))
	require.NoError(r.t, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	for _, commit := range r.Commits(0, r.Recorded()) {
		for _, change := range commit.Changes {
			_, _ = fmt.Fprintf(out, "%d %s foreign=%v created=%d %#q\n", commit.Revision, change.Key, commit.Foreign, change.Created, change.Value)
		}
	}
	lines := json.NewEncoder(out)
	for _, hold := range r.holds() {
		require.NoError(r.t, lines.Encode(hold))
	}
	require.NoError(r.t, lines.Encode(r.rests))
	require.NoError(r.t, lines.Encode(r.acks))
	require.NoError(r.t, out.Flush())
}
