// Package replica is one coordinator process: its etcd, its part in the election, and its HTTP endpoint.
package replica

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/mod/semver"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/embedded"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/metrics"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
)

// Before this, an etcd leader that had been deposed could still renew leases.
const oldestEtcd = "3.5.13"

// Config describes a replica.
type Config struct {
	Name   string
	Prefix string
	TTL    time.Duration
	// MaxSearch caps the time that a job may ask for one search of its placement.
	MaxSearch time.Duration
	// Etcd says how to connect. If it has no endpoints it is ignored, and Embedded is started and used.
	Etcd     connect.Config
	Embedded embedded.Config
	HTTP     HTTP
	// Profiles serves Go's at /debug/pprof/.
	Profiles bool
	Logger   hclog.Logger
}

// Run serves until the context ends. It resigns before its etcd member stops.
func Run(parent context.Context, config Config) error {
	if config.Logger == nil {
		config.Logger = hclog.NewNullLogger()
	}
	ctx, fail := context.WithCancelCause(parent)
	defer fail(nil)
	err := run(ctx, fail, config)
	switch {
	case parent.Err() != nil:
		return nil
	case err == nil || errors.Is(err, context.Canceled):
		return context.Cause(ctx)
	default:
		return err
	}
}

func run(ctx context.Context, fail context.CancelCauseFunc, config Config) error {
	health, pages, figures := new(health), new(pages), metrics.New()
	stopServing, err := config.HTTP.Serve(ctx, health.ready, pages.handler(figures, config.Profiles), config.Logger)
	if err != nil {
		return err
	}
	defer stopServing()

	isEmbedded := len(config.Etcd.Endpoints) == 0
	dial := func() (*clientv3.Client, error) { return connect.Await(ctx, config.Etcd, config.Logger) }
	if isEmbedded {
		config.Embedded.Name, config.Embedded.Logger = config.Name, config.Logger
		config.Logger.Info("starting etcd", "data", config.Embedded.DataDir)
		member, err := embedded.Start(ctx, config.Embedded)
		if err != nil {
			return err
		}
		defer member.Close()
		go func() {
			<-member.Stopped()
			fail(embedded.ErrStopped)
		}()
		config.Etcd.Endpoints, dial = member.Endpoints(), member.Connect
		// etcd's leadership moves before ours does, or the next leader's first write could be lost with it.
		ctx = endAfter(ctx, member.StepDown)
	}

	client, err := dial()
	if err != nil {
		return err
	}
	defer client.Close()
	cluster := admin.New(client, config.Prefix)
	if isEmbedded {
		// The lock on the data folder shows that an earlier run has ended, so there is no need to wait out its lease.
		err = cluster.Depose(ctx, config.Name)
	} else {
		err = checkVersion(ctx, client, config.Logger)
	}
	if err != nil {
		return err
	}

	config.Logger.Info("ready", "name", config.Name, "endpoints", config.Etcd.Endpoints)
	v := &view{name: config.Name, keys: records.Under(config.Prefix), cluster: cluster, logger: config.Logger}
	v.mirror = mirror.Start(ctx, mirror.Config{Client: client, Key: v.keys.Prefix(), Logger: config.Logger})
	defer v.mirror.Close()
	pages.open(ctx, v, figures)
	health.view.Store(v)
	go releaseMemory(ctx)
	go watchStorage(ctx, cluster, figures, config.Logger)
	return leader.Run(ctx, leader.Config{
		Client: client, Mirror: v.mirror, Name: config.Name, Prefix: config.Prefix, TTL: config.TTL, MaxSearch: config.MaxSearch,
		Logger: config.Logger, Metrics: figures,
	})
}

// endAfter returns a context that ends when another has, and a function has then run.
func endAfter(first context.Context, then func()) context.Context {
	ctx, end := context.WithCancel(context.WithoutCancel(first))
	context.AfterFunc(first, func() {
		then()
		end()
	})
	return ctx
}

// checkVersion waits until some member answers, and refuses one that is too old.
func checkVersion(ctx context.Context, client *clientv3.Client, log hclog.Logger) error {
	var status *clientv3.StatusResponse
	endpoints, attempts := client.Endpoints(), 0
	err := retry.Do(ctx, log, "reach etcd", func(ctx context.Context) (err error) {
		status, err = client.Status(ctx, endpoints[attempts%len(endpoints)])
		attempts++
		return err
	})
	if err == nil && semver.Compare("v"+status.Version, "v"+oldestEtcd) < 0 {
		return fmt.Errorf("etcd is version %s, and Coordinator needs %s or later", status.Version, oldestEtcd)
	}
	return err
}
