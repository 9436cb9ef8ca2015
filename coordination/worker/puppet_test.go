package worker_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/testproxy"
	"github.com/coordinator/coordinator/model"
)

// A puppet is a worker whose grants the test writes, in place of a leader.
type puppet struct {
	// joins counts the registrations that the worker has heard of. One may be in etcd before that.
	joins atomic.Int32
	*coordtest.Cluster
	t     *testing.T
	link  *testproxy.Proxy
	runs  <-chan run
	exit  context.CancelCauseFunc
	token model.Token
}

var (
	keys   = records.Under("")
	pageID = model.PageID{Worker: "w"}
)

func startPuppet(t *testing.T, config worker.Config, handler worker.Handler) *puppet {
	t.Helper()
	t.Parallel()
	p := &puppet{Cluster: coordtest.StartEtcd(t), t: t}
	p.link = testproxy.Start(t, p.Endpoints[0])
	config.Name, config.Client = pageID.Worker, p.Connect(p.link.URL)
	config.Logger = hclog.New(&hclog.LoggerOptions{Output: t.Output(), Exclude: func(_ hclog.Level, message string, _ ...any) bool {
		if message == "joined" {
			p.joins.Add(1)
		}
		return false
	}})
	handler, p.runs = observed(handler)
	ctx, exit := context.WithCancelCause(context.WithoutCancel(t.Context()))
	result := make(chan error, 1)
	go func() { result <- worker.Run(ctx, config, handler) }()
	p.exit = exit
	t.Cleanup(func() {
		exit(nil)
		require.NoError(t, receive(t, result))
	})
	p.awaitJoinAfter(0)
	return p
}

func (p *puppet) awaitJoinAfter(joins int32) {
	p.t.Helper()
	require.Eventually(p.t, func() bool { return p.joins.Load() > joins }, time.Minute, 2*time.Millisecond)
}

// await polls a key until it exists and passes a test.
func (p *puppet) await(key string, passes func(mirror.Record) bool) mirror.Record {
	p.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		got, err := p.Client.Get(p.t.Context(), key)
		require.NoError(p.t, err)
		stored := mirror.Records(got.Kvs)
		if len(stored) == 1 && passes(stored[0]) {
			return stored[0]
		}
		require.True(p.t, time.Now().Before(deadline), "gave up on %s, with %v", key, got.Kvs)
	}
}

func (p *puppet) registration() mirror.Record {
	return p.await(keys.Named(records.Registration, pageID.Worker), func(mirror.Record) bool { return true })
}

func (p *puppet) awaitRegistration(passes func(model.Worker) bool) (w model.Worker) {
	p.t.Helper()
	p.await(keys.Named(records.Registration, pageID.Worker), func(r mirror.Record) bool {
		var err error
		w, err = records.DecodeWorker(keys.Parse(r.Key), r.Value)
		require.NoError(p.t, err)
		return passes(w)
	})
	return w
}

func primary(partition string, token model.Token) model.Grant {
	return model.Grant{Terms: model.Terms{Set: "s", SetIncarnation: 1, Role: model.Primary, Token: token}, Partition: partition}
}

// grant writes the page, and waits until the worker has seen it.
func (p *puppet) grant(grants ...model.Grant) model.Report {
	p.t.Helper()
	p.write(grants...)
	return p.awaitReport(func(model.Report) bool { return true })
}

func (p *puppet) write(grants ...model.Grant) {
	p.t.Helper()
	p.token++
	page := model.Page{PageID: pageID, Incarnation: model.Incarnation(p.registration().Created), Token: p.token, Grants: grants}
	_, err := p.Client.Put(p.t.Context(), keys.Page(records.GrantPage, pageID), string(records.EncodePage(page)))
	require.NoError(p.t, err)
}

func (p *puppet) awaitReport(passes func(model.Report) bool) (report model.Report) {
	p.t.Helper()
	p.await(keys.Page(records.ReportPage, pageID), func(r mirror.Record) bool {
		var err error
		report, err = records.DecodeReport(keys.Parse(r.Key), r.Value)
		require.NoError(p.t, err)
		return report.Seen == p.token && passes(report)
	})
	return report
}

// awaitHolding waits for the first holding of the report to pass a test.
func (p *puppet) awaitHolding(passes func(model.Holding) bool) model.Holding {
	p.t.Helper()
	return p.awaitReport(func(r model.Report) bool { return len(r.Holdings) > 0 && passes(r.Holdings[0]) }).Holdings[0]
}

func isReady(h model.Holding) bool { return h.State == model.Ready }
