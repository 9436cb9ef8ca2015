package lease

import (
	"context"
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
	id     clientv3.LeaseID
	idle   chan *stream
}

type stream struct {
	etcdserverpb.Lease_LeaseKeepAliveClient
	close context.CancelFunc
}

// renew may be called while other calls are under way. Streams last no longer than life.
func (r *renewer) renew(life context.Context, timeout time.Duration) (err error) {
	attempt, cancel := context.WithTimeout(life, timeout)
	defer cancel()
	conn := r.client.ActiveConnection()
	if conn == nil { // etcd is in this process
		_, err = r.client.KeepAliveOnce(attempt, r.id)
		return err
	}
	select {
	case s := <-r.idle:
		if err = r.renewOn(attempt, s); err == nil || attempt.Err() != nil {
			return err
		}
	default:
	}
	s, err := open(life, attempt, conn)
	if err != nil {
		return err
	}
	return r.renewOn(attempt, s)
}

func open(life, attempt context.Context, conn *grpc.ClientConn) (*stream, error) {
	life, end := context.WithCancel(life)
	defer context.AfterFunc(attempt, end)()
	opened, err := etcdserverpb.NewLeaseClient(conn).LeaseKeepAlive(life, grpc.WaitForReady(true))
	if err != nil {
		end()
		return nil, err
	}
	return &stream{opened, end}, nil
}

// renewOn keeps the stream only if it has answered, so an answer is always to the last renewal sent on it.
func (r *renewer) renewOn(attempt context.Context, s *stream) error {
	spare := context.AfterFunc(attempt, s.close)
	err := s.exchange(r.id)
	if spare() && err == nil {
		select {
		case r.idle <- s:
			return nil
		default:
		}
	}
	s.close()
	return err
}

func (s *stream) exchange(id clientv3.LeaseID) error {
	if err := s.Send(&etcdserverpb.LeaseKeepAliveRequest{ID: int64(id)}); err != nil {
		return err
	}
	response, err := s.Recv()
	if err == nil && response.TTL <= 0 {
		return rpctypes.ErrLeaseNotFound
	}
	return rpctypes.Error(err)
}
