package epoch

import (
	"context"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
)

// laggingWorld is one whose mirror sees a deletion only after the epoch's feed has opened.
type laggingWorld struct {
	World
	deleted mirror.Record
}

func (w laggingWorld) Reach(_ context.Context, written int64) ([]mirror.Record, int64, error) {
	return []mirror.Record{w.deleted}, written, nil
}

type unreadHistory struct {
	clientv3.KV
	t *testing.T
}

func (h unreadHistory) Get(_ context.Context, key string, _ ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	h.t.Errorf("%s was looked up, to be put back", key)
	return &clientv3.GetResponse{}, nil
}

func TestAResultThatWasJustDeletedIsNotPutBack(t *testing.T) {
	keys := records.Under(records.DefaultPrefix)
	world := laggingWorld{deleted: mirror.Record{Key: keys.Of(records.Restore), Modified: 9}}
	changes, _, err := Mending(world, unreadHistory{t: t}, keys, hclog.NewNullLogger()).Reach(t.Context(), 10)
	require.NoError(t, err)
	require.Equal(t, []mirror.Record{world.deleted}, changes)
}
