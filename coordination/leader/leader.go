// Package leader runs one coordinator: it campaigns, and while it leads it runs one epoch after another.
package leader

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/internal/epoch"
	"github.com/coordinator/coordinator/coordination/internal/state"
	"github.com/coordinator/coordinator/coordination/metrics"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/election"
	"github.com/coordinator/coordinator/internal/batch"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/scheduling/place"
)

// DefaultMaxSearch is the default of Config.MaxSearch.
const DefaultMaxSearch = 30 * time.Second

// Config describes one coordinator.
type Config struct {
	Client *clientv3.Client
	// Mirror, if set, has every key under Prefix. Otherwise Run keeps its own.
	// It runs on standbys too, so that taking over reads nothing from etcd.
	Mirror *mirror.Mirror
	Name   string
	// Prefix is where the cluster's keys are. The default is records.DefaultPrefix.
	Prefix string
	// TTL is the election lease. The default is 5 s.
	TTL time.Duration
	// MaxSearch caps the time that a job may ask for one search of its placement.
	MaxSearch time.Duration
	Logger    hclog.Logger
	// Metrics, if set, are kept up to date.
	Metrics *metrics.Metrics
}

type coordinator struct {
	Config
	keys       records.Keys
	identity   string
	restoreKey string
}

// Run coordinates until the context ends, and then resigns.
func Run(ctx context.Context, config Config) error {
	if config.Logger == nil {
		config.Logger = hclog.NewNullLogger()
	}
	if config.Metrics == nil {
		config.Metrics = metrics.New()
	}
	c := coordinator{Config: config, keys: records.Under(config.Prefix)}
	c.identity = string(records.Encode(&records.CoordinatorRecord{Name: config.Name}))
	c.restoreKey = c.keys.Of(records.Restore)
	if c.Mirror == nil {
		c.Mirror = mirror.Start(ctx, mirror.Config{Client: c.Client, Key: c.keys.Prefix(), Logger: c.Logger})
		defer c.Mirror.Close()
	}

	for {
		switch err := c.serve(ctx); {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, election.ErrDeposed), errors.Is(err, batch.ErrNotOwner):
			c.Logger.Warn("no longer the leader")
		case errors.Is(err, records.ErrNewerFormat):
			c.Logger.Error("cannot lead or stand by; upgrade this coordinator, or delete the key if it is a stray", "error", err)
			c.awaitNoNewer(ctx)
		default:
			return err
		}
	}
}

// serve stands by, and then leads for one term.
func (c *coordinator) serve(ctx context.Context) error {
	ctx, end := c.untilNewer(ctx)
	defer end()
	c.Logger.Info("standing by")
	stopStandingBy := c.standBy(ctx)
	term, err := election.Campaign(ctx, election.Config{
		Client: c.Client, Prefix: c.keys.Of(records.Candidate), Value: c.identity, TTL: c.TTL, Logger: c.Logger,
	})
	standby := stopStandingBy()
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	c.Logger.Info("leading")
	err = c.lead(term.Context(), term.Guard(), standby, c.outageEnd(term))
	if err := term.Resign(); err != nil {
		c.Logger.Warn("cannot resign; the next leader waits for the lease to expire", "error", err)
	}
	return err
}

// outageEnd is zero if the coordinator has stood by for so long that its predecessor cannot have died before it came.
// After a restart, etcd keeps a dead leader's key for its TTL and the time of an election.
func (c *coordinator) outageEnd(term *election.Term) time.Time {
	if time.Since(term.InTouchSince()) < cmp.Or(c.TTL, election.DefaultTTL)+2*retry.AttemptTimeout {
		return time.Now()
	}
	return time.Time{}
}

// lead runs one epoch after another. Whatever goes wrong in one, the next starts from what etcd holds.
func (c *coordinator) lead(ctx context.Context, guard clientv3.Cmp, standby *state.Standby, outageEnd time.Time) error {
	fence := &batch.Fence{KV: c.Client, Guard: guard, Put: clientv3.OpPut(c.keys.Of(records.Epoch), c.identity), Logger: c.Logger}
	pauses, term := retry.Pauses(), c.Metrics.Lead(ctx, c.keys)
	for ; ; standby = state.NewStandby(c.keys) {
		began := time.Now()
		err := c.runEpoch(ctx, fence, standby, outageEnd, term)
		if errors.Is(err, errRestore) {
			err = c.awaitRestore(ctx, fence)
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err == nil, errors.Is(err, epoch.ErrFleetLost):
			continue
		case errors.Is(err, batch.ErrNotOwner), errors.Is(err, records.ErrNewerFormat), retry.Denied(err):
			return err
		}
		term.Failed()
		c.Logger.Warn("a cycle failed; starting again from what etcd holds", "error", err)
		if time.Since(began) > time.Minute {
			pauses.Reset()
		}
		retry.Sleep(ctx, pauses.NextBackOff())
	}
}

func (c *coordinator) runEpoch(ctx context.Context, fence *batch.Fence, standby *state.Standby, outageEnd time.Time, term *metrics.Term) error {
	if err := c.refuseNewerEpoch(ctx); err != nil {
		return err
	}
	world := &live{
		Fence: fence, Feed: c.Mirror.Follow(), mirror: c.Mirror, maxSearch: cmp.Or(c.MaxSearch, DefaultMaxSearch), answers: make(chan place.Answer, 1),
		screen: func(r mirror.Record) error { return cmp.Or(c.refuseNewer(r), c.refuseRestore(r)) },
	}
	defer world.Close()
	mended := epoch.Mending(world, c.Client, c.keys, c.Logger)
	watched, end := term.Watch(epoch.AfterOutage(mended, outageEnd, c.keys, c.Logger))
	defer end()
	return epoch.Run(ctx, watched, standby, c.keys, c.Logger)
}
