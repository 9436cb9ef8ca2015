package admin_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

func TestAUsersLostWriteIsShutOutByTheirOwnFence(t *testing.T) {
	c := coordtest.StartEtcd(t)
	var late send
	ana := (&tap{onWrite: func(send send) (*pb.TxnResponse, error) {
		late = send
		return nil, errLost
	}}).client(c)
	_, err := ana.Submit(t.Context(), job(etl, 1))
	require.NoError(t, err)
	require.NoError(t, ana.DeleteJob(t.Context(), etl))
	response, err := late()
	require.NoError(t, err)
	require.False(t, response.Succeeded)
	require.Equal(t, map[string]string{"fences/ana": `{"format":1}`}, stored(t, c, keys.Specs()))
}

func TestAUsersFenceHoldsUpNobodyElse(t *testing.T) {
	c := coordtest.StartEtcd(t)
	bo := (&tap{onWrite: func(send send) (*pb.TxnResponse, error) {
		put(t, c, keys.Named(records.UserFence, "ana"), records.Encode(&records.Header{}))
		response, err := send()
		require.True(t, response.GetSucceeded())
		return response, err
	}}).client(c)
	_, err := bo.Submit(t.Context(), job(model.JobID{User: "bo", Name: "web"}, 1))
	require.NoError(t, err)
}
