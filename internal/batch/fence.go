package batch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"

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

// So many batches of a stage are sent at once.
const inFlight = 4

// Commit applies writes to distinct keys, adding `each` to every batch, and returns the last revision that it wrote.
// The stages land in order, and the writes of one in any order. After an error, Raise must succeed before it is called again.
func (f *Fence) Commit(ctx context.Context, stages [][]clientv3.Op, each ...clientv3.Op) (revision int64, err error) {
	guards := []clientv3.Cmp{f.Guard, clientv3.Compare(clientv3.ModRevision(string(f.Put.KeyBytes())), "=", f.Revision)}
	var (
		mu         sync.Mutex
		stragglers bool
	)
	for _, runs := range batches(stages) {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(inFlight)
		for i, run := range runs {
			send := func() error {
				written, unsure, err := f.commit(ctx, guards, slices.Concat(run, each))
				mu.Lock()
				defer mu.Unlock()
				revision, stragglers = max(revision, written), stragglers || unsure
				return err
			}
			if i < len(runs)-1 {
				group.Go(send)
			} else {
				err = send() // most commits are one batch, and need no goroutine
			}
		}
		if err = cmp.Or(group.Wait(), err); err != nil {
			return 0, err
		}
	}
	if stragglers {
		err = f.Raise(ctx)
		revision = f.Revision
	}
	return revision, err
}

// Size is a write's, for Split.
func Size(op clientv3.Op) int { return len(op.KeyBytes()) + len(op.ValueBytes()) }

// batches joins stages that fit in one transaction, and splits those that do not.
func batches(stages [][]clientv3.Op) (steps [][][]clientv3.Op) {
	split := func(ops []clientv3.Op) [][]clientv3.Op { return slices.Collect(Split(ops, Size)) }
	for _, stage := range stages {
		runs := split(stage)
		if last := len(steps) - 1; len(runs) == 1 && last >= 0 && len(steps[last]) == 1 {
			if joined := split(slices.Concat(steps[last][0], stage)); len(joined) == 1 {
				steps[last] = joined
				continue
			}
		}
		if len(runs) > 0 {
			steps = append(steps, runs)
		}
	}
	return steps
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
