package admin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
)

// errOutdated makes update read again.
var errOutdated = errors.New("changed meanwhile")

// update reads single keys, and makes the writes that `decide` asks for if none of those keys has changed.
// Otherwise it starts again.
func update[T any](ctx context.Context, c *Client, reads []clientv3.Op, decide decision[T]) (T, error) {
	return updateFrom(ctx, c, nil, reads, decide)
}

type decision[T any] func(snapshot) (T, []clientv3.Op, error)

// nothingStored is the guess that none of the keys to be read exists.
func (c *Client) nothingStored() snapshot { return snapshot{} }

// fencesOf lists the fences that guard a change to some keys. The last is the one to raise: a user's own, if all the keys are theirs.
func (c *Client) fencesOf(reads []clientv3.Op) []string {
	fences, owner := []string{c.keys.Of(records.Fence)}, ""
	for i, read := range reads {
		if user := c.keys.Parse(string(read.KeyBytes())).User; i == 0 {
			owner = user
		} else if user != owner {
			return fences
		}
	}
	if owner == "" {
		return fences
	}
	return append(fences, c.keys.Named(records.UserFence, owner))
}

// updateFrom is update, with a guess in place of the first read unless that is nil. Only a write puts a guess
// to the test, so it must lead to one, and an error counts only once the keys have been read.
func updateFrom[T any](ctx context.Context, c *Client, found snapshot, reads []clientv3.Op, decide decision[T]) (none T, _ error) {
	fences := c.fencesOf(reads)
	reads = append(slices.Clip(reads), c.restoreMarker())
	for _, fence := range fences {
		reads = append(reads, head(fence))
		if last, known := c.fences.Load(fence); known && found != nil {
			found[fence], _ = last.(mirror.Record)
		}
	}
	for ; ; found = nil {
		guessed := found != nil
		if !guessed {
			stored, err := c.read(ctx, reads...)
			if err = cmp.Or(err, c.refuseChange(stored...)); err != nil {
				return none, err
			}
			found = index(stored)
			for _, fence := range fences {
				c.fences.Store(fence, found[fence])
			}
		}
		result, writes, err := decide(found)
		if err != nil && guessed {
			continue
		} else if err == nil && len(writes) > 0 {
			guards := make([]clientv3.Cmp, len(reads))
			for i, read := range reads {
				guards[i] = found.guard(string(read.KeyBytes()))
			}
			err = c.write(ctx, fences[len(fences)-1], guards, writes)
		}
		if err == nil {
			return result, nil
		} else if !errors.Is(err, errOutdated) {
			return none, err
		}
	}
}

// write returns errOutdated if the guards fail, unless that is the work of an attempt whose answer was lost.
// The fence must be among the guards.
func (c *Client) write(ctx context.Context, fence string, guards []clientv3.Cmp, writes []clientv3.Op) error {
	ctx, cancel := retry.OneCall(ctx)
	defer cancel()
	var (
		response *clientv3.TxnResponse
		readBack []clientv3.Op // set once an attempt has gone unanswered
	)
	err := retry.Do(ctx, nil, "", func(ctx context.Context) (err error) {
		response, err = c.etcd.Txn(ctx).If(guards...).Then(writes...).Else(readBack...).Commit()
		if err != nil && !retry.Denied(err) && readBack == nil {
			for _, write := range writes {
				readBack = append(readBack, clientv3.OpGet(string(write.KeyBytes())))
			}
		}
		return err
	})
	if readBack != nil {
		if fenceErr := c.raiseFence(ctx, fence); err == nil {
			err = fenceErr
		}
	}
	if err != nil {
		return err
	}
	if response.Succeeded || readBack != nil && inEffect(writes, index(recordsOf(response))) {
		return nil
	}
	return errOutdated
}

func inEffect(writes []clientv3.Op, found snapshot) bool {
	return !slices.ContainsFunc(writes, func(write clientv3.Op) bool {
		stored := found[string(write.KeyBytes())]
		return stored.Exists() != write.IsPut() || !bytes.Equal(stored.Value, write.ValueBytes())
	})
}

// lastFenceTimeout is how long a call that has run out of time goes on trying to shut its write out.
const lastFenceTimeout = time.Second

// raiseFence shuts out every write that is on its way. A key's own guard cannot: it passes again once the key is deleted.
func (c *Client) raiseFence(ctx context.Context, fence string) error {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastFenceTimeout)
		defer cancel()
	}
	_, err := c.commit(ctx, nil, clientv3.OpPut(fence, bareRecord))
	return err
}

// fenceRaising also goes with every write of a queue. One guard then covers all the queues that a batch of jobs was judged by.
func (c *Client) fenceRaising() clientv3.Op {
	return clientv3.OpPut(c.keys.Of(records.Fence), bareRecord)
}

// bareRecord is the value of a key that speaks by existing.
var bareRecord = string(records.Encode(&records.Header{}))

// commit tries until etcd answers, so it must be harmless for the operations to be sent twice.
func (c *Client) commit(ctx context.Context, guards []clientv3.Cmp, ops ...clientv3.Op) (response *clientv3.TxnResponse, err error) {
	var compacted error
	err = retry.Call(ctx, func(ctx context.Context) (err error) {
		if response, err = c.etcd.Txn(ctx).If(guards...).Then(ops...).Commit(); errors.Is(err, rpctypes.ErrCompacted) {
			compacted, err = err, nil // that is an answer
		}
		return err
	})
	return response, cmp.Or(compacted, err)
}
