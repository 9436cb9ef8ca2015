package worker_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

var groupID = model.GroupID{JobID: model.JobID{User: "ana", Name: "etl"}, Group: "parse"}

func attempt(index int, token model.Token) model.TaskGrant {
	return model.TaskGrant{Index: index, TaskTerms: model.TaskTerms{Work: &model.Work{GroupID: groupID, Run: 1, GroupSize: 8}, Token: token, Attempt: 1}}
}

func graced(index int, grace time.Duration) model.TaskGrant {
	g := attempt(index, 1)
	g.Grace = model.Duration(grace)
	return g
}

func withdrawn(g model.TaskGrant, why model.StopReason) model.TaskGrant {
	g.Withdrawn, g.Why = g.Token+1, why
	return g
}

func preempted(index int, timeout time.Duration) model.TaskGrant {
	g := withdrawn(attempt(index, 1), model.StopPreempted)
	g.StopTimeout = model.Duration(timeout)
	return g
}

func adrift(g model.TaskGrant) model.TaskGrant {
	g.Adrift = g.Grace
	return g
}

// A script makes the handler of each index ready, and then return what the test sends, even after being told to stop.
type script [8]chan error

func newScript() (s script) {
	for i := range s {
		s[i] = make(chan error, 1)
	}
	return s
}

func (s script) handle(_ context.Context, a *worker.Assignment) error {
	a.Ready()
	return <-s[a.Index]
}

// A taskPage is one that the test writes.
type taskPage struct {
	*puppet
	id   model.PageID
	last model.Token
}

func (p *puppet) taskPage(number int) *taskPage {
	return &taskPage{puppet: p, id: model.PageID{Worker: pageID.Worker, Number: number}}
}

func (p *taskPage) put(grants ...model.TaskGrant) *taskPage {
	p.t.Helper()
	p.last++
	page := model.TaskPage{Incarnation: model.Incarnation(p.registration().Created), Token: p.last, Grants: grants}
	_, err := p.Client.Put(p.t.Context(), keys.Page(records.TaskPage, p.id), string(records.EncodeTaskPage(page)))
	require.NoError(p.t, err)
	return p
}

// remove deletes the page, and waits until its report has gone too.
func (p *taskPage) remove() {
	p.t.Helper()
	_, err := p.Client.Delete(p.t.Context(), keys.Page(records.TaskPage, p.id))
	require.NoError(p.t, err)
	p.awaitGone(keys.Page(records.TaskReport, p.id))
}

func (p *puppet) awaitGone(key string) {
	p.t.Helper()
	require.Eventually(p.t, func() bool {
		got, err := p.Client.Get(p.t.Context(), key, clientv3.WithCountOnly())
		return err == nil && got.Count == 0
	}, 30*time.Second, 5*time.Millisecond)
}

// expect waits until the worker has seen the page and reports these states, in order of index.
func (p *taskPage) expect(states ...model.State) (holdings []model.TaskHolding) {
	p.t.Helper()
	p.await(keys.Page(records.TaskReport, p.id), func(r mirror.Record) bool {
		report, err := records.DecodeTaskReport(keys.Parse(r.Key), r.Value)
		require.NoError(p.t, err)
		holdings = slices.SortedStableFunc(slices.Values(report.Holdings), func(x, y model.TaskHolding) int { return x.Index - y.Index })
		return report.Seen == p.last && slices.EqualFunc(holdings, states, func(h model.TaskHolding, s model.State) bool { return h.State == s })
	})
	return holdings
}

// awaitStuck waits until so many tasks are reported, all stopping, and the one at a position among them is stuck.
func (p *taskPage) awaitStuck(position, stopping int) []model.TaskHolding {
	p.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if holdings := p.expect(slices.Repeat([]model.State{model.Stopping}, stopping)...); holdings[position].Stuck {
			return holdings
		}
		require.True(p.t, time.Now().Before(deadline), "it is not shown as stuck")
	}
}

// started waits for so many calls of the handler, and gives them by index.
func (p *puppet) started(count int) map[int]run {
	p.t.Helper()
	runs := map[int]run{}
	for range count {
		r := receive(p.t, p.runs)
		runs[r.Index] = r
	}
	return runs
}

// expire cuts the worker off until its lease has gone, and waits until it has joined again.
func (p *puppet) expire() {
	p.t.Helper()
	joins := p.joins.Load()
	p.link.Freeze()
	p.awaitGone(keys.Named(records.Registration, pageID.Worker))
	p.link.Mend()
	p.awaitJoinAfter(joins)
}

func (p *puppet) store(key string, record records.Record) {
	p.t.Helper()
	_, err := p.Client.Put(p.t.Context(), key, string(records.Encode(record)))
	require.NoError(p.t, err)
}

func requireStopped(t *testing.T, r run, cause error) {
	t.Helper()
	require.ErrorIs(t, receive(t, r.stopped), cause)
}
