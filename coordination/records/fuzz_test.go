package records_test

import (
	"os"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

// requireStorable checks that a leader would take a record, and read it as it was meant.
func requireStorable[R any, P interface {
	*R
	records.Record
}](t *testing.T, written P) {
	t.Helper()
	value, read := records.Encode(written), P(new(R))
	require.NoError(t, records.Decode(value, read))
	require.Equal(t, string(value), string(records.Encode(read)))
}

func FuzzManifestIsTakenByTheLeader(f *testing.F) {
	everything, err := os.ReadFile("../internal/state/testdata/cluster.yaml")
	require.NoError(f, err)
	for document := range strings.SplitSeq(string(everything), "\n- ") {
		f.Add([]byte("- " + document))
	}
	f.Add([]byte("- &w {kind: worker, name: w, count: 2, labels: {a: yes}}\n- {<<: *w, name: v}\n---\n" + `{"kind": "Pool", "name": "\u0061"}`))
	f.Add([]byte("kind: Assignments\nname: now\nitems: [{worker: w, set: s, partition: 7}, {worker: w, job: j, group: g, index: 0}]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := manifest.Parse(manifest.File{Name: "f", Data: data})
		if err != nil {
			require.ErrorAs(t, err, new(*manifest.Error))
			require.False(t, strings.ContainsFunc(err.Error(), func(r rune) bool { return unicode.IsControl(r) && r != '\n' }), "%q", err)
			return
		}
		for _, w := range m.Workers[:min(len(m.Workers), 10)] {
			requireStorable(t, &records.WorkerRecord{Worker: w})
		}
		for _, s := range m.PartitionSets {
			requireStorable(t, &records.SetRecord{PartitionSet: s})
		}
		for _, j := range m.Jobs {
			requireStorable(t, &records.JobRecord{Submission: model.Submission{Job: j}})
		}
		for _, q := range m.Queues {
			requireStorable(t, &records.QueueRecord{Queue: q})
		}
		for _, u := range m.Users {
			requireStorable(t, &records.UserRecord{User: u})
		}
		for _, r := range m.Reservations {
			requireStorable(t, &records.ReservationRecord{Request: model.Request{Reservation: r}})
		}
	})
}

func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2030-01-10T22:00:00Z", "2030-01-10 23:00:00.5+0100", "2030-01-10t22:00:00+24:00", "0001-01-01T00:00:00Z", "1970-01-01T00:00:00+01"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := manifest.ParseTime(text); err == nil {
			require.True(t, time.Unix(0, parsed.UnixNano()).Equal(parsed))
			requireStorable(t, &records.RestrictionRecord{Restriction: model.Restriction{Deadline: parsed}})
		}
	})
}

// FuzzKey holds that one thing has one key, and that no name reaches into another's folder.
func FuzzKey(f *testing.F) {
	keys := records.Under("/p/")
	for _, kind := range records.Kinds() {
		for _, rest := range []string{"", "a", "a/7", "a/tasks/7", "a/welcome", "a/b/c/7", "root.a", "a/07", "../a"} {
			f.Add(keys.Of(kind) + rest)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		key := keys.Parse(text)
		if key.Kind == records.Unknown {
			require.Zero(t, key)
			return
		}
		require.NotContains(t, key.Name+key.User+key.Group, "/")
		require.Contains(t, []string{
			keys.Named(key.Kind, key.Name), keys.Partition(key.Kind, key.PartitionID()), keys.Page(key.Kind, key.PageID()),
			keys.Job(key.Kind, key.JobID()), keys.Block(key.Kind, key.BlockID()), keys.Welcome(key.Name),
		}, text)
	})
}
