package mirror_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/testproxy"
)

func TestFollowsAnotherEtcdThatTakesThePlaceOfItsOwn(t *testing.T) {
	t.Parallel()
	old, next := coordtest.StartEtcd(t), fixture{Cluster: coordtest.StartEtcd(t), t: t}
	link := testproxy.Start(t, old.Endpoints[0])
	client := old.Connect(link.URL)
	m := mirror.Start(t.Context(), mirror.Config{Client: client, Key: "k/", Logger: old.Logger})
	t.Cleanup(m.Close)
	f := fixture{old, t, m.Follow()}
	f.changesUpTo(f.write(clientv3.OpPut("k/same-revision", "old"), clientv3.OpPut("k/gone", "old")))

	next.write(clientv3.OpPut("k/same-revision", "new"))
	last := next.write(clientv3.OpPut("k/later", "new"))
	link.Cut()
	client.SetEndpoints(next.Endpoints...)
	require.Equal(t, map[string]string{"k/same-revision": "new", "k/gone": "deleted", "k/later": "new"}, f.changesUpTo(last))
}
