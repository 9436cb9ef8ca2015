package embedded

import (
	"context"
	"errors"
	"net"
	"sync/atomic"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/auth"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/test/bufconn"

	"github.com/coordinator/coordinator/coordination/connect"
)

const insideBuffer, insideNetwork = 1 << 20, "bufconn"

// serveInside serves etcd in memory. Nothing outside the process can connect, and the process owns the data folder,
// so calls are made as root. etcd's own in-process client has no user, and shares each event among its watchers.
func (m *Member) serveInside() {
	root := &rootLogin{store: m.etcd.Server.AuthStore()}
	m.inside = bufconn.Listen(insideBuffer)
	m.insideServer = v3rpc.Server(m.etcd.Server, nil, root.call, append(m.door.options(), grpc.ChainStreamInterceptor(root.stream))...)
	go func() { _ = m.insideServer.Serve(m.inside) }() // it ends only when it is stopped
}

// Connect returns a client that needs no certificate or login, whatever the member asks of others.
func (m *Member) Connect() (*clientv3.Client, error) {
	return clientv3.New(clientv3.Config{
		Endpoints:   []string{"embedded"},
		DialOptions: []grpc.DialOption{grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return m.inside.DialContext(ctx) })},
		Logger:      connect.ClientLogger(m.log),
	})
}

// A rootLogin keeps one token of root's, since etcd remembers each that it gives out.
type rootLogin struct {
	store auth.AuthStore
	token atomic.Pointer[metadata.MD]
}

func (r *rootLogin) attach(ctx context.Context) context.Context {
	if !r.store.IsAuthEnabled() {
		return ctx
	}
	if token := r.token.Load(); token != nil {
		asRoot := metadata.NewIncomingContext(ctx, *token)
		// Under a context that has ended, etcd may call a good token invalid, and warn of it.
		if user, _ := r.store.AuthInfoFromCtx(context.WithoutCancel(asRoot)); user != nil {
			return asRoot
		}
	}
	ctx = r.store.WithRoot(ctx)
	token, _ := metadata.FromIncomingContext(ctx)
	r.token.Store(&token)
	return ctx
}

func (r *rootLogin) call(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	response, err := handle(r.attach(ctx), request)
	if errors.Is(err, rpctypes.ErrGRPCUserEmpty) {
		// Authentication was switched on while the call was on its way, and so it was not applied.
		return handle(r.attach(ctx), request)
	}
	return response, err
}

func (r *rootLogin) stream(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	return handle(service, rootStream{stream, r})
}

// A rootStream outlasts any token, because etcd asks for its context at each new watch and each renewal.
type rootStream struct {
	grpc.ServerStream
	login *rootLogin
}

func (s rootStream) Context() context.Context { return s.login.attach(s.ServerStream.Context()) }
