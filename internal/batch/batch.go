// Package batch writes to etcd in transactions that fit its default limits, behind a fence.
package batch

import (
	"context"
	"errors"
	"iter"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/retry"
)

// etcd takes 128 operations and 1.5 MiB in a transaction. These leave room for guards and nesting.
const (
	maxOps = 120
	// MaxBytes is the most that one write may hold.
	MaxBytes = 1400 << 10
	// A batch of several writes stops at this size, so that it commits well within an attempt's deadline.
	fullBytes = 512 << 10
)

// Split cuts writes into runs that each fit in one transaction.
func Split[T any](writes []T, size func(T) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for len(writes) > 0 {
			n, bytes := 1, size(writes[0])
			for ; n < min(len(writes), maxOps); n++ {
				if bytes += size(writes[n]); bytes > fullBytes {
					break
				}
			}
			if !yield(writes[:n:n]) {
				return
			}
			writes = writes[n:]
		}
	}
}

// Errors of a Fence.
var (
	// ErrNotOwner means that the guard no longer holds.
	ErrNotOwner = errors.New("the key that guards these writes has gone")
	// ErrFenced means that the fence was rewritten, or the guard no longer holds. Raise tells which.
	ErrFenced = errors.New("the write was refused by its fence")
)

// A Fence keeps a write whose outcome is unknown from landing after later ones. Every batch compares
// the revision of one key, so once Raise has rewritten that key, no earlier batch can succeed.
type Fence struct {
	KV clientv3.KV
	// Guard holds for as long as the writer has the right to write.
	Guard clientv3.Cmp
	Key   string
	// Revision is the fence key's, as last written.
	Revision int64
}

// Raise rewrites the fence key. It must succeed after any error before Commit is called again.
func (f *Fence) Raise(ctx context.Context, value []byte, options ...clientv3.OpOption) error {
	revision, err := f.commit(ctx, []clientv3.Cmp{f.Guard}, []clientv3.Op{clientv3.OpPut(f.Key, string(value), options...)})
	if errors.Is(err, ErrFenced) {
		return ErrNotOwner
	} else if err == nil {
		f.Revision = revision
	}
	return err
}

// Commit applies writes in order, adding `each` to every batch, and returns the last batch's revision.
func (f *Fence) Commit(ctx context.Context, writes []clientv3.Op, each ...clientv3.Op) (revision int64, err error) {
	guards := []clientv3.Cmp{f.Guard, clientv3.Compare(clientv3.ModRevision(f.Key), "=", f.Revision)}
	for run := range Split(writes, func(op clientv3.Op) int { return len(op.KeyBytes()) + len(op.ValueBytes()) }) {
		if revision, err = f.commit(ctx, guards, slices.Concat(run, each)); err != nil {
			return 0, err
		}
	}
	return revision, nil
}

func (f *Fence) commit(ctx context.Context, guards []clientv3.Cmp, writes []clientv3.Op) (revision int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, retry.AttemptTimeout)
	defer cancel()
	response, err := f.KV.Txn(ctx).If(guards...).Then(writes...).Commit()
	if err != nil {
		return 0, err
	}
	if !response.Succeeded {
		return 0, ErrFenced
	}
	return response.Header.Revision, nil
}
