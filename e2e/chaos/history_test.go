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

	"github.com/coordinator/coordinator/coordination/promise"
	"github.com/coordinator/coordinator/e2e/chaos/ledger"
	"github.com/coordinator/coordinator/e2e/harness"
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
	h := promise.History{Keys: keys, Rests: r.rests, Acks: r.acks, Holds: r.holds()}
	final, revision := r.read()
	h.Final = final
	h.Commits = slices.DeleteFunc(slices.Clone(r.between(0, revision)), func(c promise.Commit) bool { return len(c.Changes) == 0 })
	return h
}

func (r *rig) holds() []promise.Hold {
	holds := r.History().Holds(time.Now())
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
	for _, commit := range r.between(0, r.revision()) {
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
