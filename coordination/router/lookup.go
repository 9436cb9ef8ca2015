package router

import (
	"context"
	"fmt"

	"github.com/coordinator/coordinator/model"
)

// A Primary is the worker that leads a partition, and the fencing token under which it does.
type Primary struct {
	model.Endpoint
	Token model.Token
}

// Partition names the partition that a key belongs to: the one at Index among those in the set's spec.
// It reports false if the set does not exist or its spec has none. Partitions added singly get no keys.
func (r *Router) Partition(key string) (partition string, ok bool) {
	names := *r.names.Load()
	if len(names) == 0 {
		return "", false
	}
	return names[Index(key, len(names))], true
}

// Primary reports false if the partition has no ready primary with an address.
func (r *Router) Primary(partition string) (primary Primary, ok bool) {
	route := r.routes.get(partition)
	if route.token == 0 {
		return Primary{}, false
	}
	return Primary{route.replicas[0], route.token}, true
}

// Replicas lists a partition's ready replicas that have an address, with its primary first if that is among them.
// The slice is shared, so copy it before you sort or shuffle it.
func (r *Router) Replicas(partition string) []model.Endpoint {
	return r.routes.get(partition).replicas
}

// Changed returns a channel that is closed at the next change to the set or its routes.
// Get it before a lookup, so that no change falls between the two. After Close, nothing changes.
func (r *Router) Changed() <-chan struct{} { return *r.changed.Load() }

// WaitPrimary waits until a partition has a primary whose token is above the one given.
// Give 0 for any primary, or the token of one that has refused a request for its successor.
func (r *Router) WaitPrimary(ctx context.Context, partition string, above model.Token) (Primary, error) {
	for {
		changed := r.Changed()
		if primary, ok := r.Primary(partition); ok && primary.Token > above {
			return primary, nil
		}
		var err error
		select {
		case <-changed:
			continue
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-r.closed:
			err = ErrClosed
		}
		return Primary{}, fmt.Errorf("wait for a primary of partition %q: %w", partition, err)
	}
}
