package embedded

import (
	"context"
	"net"
	"sync/atomic"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/internal/listen"
)

var errAuthenticationOff = status.Error(codes.PermissionDenied, "etcd's authentication is off, so this member answers only on loopback")

// A door is what every client's call passes on its way into etcd.
type door struct {
	// needsPasswords means that nothing else keeps out those who connect from beyond loopback.
	needsPasswords bool
	defragmenting  atomic.Bool

	// opened is closed once the fields below are set. etcd may begin to serve just before that.
	opened       chan struct{}
	server       *etcdserver.EtcdServer
	firstBackend backend.Backend
}

func (d *door) open(server *etcdserver.EtcdServer) {
	d.server, d.firstBackend = server, server.Backend()
	close(d.opened)
}

func (d *door) options() []grpc.ServerOption {
	return []grpc.ServerOption{grpc.ChainUnaryInterceptor(d.call), grpc.ChainStreamInterceptor(d.stream)}
}

func (d *door) admit(ctx context.Context) error {
	<-d.opened
	if !d.needsPasswords || d.server.AuthStore().IsAuthEnabled() || isLocal(ctx) {
		return nil
	}
	return errAuthenticationOff
}

// isLocal goes by the text of the caller's address, since over TLS that is no *net.TCPAddr.
func isLocal(ctx context.Context) bool {
	caller, known := peer.FromContext(ctx)
	if !known {
		return false
	}
	host, _, _ := net.SplitHostPort(caller.Addr.String())
	return listen.Loopback(host) || caller.Addr.Network() == insideNetwork
}

func (d *door) stream(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	if err := d.admit(stream.Context()); err != nil {
		return err
	}
	return handle(service, renewalStream{stream, d})
}

func (d *door) call(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if err := d.admit(ctx); err != nil {
		return nil, err
	}
	switch request := request.(type) {
	case *pb.StatusRequest, *pb.MemberListRequest:
		if err := grpc.SetHeader(ctx, metadata.Pairs(connect.EmbeddedHeader, "true")); err != nil {
			return nil, err
		}
	case *pb.PutRequest:
		if d.fileWasReplaced() {
			return v3rpc.NewQuotaKVServer(d.server).Put(ctx, request)
		}
	case *pb.TxnRequest:
		if d.fileWasReplaced() {
			return v3rpc.NewQuotaKVServer(d.server).Txn(ctx, request)
		}
	case *pb.LeaseGrantRequest:
		if d.fileWasReplaced() {
			return v3rpc.NewQuotaLeaseServer(d.server).LeaseGrant(ctx, request)
		}
	}
	return handle(ctx, request)
}

// fileWasReplaced reports whether the member has been sent a database. etcd's own handlers go on measuring the old
// file against the quota, and if that was full they would raise the alarm at every write until a restart.
func (d *door) fileWasReplaced() bool { return d.server.Backend() != d.firstBackend }
