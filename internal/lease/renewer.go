package lease

import (
	"context"
	"errors"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
)

// A renewer goes on using a stream for as long as that works. The client's KeepAliveOnce opens one for each renewal,
// and a client with a password logs in for each stream, which costs etcd a bcrypt hash and an entry in its log.
// A stream whose auth token has expired fails once, and the next has a new token.
type renewer struct {
	client *clientv3.Client
	ttl    time.Duration
	idle   chan *stream
	// opening has a place for each member. When many log in at once etcd is slow, and more logins would make it slower.
	opening chan struct{}
}

type stream struct {
	etcdserverpb.Lease_LeaseKeepAliveClient
	close context.CancelFunc
}

func newRenewer(client *clientv3.Client, ttl time.Duration) *renewer {
	return &renewer{client: client, ttl: ttl, idle: make(chan *stream, 1), opening: make(chan struct{}, max(1, len(client.Endpoints())))}
}

func (r *renewer) patience() time.Duration { return r.ttl * 2 / 5 }

var errOpening = errors.New("earlier renewals are still opening their streams")

// renew may be called while other calls are under way. Streams last no longer than the context.
func (r *renewer) renew(ctx context.Context, id clientv3.LeaseID) answer {
	conn := r.client.ActiveConnection()
	if conn == nil { // etcd is in this process
		ctx, cancel := context.WithTimeout(ctx, r.patience())
		defer cancel()
		a := answer{sent: time.Now()}
		_, a.err = r.client.KeepAliveOnce(ctx, id)
		return a
	}
	select {
	case s := <-r.idle:
		if a := r.renewOn(s, id); a.err == nil {
			return a
		}
	default:
	}
	s, err := r.open(ctx, conn)
	if err != nil {
		return answer{err: err}
	}
	return r.renewOn(s, id)
}

func (r *renewer) open(ctx context.Context, conn *grpc.ClientConn) (*stream, error) {
	select {
	case r.opening <- struct{}{}:
		defer func() { <-r.opening }()
	default:
		return nil, errOpening
	}
	ctx, end := context.WithCancel(ctx)
	defer time.AfterFunc(r.ttl*3/5, end).Stop()
	opened, err := etcdserverpb.NewLeaseClient(conn).LeaseKeepAlive(ctx, grpc.WaitForReady(true))
	if err != nil {
		end()
		return nil, err
	}
	return &stream{opened, end}, nil
}

// renewOn keeps the stream only if it has answered, so an answer is always to the last renewal sent on it.
func (r *renewer) renewOn(s *stream, id clientv3.LeaseID) answer {
	a, timeout := answer{sent: time.Now()}, time.AfterFunc(r.patience(), s.close)
	if a.term, a.err = s.exchange(id); timeout.Stop() && a.err == nil {
		select {
		case r.idle <- s:
			return a
		default:
		}
	}
	s.close()
	return a
}

func (s *stream) exchange(id clientv3.LeaseID) (term uint64, _ error) {
	if err := s.Send(&etcdserverpb.LeaseKeepAliveRequest{ID: int64(id)}); err != nil {
		return 0, err
	}
	response, err := s.Recv()
	if err == nil && response.TTL <= 0 {
		return 0, rpctypes.ErrLeaseNotFound
	}
	return response.GetHeader().GetRaftTerm(), rpctypes.Error(err)
}
