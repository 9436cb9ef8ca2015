package admin

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
)

// A List is the objects of one kind, to be read once or watched.
type List[T any] struct {
	client *Client
	reads  []clientv3.Op
	build  func(found []mirror.Record) ([]T, error)
	// excerpt, if it is set, reads less than all of reads, from which build makes the same list.
	excerpt func(context.Context) ([]mirror.Record, error)
}

// Get reads the list.
func (l List[T]) Get(ctx context.Context) ([]T, error) {
	found, err := l.read(ctx)
	if err != nil {
		return nil, err
	}
	return l.build(found)
}

func (l List[T]) read(ctx context.Context) ([]mirror.Record, error) {
	if l.excerpt != nil {
		return l.excerpt(ctx)
	}
	return l.client.read(ctx, l.reads...)
}

// Where leaves out the objects that are not wanted.
func (l List[T]) Where(wanted func(T) bool) List[T] {
	all := l.build
	l.build = func(found []mirror.Record) ([]T, error) {
		items, err := all(found)
		return slices.DeleteFunc(items, func(item T) bool { return !wanted(item) }), err
	}
	return l
}

const watchPause = 20 * time.Millisecond

// Watch calls show with the list, and again whenever it may have changed, until the context ends or
// show fails. Changes that come close together are shown as one.
func (l List[T]) Watch(ctx context.Context, log hclog.Logger, show func([]T) error) error {
	if !slices.ContainsFunc(l.reads, func(read clientv3.Op) bool { return len(read.RangeBytes()) > 0 }) {
		return l.watchKeys(ctx, log, show)
	}
	cluster := mirror.Start(ctx, mirror.Config{Client: l.client.etcd, Key: l.client.keys.Prefix(), Logger: log})
	defer cluster.Close()
	feed, known := cluster.Follow(), map[string]mirror.Record{}
	for first := true; ; first = false {
		changes, _, err := feed.Next(ctx)
		if err != nil {
			return err
		}
		if changes = slices.DeleteFunc(changes, l.ignores); len(changes) == 0 && !first {
			continue
		} else if err := l.client.refuseNewerResults(changes); err != nil {
			return err
		}
		began := time.Now()
		for _, change := range changes {
			mirror.Apply(known, change)
		}
		items, err := l.build(slices.Collect(maps.Values(known)))
		if err != nil {
			return err
		}
		if err := show(items); err != nil {
			return err
		}
		retry.Sleep(ctx, max(watchPause, time.Since(began)))
	}
}

// watchKeys spares a list that rests on single keys a copy of the whole cluster.
func (l List[T]) watchKeys(ctx context.Context, log hclog.Logger, show func([]T) error) error {
	changes := l.client.follow(ctx)
	defer changes.close()
	changes.log = log
	for _, read := range l.reads {
		changes.add(string(read.KeyBytes()))
	}
	for ; ; retry.Sleep(ctx, watchPause) {
		if err := changes.next(); err != nil {
			return err
		}
		items, err := l.Get(ctx)
		if err != nil {
			return err
		}
		if err := show(items); err != nil {
			return err
		}
	}
}

func (l List[T]) ignores(r mirror.Record) bool {
	return !slices.ContainsFunc(l.reads, func(read clientv3.Op) bool {
		first := string(read.KeyBytes())
		return r.Key == first || r.Key > first && r.Key < string(read.RangeBytes())
	})
}
