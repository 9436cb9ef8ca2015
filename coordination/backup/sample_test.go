package backup_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/backup"
	"github.com/coordinator/coordinator/coordination/internal/state"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

// Every release must open the samples in testdata, which real clusters wrote. Never change one to make a test pass.
const (
	// runningFile is a backup, and so has every key, of a cluster that had settled on the assignments in assignmentsFile.
	runningFile     = "running.backup"
	assignmentsFile = "assignments.json"
	// restoredFile is one of another cluster, just after runningFile was restored into it.
	restoredFile = "restored.backup"
)

func sample(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "format1", name))
	require.NoError(t, err)
	return data
}

type rewriter func(records.Key, []byte) ([]byte, error)

func through[R any, P interface {
	*R
	records.Record
}](_ records.Key, value []byte) ([]byte, error) {
	record := P(new(R))
	err := records.Decode(value, record)
	return records.Encode(record), err
}

func packed[T any](decode func(records.Key, []byte) (T, error), encode func(T) []byte) rewriter {
	return func(key records.Key, value []byte) ([]byte, error) {
		decoded, err := decode(key, value)
		return encode(decoded), err
	}
}

var rewriters = map[records.Kind]rewriter{
	records.Candidate: through[records.CoordinatorRecord], records.Epoch: through[records.CoordinatorRecord],
	records.Promotion: through[records.Header], records.Pause: through[records.Header],
	records.Fence: through[records.Header], records.UserFence: through[records.Header],
	records.SetSpec: through[records.SetRecord], records.AcceptedSet: through[records.SetRecord],
	records.QueueSpec: through[records.QueueRecord], records.AcceptedQueue: through[records.QueueRecord],
	records.UserSpec: through[records.UserRecord], records.AcceptedUser: through[records.UserRecord],
	records.JobSpec: through[records.JobRecord], records.AcceptedJob: through[records.JobRecord],

	records.LastToken:         through[records.TokenRecord],
	records.PartitionSpec:     through[records.PartitionRecord],
	records.Pin:               through[records.PinRecord],
	records.Restriction:       through[records.RestrictionRecord],
	records.Eviction:          through[records.EvictionRecord],
	records.PoolSpec:          through[records.PoolRecord],
	records.ReservationSpec:   through[records.ReservationRecord],
	records.ReservationStatus: through[records.ReservationStatusRecord],
	records.JobStatus:         through[records.JobStatusRecord],
	records.Progress:          through[records.ProgressRecord],
	records.Peers:             through[records.PeersRecord],
	records.Shortfalls:        through[records.ShortfallsRecord],
	records.Registration:      through[records.WorkerRecord],
	records.KnownWorker:       through[records.KnownWorkerRecord],
	records.Welcome:           through[records.WelcomeRecord],
	records.SetStatus:         through[records.SetStatusRecord],
	records.ClusterStatus:     through[records.ClusterRecord],
	records.EventPage:         through[records.EventRecord],
	records.Restore:           through[records.RestoreRecord],
	records.GrantPage:         packed(records.DecodePage, records.EncodePage),
	records.TaskPage:          packed(records.DecodeTaskPage, records.EncodeTaskPage),
	records.ReportPage:        packed(records.DecodeReport, records.EncodeReport),
	records.TaskReport:        packed(records.DecodeTaskReport, records.EncodeTaskReport),
	records.RoutePage:         packed(records.DecodeRoutes, records.EncodeRoutes),
}

// facts lists each plain value in some JSON, with its path. A later release may add to them.
func facts(t *testing.T, text []byte) (all []string) {
	t.Helper()
	var walk func(path string, text json.RawMessage)
	walk = func(path string, text json.RawMessage) {
		var (
			fields map[string]json.RawMessage
			items  []json.RawMessage
		)
		if json.Unmarshal(text, &fields) != nil && json.Unmarshal(text, &items) != nil && path != ".format" {
			all = append(all, path+"="+string(text))
		}
		for name, field := range fields {
			walk(path+"."+name, field)
		}
		for i, item := range items {
			walk(fmt.Sprint(path, ".", i), item)
		}
	}
	require.True(t, json.Valid(text))
	walk("", text)
	return all
}

func TestSamplesHaveEveryKindOfRecordAndLoseNoField(t *testing.T) {
	t.Parallel()
	names, err := filepath.Glob("testdata/*/*.backup")
	require.NoError(t, err)
	missing := records.Kinds()
	for _, name := range names {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		file := read(t, data)
		for _, r := range file.Records {
			key := records.Under(file.Prefix).Parse(r.Key)
			require.Contains(t, rewriters, key.Kind, r.Key)
			again, err := rewriters[key.Kind](key, r.Value)
			require.NoError(t, err, r.Key)
			require.Subset(t, facts(t, again), facts(t, r.Value), r.Key)
			missing = slices.DeleteFunc(missing, func(kind records.Kind) bool { return kind == key.Kind })
		}
	}
	for _, kind := range missing {
		t.Errorf("no sample has a record at %s; see TestMakeSample", records.Under("").Of(kind))
	}
}

func TestLeaderThatTakesOverTheSampleMovesNothing(t *testing.T) {
	t.Parallel()
	file := read(t, sample(t, runningFile))
	s, _, err := state.Load(records.Under(file.Prefix), file.Records, file.Revision)
	require.NoError(t, err)
	result, err := s.Planner.Cycle(file.Taken)
	require.NoError(t, err)
	require.Empty(t, s.Status(result.Settled).Problems)
	require.True(t, result.Settled)
	require.Empty(t, slices.Collect(result.Pages))
	require.Empty(t, slices.Collect(result.Jobs.Pages))
	require.Empty(t, result.Reservations.Statuses)
	assignments, err := json.Marshal(s.Planner.Assignments())
	require.NoError(t, err)
	require.Subset(t, facts(t, assignments), facts(t, sample(t, assignmentsFile)))
}

func TestSampleBackupsAreRestored(t *testing.T) {
	t.Parallel()
	var held []model.Assignment
	require.NoError(t, json.Unmarshal(sample(t, assignmentsFile), &held))
	for _, name := range []string{runningFile, restoredFile} {
		c := startCluster(t)
		c.stopLeader() // which would delete the job that ended long ago
		restored := c.restore(sample(t, name), atOnce)
		require.Equal(t, backup.Contents{PartitionSets: 2, Jobs: 5, Reservations: 2, Queues: 2, Others: 6}, restored.Contents)
		require.Empty(t, append(restored.Mended, restored.Skipped...))
		require.Equal(t, []string{"half waiting", "gang waiting", "each-night waiting", "done succeeded", "starved waiting"}, c.line())
		verdicts := c.verdicts()
		require.True(t, verdicts[0].Accepted)
		require.Len(t, verdicts[0].Bookings, 6)

		for _, zone := range []string{"a", "b"} {
			onDisk := func() map[string][]string { return map[string][]string{"kv": {"eu", "us"}} }
			c.addWorker(worker.Config{Name: "new-" + zone, Labels: map[string]string{"zone": zone}, OnDisk: onDisk})
		}
		c.startLeader()
		replicas := func(all []model.Assignment) int {
			return len(slices.DeleteFunc(slices.Clone(all), func(a model.Assignment) bool { return a.Task != nil }))
		}
		require.Equal(t, replicas(held), replicas(c.Wait()))
		require.Equal(t, verdicts[0], c.verdicts()[0])
		require.Contains(t, c.startedNames(), "half/steady/0")
		require.NotContains(t, strings.Join(c.startedNames(), " "), "quick")
	}
}
