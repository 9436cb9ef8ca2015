// Package election chooses one leader among processes that share an etcd.
//
// Each candidate puts a key under a prefix, on its own lease, and the oldest key leads. A leader may
// learn late that it has been replaced, so every write that it makes must carry its term's Guard.
package election

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
)

// DefaultTTL is the default of Config.TTL.
const DefaultTTL = lease.DefaultTTL

// ErrDeposed is the cause with which a term ends when it may have lost its place.
var ErrDeposed = errors.New("no longer the leader")

// Config describes one candidate.
type Config struct {
	Client *clientv3.Client
	// Prefix holds the candidates' keys, and nothing else.
	Prefix string
	// Value tells others who the candidate is.
	Value string
	// TTL is how long a candidate that has died keeps its place. The default is 5 s.
	TTL    time.Duration
	Logger hclog.Logger
}

// A Term is one candidate's time as leader.
type Term struct {
	lease   *lease.Lease
	key     string
	created int64
	ctx     context.Context //nolint:containedctx // a term is a span of time, and this is how callers follow it
	end     context.CancelCauseFunc
}

// Campaign waits until the candidate leads, or the context ends. The term must be ended with Resign.
func Campaign(ctx context.Context, config Config) (*Term, error) {
	config.TTL = cmp.Or(config.TTL, DefaultTTL)
	config.Logger = cmp.Or(config.Logger, hclog.NewNullLogger())
	for {
		l, err := lease.Grant(ctx, lease.Config{Client: config.Client, TTL: config.TTL, Logger: config.Logger})
		if err != nil {
			return nil, fmt.Errorf("campaign: %w", err)
		}
		t := &Term{lease: l, key: candidateKey(config.Prefix, l.ID)}
		t.ctx, t.end = context.WithCancelCause(ctx)
		if err = t.stand(config); err == nil {
			return t, nil
		}
		_ = t.Resign() // the lease expires if this fails
		if !errors.Is(err, ErrDeposed) {
			return nil, fmt.Errorf("campaign: %w", err)
		}
	}
}

// stand puts the candidate's key, and waits until it is the oldest.
func (t *Term) stand(config Config) error {
	go t.endWith(t.lease.Gone())
	if err := t.try(config, "stand for election", t.enter); err != nil {
		return err
	}
	first := make(chan struct{})
	go t.observe(config, first)
	select {
	case <-first:
	case <-t.ctx.Done():
		return context.Cause(t.ctx)
	}
	// The watch may be behind, so only etcd can say that the key is still there.
	if err := t.try(config, "confirm the election", t.confirm); err != nil {
		return err
	}
	hold := t.lease.Hold()
	if !hold.Valid() {
		return ErrDeposed
	}
	go t.endWith(hold.Ended())
	return nil
}

func (t *Term) try(config Config, action string, attempt func(context.Context, Config) error) error {
	err := retry.Do(t.ctx, config.Logger, action, func(ctx context.Context) error { return attempt(ctx, config) })
	return cmp.Or(context.Cause(t.ctx), err)
}

func (t *Term) enter(ctx context.Context, config Config) error {
	response, err := config.Client.Txn(ctx).
		Then(clientv3.OpPut(t.key, config.Value, clientv3.WithLease(t.lease.ID)), clientv3.OpGet(t.key)).Commit()
	if err == nil {
		t.created = response.Responses[1].GetResponseRange().Kvs[0].CreateRevision
	}
	return err
}

// mend puts back a value that someone has overwritten, or nobody could tell who the candidate is.
func (t *Term) mend(ctx context.Context, config Config) error {
	_, err := config.Client.Txn(ctx).If(t.Guard()).Then(clientv3.OpPut(t.key, config.Value, clientv3.WithLease(t.lease.ID))).Commit()
	return err
}

func (t *Term) confirm(ctx context.Context, config Config) error {
	response, err := config.Client.Txn(ctx).If(t.Guard()).Commit()
	if err == nil && !response.Succeeded {
		t.end(ErrDeposed)
	}
	return err
}

// observe closes first when no older candidate is left, and ends the term if its key goes.
func (t *Term) observe(config Config, first chan struct{}) {
	candidates := mirror.Start(t.ctx, mirror.Config{Client: config.Client, Key: config.Prefix, Logger: config.Logger})
	defer candidates.Close()
	feed, older := candidates.Follow(), map[string]bool{}
	for {
		changes, _, err := feed.Next(t.ctx)
		if err != nil {
			return
		}
		for _, r := range changes {
			if r.Key == t.key && r.Exists() && string(r.Value) != config.Value {
				go func() { _ = t.try(config, "mend the candidate's key", t.mend) }() // it fails only with the term
			}
			if r.Exists() && r.Created < t.created && isCandidate(config.Prefix, r) {
				older[r.Key] = true
			} else {
				delete(older, r.Key)
			}
		}
		if own := candidates.Get(t.key); own.Created != t.created || own.Lease != t.lease.ID {
			t.end(ErrDeposed)
		} else if len(older) == 0 && first != nil {
			close(first)
			first = nil
		}
	}
}

func (t *Term) endWith(event <-chan struct{}) {
	select {
	case <-event:
		t.end(ErrDeposed)
	case <-t.ctx.Done():
	}
}

// Guard is a comparison that holds only during the term. Put it in every transaction that the leader writes.
func (t *Term) Guard() clientv3.Cmp {
	return clientv3.Compare(clientv3.CreateRevision(t.key), "=", t.created)
}

// Context ends with the campaign's context, on Resign, or with ErrDeposed. When etcd cannot be
// reached, that is before the lease can expire.
func (t *Term) Context() context.Context { return t.ctx }

// InTouchSince is when the candidate last got through to etcd after a start or a break.
func (t *Term) InTouchSince() time.Time { return t.lease.Hold().Began }

// Resign ends the term, and lets the next candidate lead at once.
func (t *Term) Resign() error {
	t.end(nil)
	return t.lease.Revoke(t.ctx)
}
