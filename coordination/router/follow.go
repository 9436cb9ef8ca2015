package router

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
)

// follow applies the changes to some keys until the context ends.
func (r *Router) follow(ctx context.Context, keys mirror.Config, apply func([]mirror.Record)) (loaded <-chan error) {
	first := make(chan error, 1)
	var once sync.Once
	conclude := func(err error) { once.Do(func() { first <- err }) }
	r.following.Go(func() {
		m := mirror.Start(ctx, keys)
		defer m.Close()
		for feed := m.Follow(); ; conclude(nil) {
			changes, _, err := feed.Next(ctx)
			if err != nil {
				conclude(err)
				return
			}
			if len(changes) > 0 {
				apply(changes)
				close(*r.changed.Swap(new(make(chan struct{}))))
			}
		}
	})
	return first
}

func (r *Router) applySet(changes []mirror.Record) {
	change := changes[0] // of the one key that is watched
	var set records.SetRecord
	if change.Exists() {
		var err error
		if set, err = records.DecodeSet(r.keys.Parse(change.Key), change.Value); err != nil {
			r.ignore(change, err)
			return
		}
	}
	names := make([]string, set.Partitions.Len())
	for i := range names {
		names[i] = set.Partitions.At(i).Name
	}
	r.names.Store(&names)
}

func (r *Router) applyPages(changes []mirror.Record) {
	slices.SortStableFunc(changes, func(x, y mirror.Record) int { return cmp.Compare(x.Modified, y.Modified) })
	for _, change := range changes {
		switch key := r.keys.Parse(change.Key); {
		case key.Kind != records.RoutePage:
		case !change.Exists():
			r.routes.put(key.Page, nil)
		default:
			if page, err := records.DecodeRoutes(key, change.Value); err != nil {
				r.ignore(change, err)
			} else {
				r.routes.put(key.Page, page.Routes)
			}
		}
	}
	r.routes.prune()
}

func (r *Router) ignore(damaged mirror.Record, err error) {
	r.log.Warn("cannot use a key; keeping what it last held", "key", damaged.Key, "error", err)
}
