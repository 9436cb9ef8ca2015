package batch

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/go-hclog"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/retry"
)

// Errors of a Fence.
var (
	// ErrNotOwner means that the guard no longer holds.
	ErrNotOwner = errors.New("the key that guards these writes has gone")
	// ErrFenced means that the fence was rewritten, or the guard no longer holds. Raise tells which.
	ErrFenced = errors.New("the write was refused by its fence")
)

// A Fence keeps a write whose outcome is unknown from landing after later ones. Every batch compares
// the revision of one key, so once that key has been rewritten, no earlier batch can succeed.
// Its methods try until etcd answers or the context ends.
type Fence struct {
	KV clientv3.KV
	// Guard holds for as long as the writer has the right to write.
	Guard clientv3.Cmp
	// Put writes the fence key.
	Put clientv3.Op
	// Revision is the fence key's, as last written.
	Revision int64
	Logger   hclog.Logger
}

// Raise rewrites the fence key.
func (f *Fence) Raise(ctx context.Context) error {
	revision, _, err := f.commit(ctx, []clientv3.Cmp{f.Guard}, []clientv3.Op{f.Put})
	if errors.Is(err, ErrFenced) {
		return ErrNotOwner
	} else if err == nil {
		f.Revision = revision
	}
	return err
}

// Commit applies writes to distinct keys in order, adding `each` to every batch, and returns the
// last revision that it wrote. After an error, Raise must succeed before it is called again.
func (f *Fence) Commit(ctx context.Context, writes []clientv3.Op, each ...clientv3.Op) (revision int64, err error) {
	guards := []clientv3.Cmp{f.Guard, clientv3.Compare(clientv3.ModRevision(string(f.Put.KeyBytes())), "=", f.Revision)}
	stragglers := false
	for run := range Split(writes, func(op clientv3.Op) int { return len(op.KeyBytes()) + len(op.ValueBytes()) }) {
		var unsure bool
		if revision, unsure, err = f.commit(ctx, guards, slices.Concat(run, each)); err != nil {
			return 0, err
		}
		stragglers = stragglers || unsure
	}
	if stragglers {
		err = f.Raise(ctx)
		revision = f.Revision
	}
	return revision, err
}

// commit also reports whether an attempt that failed may yet land.
func (f *Fence) commit(ctx context.Context, guards []clientv3.Cmp, writes []clientv3.Op) (revision int64, unsure bool, err error) {
	var response *clientv3.TxnResponse
	err = retry.Do(ctx, f.Logger, "write to etcd", func(ctx context.Context) (err error) {
		response, err = f.KV.Txn(ctx).If(guards...).Then(writes...).Commit()
		// A member that has no leader refuses a write before it proposes it.
		unsure = unsure || err != nil && !errors.Is(err, rpctypes.ErrNoLeader)
		return err
	})
	if err != nil {
		return 0, unsure, err
	}
	if !response.Succeeded {
		return 0, unsure, ErrFenced
	}
	return response.Header.Revision, unsure, nil
}
