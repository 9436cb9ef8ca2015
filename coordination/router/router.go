// Package router tells a client where a set's partitions are served, from a local copy that follows etcd.
//
//	routes, err := router.Open(ctx, router.Config{Client: etcd, Set: "orders"})
//	...
//	defer routes.Close()
//	partition, ok := routes.Partition("customer-17")
//	primary, ok := routes.Primary(partition)
//
// A route is a hint: the worker may have lost the partition a moment ago. So a worker checks its own
// assignment before it serves, and a client that is refused tries again.
package router

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// ErrClosed ends a wait on a router that has been closed.
var ErrClosed = errors.New("the router is closed")

// Config says which set to route to. Only Client and Set are required.
type Config struct {
	Client *clientv3.Client
	// Set need not exist yet.
	Set string
	// Prefix is where the cluster's keys are. The default is /coordinator/.
	Prefix string
	Logger hclog.Logger
}

// A Router follows one set, and keeps its last copy while etcd is unreachable.
// Its methods are safe for concurrent use. Lookups take no lock and allocate nothing.
type Router struct {
	keys records.Keys
	log  hclog.Logger

	routes *table
	// names are the partitions that keys are hashed to.
	names   atomic.Pointer[[]string]
	changed atomic.Pointer[chan struct{}]

	stop      context.CancelFunc
	closed    <-chan struct{}
	following sync.WaitGroup
}

// Open returns once it has a copy of the set's routes. The context bounds only that; Close stops the router.
func Open(ctx context.Context, config Config) (*Router, error) {
	r, err := open(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("route to set %q: %w", config.Set, err)
	}
	return r, nil
}

func open(ctx context.Context, config Config) (*Router, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	r := &Router{keys: records.Under(config.Prefix), log: config.Logger, routes: newTable()}
	r.names.Store(new([]string))
	r.changed.Store(new(make(chan struct{})))
	setKey, routesFolder := r.keys.Named(records.AcceptedSet, config.Set), r.keys.Pages(records.RoutePage, config.Set)

	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	r.stop, r.closed = stop, life.Done()
	for _, loaded := range []<-chan error{
		r.follow(life, mirror.Config{Client: config.Client, Key: setKey, Exact: true, Logger: r.log}, r.applySet),
		r.follow(life, mirror.Config{Client: config.Client, Key: routesFolder, Logger: r.log}, r.applyPages),
	} {
		var err error
		select {
		case err = <-loaded:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			r.Close()
			return nil, err
		}
	}
	return r, nil
}

func (c *Config) complete() error {
	if c.Client == nil {
		return errors.New("a client is required")
	}
	if err := model.ValidateName(c.Set); err != nil {
		return fmt.Errorf("its name %w", err)
	}
	if c.Logger == nil {
		c.Logger = hclog.New(&hclog.LoggerOptions{Name: "router", Level: hclog.Warn})
	}
	c.Logger = c.Logger.With("set", c.Set)
	return nil
}

// Close stops following etcd. Lookups go on answering from the last copy.
func (r *Router) Close() {
	r.stop()
	r.following.Wait()
}
