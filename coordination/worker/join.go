package worker

import (
	"cmp"
	"context"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
)

// join registers a new incarnation of the worker, once its name is free.
func join(ctx context.Context, config Config, self *self, tasks *tasks) (*session, error) {
	l, err := lease.Grant(ctx, lease.Config{Client: config.Client, TTL: config.TTL, Logger: config.Logger, OnRenewal: config.OnRenewal})
	if err != nil {
		return nil, err
	}
	s := &session{Config: config, keys: records.Under(config.Prefix), lease: l, self: self, slots: newSlots(tasks.runner, l), tasks: tasks}
	s.key = s.keys.Named(records.Registration, config.Name)

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-l.Gone():
			cancel(ErrLeaseLost)
		case <-ctx.Done():
		}
	}()
	if err := s.register(ctx); err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		_ = l.Revoke(ctx) // the lease expires if this fails
		return nil, fmt.Errorf("register: %w", err)
	}
	tasks.carryOver(s.incarnation(), l)
	tasks.record(func(t *Totals) { t.Registrations++ })
	if config.Monitor != nil {
		config.Monitor.session.Store(s)
	}
	s.Logger.Info("joined", "ttl", l.TTL)
	return s, nil
}

func (s *session) register(ctx context.Context) error {
	for {
		s.askDisk() // a process that had the name may have left more there
		s.self.changed.Silence()
		err := retry.Do(ctx, s.Logger, "register", s.claimName)
		if err != nil || s.registration.Lease == s.lease.ID {
			return err
		}
		if s.registration.Lease == clientv3.NoLease {
			s.Logger.Warn("the name is taken by a key that has no lease; waiting until it is deleted", "key", s.key)
		} else {
			s.Logger.Warn("the name is taken by another process; waiting until it has gone", "key", s.key)
		}
		if err := s.awaitName(ctx); err != nil {
			return err
		}
	}
}

// claimName registers unless the name is taken, and reads back who has it.
// It also reads the grants, so that a worker which may not is refused before it is given any.
func (s *session) claimName(ctx context.Context) error {
	response, err := s.Client.Txn(ctx).
		If(clientv3.Compare(clientv3.CreateRevision(s.key), "=", 0)).
		Then(clientv3.OpGet(s.keys.Pages(records.GrantPage, s.Name), clientv3.WithPrefix(), clientv3.WithCountOnly()),
			s.putRegistration(), clientv3.OpGet(s.key)).
		Else(clientv3.OpGet(s.key)).Commit()
	if err == nil {
		s.registration = mirror.Records(response.Responses[len(response.Responses)-1].GetResponseRange().Kvs)[0]
	}
	return err
}

func (s *session) putRegistration() clientv3.Op {
	return clientv3.OpPut(s.key, s.self.registration(), clientv3.WithLease(s.lease.ID))
}

func (s *session) awaitName(ctx context.Context) error {
	holder := s.mirror(ctx, s.key, true)
	defer holder.Close()
	for feed := holder.Follow(); ; {
		if _, _, err := feed.Next(ctx); err != nil || !holder.Get(s.key).Exists() {
			return err
		}
	}
}

func (s *session) mirror(ctx context.Context, key string, exact bool) *mirror.Mirror {
	return mirror.Start(ctx, mirror.Config{Client: s.Client, Key: key, Exact: exact, Logger: s.Logger})
}
