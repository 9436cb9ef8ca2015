package worker_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

func (p *puppet) putPage(number int, grants ...model.Grant) clientv3.Op {
	id := model.PageID{Worker: pageID.Worker, Number: number}
	page := model.Page{PageID: id, Incarnation: model.Incarnation(p.registration().Created), Token: p.token, Grants: grants}
	return clientv3.OpPut(keys.Page(records.GrantPage, id), string(records.EncodePage(page)))
}

func (p *puppet) commit(writes ...clientv3.Op) {
	_, err := p.Client.Txn(p.t.Context()).Then(writes...).Commit()
	require.NoError(p.t, err)
}

func TestGrantThatChangesPageInOneTransactionKeepsRunning(t *testing.T) {
	p := startPuppet(t, worker.Config{}, serve)
	p.grant(primary("0", 1))
	r := receive(t, p.runs)
	p.token++
	p.commit(p.putPage(0), p.putPage(1, primary("0", 1)))
	p.await(keys.Page(records.ReportPage, model.PageID{Worker: pageID.Worker, Number: 1}), func(report mirror.Record) bool {
		return strings.Contains(string(report.Value), `"ready"`)
	})
	require.True(t, r.Held())
	require.Empty(t, r.stopped)
	require.Empty(t, p.runs)
}

func TestPageOfANewerFormatStartsAndStopsNothing(t *testing.T) {
	p := startPuppet(t, worker.Config{}, serve)
	p.grant(primary("0", 1))
	r := receive(t, p.runs)
	p.token++
	other := p.putPage(0, primary("misread", 2))
	p.commit(clientv3.OpPut(string(other.KeyBytes()), strings.Replace(string(other.ValueBytes()), `"format":1`, `"format":2`, 1)))
	p.commit(p.putPage(1, primary("later", 2)))
	require.Equal(t, "later", receive(t, p.runs).Partition)
	require.True(t, r.Held())
	require.Empty(t, r.stopped)
	requireQuiet(t, p.runs)
}
