package worker_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
)

func TestAnIdleWorkerSaysThatItIsLeavingBeforeItGoes(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	for i := range 10 {
		name := fmt.Sprint("idle", i)
		key := records.Under("").Named(records.Registration, name)
		monitor := new(worker.Monitor)
		stop := c.StartWorkerWith(worker.Config{Name: name, Monitor: monitor}, func(context.Context, *worker.Assignment) error { return nil })
		require.Eventually(t, func() bool { return monitor.Figures().Registered }, time.Minute, time.Millisecond)
		stop()
		ends := c.Client.Watch(t.Context(), key, clientv3.WithRev(1), clientv3.WithPrevKV(), clientv3.WithFilterPut())
		require.Contains(t, string((<-ends).Events[0].PrevKv.Value), `"leaving":true`)
	}
}
