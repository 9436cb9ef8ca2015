package backup_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/backup"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

func TestFileThatIsCutOrAlteredAnywhereIsRefused(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	c.Apply(job("etl", quick))
	whole := bytes.TrimSuffix(c.take(), []byte("\n"))
	read(t, whole)
	for i := range whole {
		_, err := backup.Read(bytes.NewReader(whole[:i]))
		require.Error(t, err, "cut at %d", i)
		altered := slices.Clone(whole)
		altered[i] ^= 1
		_, err = backup.Read(bytes.NewReader(altered))
		require.Error(t, err, "altered at %d", i)
	}
	_, err := backup.Read(bytes.NewReader(slices.Concat(whole, []byte("\n"), whole)))
	require.ErrorIs(t, err, backup.ErrDamaged)
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"format":1,"backup":"coordinator"}` + "\n" + `{"key":"specs/pause","bytes":"/w=="}` + "\n" + `{"sha256":"00"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := backup.Read(bytes.NewReader(data)); err == nil {
			require.Less(t, len(file.Records), bytes.Count(data, []byte("\n")))
		}
	})
}

func TestClusterThatIsNotEmptyIsRefused(t *testing.T) {
	t.Parallel()
	old, other := startCluster(t), startCluster(t)
	old.Apply(job("etl", quick))
	other.Apply("{kind: Queue, name: root.mine}")
	other.Wait()
	before := other.get("")
	_, err := other.backups().Restore(t.Context(), read(t, old.take()), atOnce)
	require.ErrorIs(t, err, backup.ErrNotEmpty)
	require.ErrorContains(t, err, "root.mine")
	require.Equal(t, before.Header.Revision, other.get("").Header.Revision)

	_, err = backup.Cluster{Client: old.Client, Prefix: "/mistyped"}.Take(t.Context(), io.Discard)
	require.ErrorContains(t, err, "there is no cluster under /mistyped/")
}

func TestNewerFormatsAreCopiedButNotRestored(t *testing.T) {
	t.Parallel()
	const newer = `{"format":2,"name":"etl","groups":[{"name":"quick"}]}`
	old, fresh := startCluster(t), startCluster(t)
	old.Apply(job("other", quick))
	old.stopLeader()
	good, revision := old.take(), fresh.get("").Header.Revision
	_, err := backup.Read(strings.NewReader(strings.Replace(string(good), `"format":1`, `"format":2`, 1)))
	require.ErrorIs(t, err, records.ErrNewerFormat)

	for _, path := range []string{"specs/jobs/ana/etl", "specs/gadgets/new", "results/status/jobs/ana/other"} {
		old.put(path, newer)
		_, err = fresh.backups().Restore(t.Context(), read(t, old.take()), backup.Options{SkipNewer: strings.HasPrefix(path, "results/")})
		require.ErrorIs(t, err, records.ErrNewerFormat)
		require.ErrorContains(t, err, path)
	}
	require.Equal(t, revision, fresh.get("").Header.Revision)

	old.put("results/status/jobs/ana/other", `{"format":1}`)
	restored := fresh.restore(old.take(), backup.Options{SkipNewer: true})
	require.Equal(t, []string{"/coordinator/specs/gadgets/new", "/coordinator/specs/jobs/ana/etl"}, restored.Skipped)
	require.Len(t, fresh.jobs(), 1)

	later := coordtest.StartEtcd(t)
	_, err = later.Client.Put(t.Context(), "/coordinator/results/epoch", newer)
	require.NoError(t, err)
	_, err = backup.Cluster{Client: later.Client}.Restore(t.Context(), read(t, good), atOnce)
	require.ErrorIs(t, err, records.ErrNewerFormat)
}

// meddler calls a function before each call that goes to etcd.
type meddler struct {
	clientv3.KV
	before func()
}

func (m meddler) Txn(ctx context.Context) clientv3.Txn {
	m.before()
	return m.KV.Txn(ctx)
}

func (m meddler) Get(ctx context.Context, key string, options ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	m.before()
	return m.KV.Get(ctx, key, options...)
}

func (c *cluster) meddled(before func()) backup.Cluster {
	client := c.Connect(c.Endpoints...)
	client.KV = meddler{client.KV, before}
	return backup.Cluster{Client: client}
}

