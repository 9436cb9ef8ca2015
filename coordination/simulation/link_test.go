package simulation_test

import (
	"context"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// A link carries a coordinator's transactions to etcd, and may lose their answers or deliver them late.
type link struct {
	clientv3.KV
	coordinator *coordinator
}

func (l link) Txn(context.Context) clientv3.Txn { return &request{coordinator: l.coordinator} }

type request struct {
	clientv3.Txn
	transaction
	coordinator *coordinator
}

func (r *request) If(guards ...clientv3.Cmp) clientv3.Txn {
	r.guards = guards
	return r
}

func (r *request) Then(ops ...clientv3.Op) clientv3.Txn {
	r.ops = ops
	return r
}

func (r *request) Commit() (*clientv3.TxnResponse, error) {
	l := r.coordinator
	if l.dead {
		return nil, context.Canceled
	}
	if l.bug.send != nil {
		l.bug.send(&r.transaction)
	}
	switch alive := l.yield(); {
	case !alive && l.random.IntN(2) == 0, alive && l.mishap(16):
		l.stragglers = append(l.stragglers, r.transaction)
	case !alive:
	case l.mishap(16):
		l.etcd.apply(r.transaction)
	default:
		return l.etcd.apply(r.transaction), nil
	}
	return nil, rpctypes.ErrTimeout
}
