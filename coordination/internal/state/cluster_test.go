package state_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/internal/epoch"
	"github.com/coordinator/coordinator/coordination/internal/state"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/scheduling/place"
)

var (
	keys  = records.Under(records.DefaultPrefix)
	start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
)

// A cluster is a world for a leader that has no faults but those in its records, and is quick enough to be fuzzed.
// Its workers answer each page at once.
type cluster struct {
	stored       map[string]mirror.Record
	unread       []mirror.Record
	revision     int64
	now, changed time.Time
	answers      []place.Answer
	// standby, unless nil, is the next leader's.
	standby *state.Standby

	// atRest are done one at a time, whenever the leader has had nothing to write for a minute.
	atRest []func()
	cycles int
	stop   context.CancelCauseFunc
}

func newCluster(t testing.TB, manifests []byte) *cluster {
	t.Helper()
	m, err := manifest.Parse(manifest.File{Name: "cluster", Data: manifests})
	require.NoError(t, err)
	c := &cluster{stored: map[string]mirror.Record{}, now: start}
	for _, w := range m.Workers {
		w.AwaitsWelcome = true
		c.encode(keys.Named(records.Registration, w.Name), &records.WorkerRecord{Worker: w})
	}
	for _, p := range m.Pools {
		c.encode(keys.Named(records.PoolSpec, p.Name), &records.PoolRecord{Pool: p})
	}
	for _, u := range m.Users {
		c.encode(keys.Named(records.UserSpec, u.Name), &records.UserRecord{User: u})
	}
	for _, q := range m.Queues {
		c.encode(keys.Named(records.QueueSpec, q.Name), &records.QueueRecord{Queue: q})
	}
	for _, s := range m.PartitionSets {
		c.encode(keys.Named(records.SetSpec, s.Name), &records.SetRecord{PartitionSet: s})
	}
	for _, r := range m.Reservations {
		c.encode(keys.Reservation(records.ReservationSpec, r.ID()), &records.ReservationRecord{Request: model.Request{Reservation: r}})
	}
	for _, j := range m.Jobs {
		c.encode(keys.Job(records.JobSpec, j.ID()), &records.JobRecord{Submission: model.Submission{Job: j}})
	}
	return c
}

func (c *cluster) clone() *cluster {
	return &cluster{stored: maps.Clone(c.stored), revision: c.revision, now: c.now}
}

func (c *cluster) standBy() {
	c.standby = state.NewStandby(keys)
	c.standby.Follow(slices.SortedFunc(maps.Values(c.stored), mirror.ByKey))
}

func (c *cluster) encode(key string, r records.Record) { c.put(key, records.Encode(r)) }

func (c *cluster) put(key string, value []byte) {
	c.revision++
	r := mirror.Record{Key: key, Value: value, Created: c.stored[key].Created, Modified: c.revision, Lease: 1}
	if !r.Exists() {
		r.Created = c.revision
	}
	c.stored[key], c.unread = r, append(c.unread, r)
}

func (c *cluster) remove(key string) {
	c.revision++
	delete(c.stored, key)
	c.unread = append(c.unread, mirror.Record{Key: key, Modified: c.revision})
}

var errAtRest = errors.New("at rest")

// lead runs a new leader until it is at rest, and again after each of some events.
func (c *cluster) lead(events ...func()) error {
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	standby := c.standby
	c.stop, c.atRest, c.cycles, c.answers, c.standby = stop, events, 0, nil, nil
	if err := epoch.Run(ctx, c, cmp.Or(standby, state.NewStandby(keys)), keys, hclog.NewNullLogger()); !errors.Is(err, errAtRest) {
		return err
	}
	return nil
}

func (c *cluster) Raise(context.Context) (int64, error) {
	c.unread = slices.Collect(maps.Values(c.stored))
	return c.revision, nil
}

func (c *cluster) Reach(context.Context, int64) (changes []mirror.Record, revision int64, err error) {
	const mostCycles = 2000
	if c.cycles++; c.cycles > mostCycles {
		return nil, 0, errors.New("the leader does not come to rest")
	}
	if len(c.unread) > 0 {
		c.changed = c.now
	}
	latest := map[string]mirror.Record{}
	for _, r := range c.unread {
		latest[r.Key] = r
	}
	for _, key := range slices.Sorted(maps.Keys(latest)) {
		changes = append(changes, latest[key])
	}
	c.unread, c.now = nil, c.now.Add(time.Millisecond)
	return changes, c.revision, nil
}