// finishedJobs is a backup of more jobs than one transaction takes.
func finishedJobs(t *testing.T) (file *backup.File, line []string) {
	t.Helper()
	old := startCluster(t)
	old.addWorker(worker.Config{Name: "w"})
	var jobs strings.Builder
	for i := range 125 {
		jobs.WriteString(job(fmt.Sprint("j", 999-i), quick))
	}
	old.Apply(jobs.String())
	old.eventually(func() bool { return strings.Count(strings.Join(old.line(), ""), "succeeded") == 125 })
	return read(t, old.take()), old.line()
}

func TestRestoreThatIsCutShortAnywhereIsNotActedOnAndCanBeRunAgain(t *testing.T) {
	t.Parallel()
	file, line := finishedJobs(t)
	fresh := startCluster(t)
	fresh.addWorker(worker.Config{Name: "w"})
	partial := 0
	for allowed := int32(0); ; allowed++ {
		ctx, cut := context.WithCancel(t.Context())
		var calls atomic.Int32
		_, err := fresh.meddled(func() {
			if calls.Add(1) > allowed {
				cut()
			}
		}).Restore(ctx, file, atOnce)
		if cut(); err == nil {
			break
		} else if len(fresh.get("results/restore").Kvs) == 0 {
			continue
		}
		partial++
		_, err = fresh.backups().Take(t.Context(), io.Discard)
		require.ErrorIs(t, err, records.ErrRestoring)
		_, err = fresh.Admin.Submit(t.Context(), model.Job{User: "bo", Name: "lost", Groups: []model.Group{{Name: "quick"}}})
		require.ErrorIs(t, err, records.ErrRestoring)
		require.ErrorIs(t, fresh.Admin.DeleteQueue(t.Context(), "root.any"), records.ErrRestoring)
		fresh.stopLeader()
		fresh.startLeader()
	}
	require.Greater(t, partial, 5)
	fresh.Wait()
	require.Equal(t, line, fresh.line())
	require.Empty(t, fresh.started())
}

func TestLaterRestoreShutsOutAnEarlierOne(t *testing.T) {
	t.Parallel()
	file, line := finishedJobs(t)
	other, fresh := startCluster(t), startCluster(t)
	other.Apply(job("stray", quick))
	overtake := sync.OnceFunc(func() {
		_, err := fresh.backups().Restore(t.Context(), file, backup.Options{Wait: new(time.Hour)})
		require.NoError(t, err)
	})
	_, err := fresh.meddled(func() {
		if len(fresh.get("specs/jobs/").Kvs) > 0 {
			overtake()
		}
	}).Restore(t.Context(), read(t, other.take()), atOnce)
	require.ErrorIs(t, err, backup.ErrOvertaken)
	require.Equal(t, line, fresh.line())

	revision := fresh.get("specs/").Kvs[0].ModRevision
	_, err = fresh.backups().Restore(t.Context(), file, atOnce)
	require.NoError(t, err, "the answer to its last write may have been lost")
	require.Equal(t, revision, fresh.get("specs/").Kvs[0].ModRevision)
}

func TestBackupIsOfOneRevision(t *testing.T) {
	t.Parallel()
	c := &cluster{Cluster: coordtest.StartEtcd(t), t: t}
	var pins []clientv3.Op
	for i := range 10_100 { // more than a page
		pins = append(pins, clientv3.OpPut(fmt.Sprint("/coordinator/specs/pins/s/", i), "{}"))
	}
	for some := range slices.Chunk(pins, 128) {
		_, err := c.Client.Txn(t.Context()).Then(some...).Commit()
		require.NoError(t, err)
	}
	var data bytes.Buffer
	taken, err := c.meddled(func() { c.put("specs/users/last", "{}") }).Take(t.Context(), &data)
	require.NoError(t, err)
	all := read(t, data.Bytes()).Records
	require.Len(t, all, len(pins)+1)
	require.Equal(t, taken.Revision, all[len(pins)].Modified)
	require.Greater(t, c.get("specs/users/last").Kvs[0].ModRevision, taken.Revision)
}
