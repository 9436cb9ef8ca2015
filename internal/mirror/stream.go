package mirror

import (
	"context"
	"errors"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
)

var errBroken = errors.New("the connection was broken")

// oneStream returns a watcher that calls broken where etcd's own would carry on from its last revision.
// By then the address may be that of another etcd, in which the revision means something else.
func oneStream(client *clientv3.Client, broken func(error)) clientv3.Watcher {
	return clientv3.NewWatchFromWatchClient(&singleUse{remote: etcdserverpb.NewWatchClient(client.ActiveConnection()), broken: broken}, client)
}

type singleUse struct {
	remote etcdserverpb.WatchClient
	used   bool
	broken func(error)
}

func (s *singleUse) Watch(ctx context.Context, options ...grpc.CallOption) (etcdserverpb.Watch_WatchClient, error) {
	if s.used {
		s.broken(errBroken)
		return nil, errBroken
	}
	stream, err := s.remote.Watch(ctx, options...)
	s.used = err == nil
	return stream, err
}