func (c *cluster) Commit(_ context.Context, stages [][]clientv3.Op, each ...clientv3.Op) (int64, error) {
	for _, op := range append(slices.Concat(stages...), each...) {
		if op.IsTxn() {
			_, amendments, _ := op.Txn()
			op = amendments[0]
		}
		key := string(op.KeyBytes())
		if op.IsDelete() {
			c.remove(key)
			continue
		}
		if err := errors.Join(batch.Check(op.ValueBytes()), c.answer(keys.Parse(key), op.ValueBytes())); err != nil {
			return 0, fmt.Errorf("the leader wrote to %s what cannot be used: %w", key, err)
		}
		c.put(key, op.ValueBytes())
	}
	return c.revision, nil
}

// answer reports all replicas ready, and all tasks too but the first two of a group named parse, which succeed and fail.
func (c *cluster) answer(key records.Key, value []byte) error {
	switch key.Kind {
	case records.GrantPage:
		page, err := records.DecodePage(key, value)
		report := model.Report{Incarnation: page.Incarnation, Seen: page.Token}
		for _, g := range page.Grants {
			if g.Withdrawn == 0 {
				report.Holdings = append(report.Holdings, model.Holding{Terms: g.Terms, Partition: g.Partition, State: model.Ready, FollowsRoles: true, Load: 2})
			}
		}
		c.put(keys.Page(records.ReportPage, page.PageID), records.EncodeReport(report))
		return err
	case records.TaskPage:
		page, err := records.DecodeTaskPage(key, value)
		report := model.TaskReport{Incarnation: page.Incarnation, Seen: page.Token}
		for _, g := range page.Grants {
			h := model.TaskHolding{GroupID: g.GroupID, Index: g.Index, Token: g.Token, State: model.Ready}
			if outcomes := []model.State{model.Succeeded, model.Failed}; g.Group == "parse" && g.Index < len(outcomes) {
				h.State = outcomes[g.Index]
			}
			if g.Withdrawn == 0 {
				report.Holdings = append(report.Holdings, h)
			}
		}
		c.put(keys.Page(records.TaskReport, page.PageID), records.EncodeTaskReport(report))
		return err
	default:
		return decode(key, value)
	}
}

func (c *cluster) Await(_ context.Context, wake time.Time) {
	switch {
	case len(c.unread)+len(c.answers) > 0:
	case !wake.IsZero() && wake.Before(c.changed.Add(time.Minute)):
		c.now = c.now.Add(max(wake.Sub(c.now), 0))
	case len(c.atRest) > 0:
		c.atRest[0]()
		c.atRest, c.changed = c.atRest[1:], c.now
	default:
		c.stop(errAtRest)
	}
}

func (c *cluster) Get(key string) mirror.Record { return c.stored[key] }
func (c *cluster) Now() time.Time               { return c.now }

func (c *cluster) Search(ctx context.Context, search *place.Search) {
	search.Limit.Steps = 1000
	c.answers = append(c.answers, search.Run(ctx))
}

func (*cluster) Witness(epoch.Report) {}

func (c *cluster) Answer() (answer place.Answer, ready bool) {
	if ready = len(c.answers) > 0; ready {
		answer, c.answers = c.answers[0], c.answers[1:]
	}
	return answer, ready
}

// decode reads a value as its kind's readers do.
func decode(key records.Key, value []byte) (err error) {
	switch key.Kind {
	case records.GrantPage:
		_, err = records.DecodePage(key, value)
	case records.TaskPage:
		_, err = records.DecodeTaskPage(key, value)
	case records.ReportPage:
		_, err = records.DecodeReport(key, value)
	case records.TaskReport:
		_, err = records.DecodeTaskReport(key, value)
	case records.RoutePage:
		_, err = records.DecodeRoutes(key, value)
	default:
		err = records.Decode(value, blankRecord(key.Kind))
	}
	return err
}

func blankRecord(kind records.Kind) records.Record {
	blanks := map[records.Kind]records.Record{
		records.LastToken: &records.TokenRecord{}, records.ClusterStatus: &records.ClusterRecord{},
		records.SetSpec: &records.SetRecord{}, records.AcceptedSet: &records.SetRecord{}, records.SetStatus: &records.SetStatusRecord{},
		records.AcceptedQueue: &records.QueueRecord{}, records.AcceptedUser: &records.UserRecord{}, records.Shortfalls: &records.ShortfallsRecord{},
		records.JobStatus: &records.JobStatusRecord{}, records.Progress: &records.ProgressRecord{}, records.Peers: &records.PeersRecord{},
		records.ReservationStatus: &records.ReservationStatusRecord{}, records.KnownWorker: &records.KnownWorkerRecord{},
		records.Welcome: &records.WelcomeRecord{},
	}
	if blank := blanks[kind]; blank != nil {
		return blank
	}
	return &records.Header{}
}
