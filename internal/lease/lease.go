// Package lease keeps an etcd lease alive, and knows until when it surely lasts.
//
// The client's own keep-alive counts from when a reply was received and checks once a second,
// so it can believe in a lease that etcd has already given up on.
package lease

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/internal/bell"
	"github.com/coordinator/coordinator/internal/retry"
)

// DefaultTTL is long enough to outlast an election in etcd.
const DefaultTTL = 5 * time.Second

// Config says how to keep a lease.
type Config struct {
	Client *clientv3.Client
	// TTL is rounded up to whole seconds, and etcd may raise it further.
	TTL    time.Duration
	Logger hclog.Logger
	// OnRenewal, if set, is told the earliest that the lease can expire, each time that moves.
	OnRenewal func(expiry time.Time, ttl time.Duration)
}

// A Lease is renewed until it is revoked, abandoned or found to have gone.
type Lease struct {
	// ID changes only in Replace.
	ID  clientv3.LeaseID
	TTL time.Duration

	config   Config
	stop     context.CancelFunc
	stopped  chan struct{}
	life     *Hold
	kept     atomic.Pointer[kept]
	outdated bell.Bell

	mu       sync.Mutex
	hold     *Hold
	regained bell.Bell
	// graces are the holds that last for some time after sureUntil.
	graces    map[*Hold]time.Duration
	sureUntil time.Time
}

// Grant gets a lease, trying until the context ends. The lease outlives the context.
func Grant(ctx context.Context, config Config) (*Lease, error) {
	l := &Lease{
		config: config, stopped: make(chan struct{}), life: untimedHold(), regained: bell.New(), graces: map[*Hold]time.Duration{},
		outdated: bell.New(),
	}
	granted, sent, err := l.grant(ctx)
	if err != nil {
		return nil, err
	}
	l.ID, l.TTL = granted.ID, time.Duration(granted.TTL)*time.Second
	l.kept.Store(&kept{ids: []clientv3.LeaseID{l.ID}, term: granted.RaftTerm})
	l.extend(sent)
	<-l.regained // the first hold is not a regained one
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	go l.keep(ctx, sent)
	return l, nil
}

func (l *Lease) grant(ctx context.Context) (granted *clientv3.LeaseGrantResponse, sent time.Time, err error) {
	err = retry.Do(ctx, l.config.Logger, "get a lease from etcd", func(ctx context.Context) (err error) {
		sent = time.Now()
		granted, err = l.config.Client.Grant(ctx, int64(math.Ceil(l.config.TTL.Seconds())))
		return err
	})
	if err != nil {
		return nil, sent, fmt.Errorf("get a lease: %w", err)
	}
	return granted, sent, nil
}

// Hold returns the latest stretch of time over which the lease has been sure. It may have ended.
func (l *Lease) Hold() *Hold {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.hold
}

// Life is a Hold that lasts through any doubt, until the lease is no longer renewed.
// The lease may have expired long before that.
func (l *Lease) Life() *Hold { return l.life }

// Regained signals that a new Hold has begun, because the lease outlived the last one.
func (l *Lease) Regained() <-chan struct{} { return l.regained }

// Gone is closed once the lease is no longer renewed.
func (l *Lease) Gone() <-chan struct{} { return l.stopped }

// Abandon stops renewing the lease, and leaves it to expire.
func (l *Lease) Abandon() {
	l.stop()
	<-l.stopped
}

// Revoke ends the lease, and so deletes its keys. If that fails, the lease expires by itself.
func (l *Lease) Revoke(ctx context.Context) error {
	l.Abandon()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), retry.AttemptTimeout)
	defer cancel()
	var errs []error
	for _, id := range l.kept.Load().ids {
		errs = append(errs, Revoke(ctx, l.config.Client, id))
	}
	return errors.Join(errs...)
}

// Revoke ends any lease, trying until the context ends. One that has gone already is no error.
func Revoke(ctx context.Context, client clientv3.Lease, id clientv3.LeaseID) error {
	err := retry.Do(ctx, nil, "", func(ctx context.Context) error {
		if _, err := client.Revoke(ctx, id); !errors.Is(err, rpctypes.ErrLeaseNotFound) {
			return err
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("revoke the lease: %w", err)
	}
	return nil
}

type answer struct {
	of   *kept
	sent time.Time
	term uint64
	err  error
}

// keep renews every fifth of the TTL. While a renewal goes unanswered it sends more beside it,
// since the next may reach a healthier member, and a slow one may still succeed.
func (l *Lease) keep(ctx context.Context, last time.Time) {
	defer close(l.stopped)
	defer func() { l.finish(last) }()
	defer l.stop()
	answers, r := make(chan answer), newRenewer(l.config.Client, l.TTL)
	due := time.NewTimer(time.Until(last.Add(l.TTL / 5)))
	defer due.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-due.C:
			due.Reset(l.TTL / 15)
			go l.renew(ctx, r, answers)
		case a := <-answers:
			switch {
			case a.of != l.kept.Load():
				continue
			case errors.Is(a.err, rpctypes.ErrLeaseNotFound):
				return
			case a.term > a.of.term:
				l.outdated.Ring()
			}
			if a.err == nil && a.sent.After(last) {
				last = a.sent
				l.extend(last)
				due.Reset(time.Until(last.Add(l.TTL / 5)))
			}
		}
	}
}

func (l *Lease) renew(ctx context.Context, r *renewer, answers chan<- answer) {
	of := l.kept.Load()
	a := r.renew(ctx, of.ids[0])
	for _, id := range of.ids[1:] {
		if a.err == nil {
			a.err = r.renew(ctx, id).err
		}
	}
	a.of = of
	select {
	case answers <- a:
	case <-ctx.Done():
	}
}

// extend counts from when the renewal was sent, which is before etcd began to count.
func (l *Lease) extend(sent time.Time) {
	if l.config.OnRenewal != nil {
		l.config.OnRenewal(sent.Add(l.TTL), l.TTL)
	}
	deadline := sent.Add(l.TTL * 4 / 5)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.countGraceFrom(deadline)
	if l.hold != nil && l.hold.extend(deadline) {
		return
	}
	l.hold = newHold(deadline, nil)
	l.regained.Ring()
}
