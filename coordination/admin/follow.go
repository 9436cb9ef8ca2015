package admin

import (
	"context"
	"sync"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/bell"
	"github.com/coordinator/coordinator/internal/mirror"
)

// A follower mirrors a few single keys, where their folder could hold thousands. Each is at a revision of its own.
type follower struct {
	ctx     context.Context //nolint:containedctx // it is the life of the mirrors that are added later
	stop    context.CancelCauseFunc
	etcd    *clientv3.Client
	log     hclog.Logger
	mirrors map[string]*mirror.Mirror
	changed bell.Bell
	running sync.WaitGroup
}

func (c *Client) follow(ctx context.Context) *follower {
	f := &follower{etcd: c.etcd, log: hclog.NewNullLogger(), mirrors: map[string]*mirror.Mirror{}, changed: bell.New()}
	f.ctx, f.stop = context.WithCancelCause(ctx)
	return f
}

// add follows keys, unless it does already. Each counts as changed once it has been read.
func (f *follower) add(keys ...string) {
	for _, key := range keys {
		if f.mirrors[key] != nil {
			continue
		}
		m := mirror.Start(f.ctx, mirror.Config{Client: f.etcd, Key: key, Exact: true, Logger: f.log})
		f.mirrors[key] = m
		f.running.Go(func() {
			defer m.Close()
			for feed := m.Follow(); ; {
				if _, _, err := feed.Next(f.ctx); err != nil {
					f.stop(err)
					return
				}
				f.changed.Ring()
			}
		})
	}
}

// next waits until some key may have changed.
func (f *follower) next() error {
	select {
	case <-f.changed:
		return nil
	case <-f.ctx.Done():
		return context.Cause(f.ctx)
	}
}

// get returns a key's record, which does not exist until it is followed and has been read.
func (f *follower) get(key string) mirror.Record {
	if m := f.mirrors[key]; m != nil {
		return m.Get(key)
	}
	return mirror.Record{}
}

func (f *follower) close() {
	f.stop(nil)
	f.running.Wait()
}
