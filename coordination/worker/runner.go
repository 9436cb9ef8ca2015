package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/internal/bell"
	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/model"
)

// A runner calls handlers, for replicas and tasks alike. Its lock guards both. It outlasts a session.
type runner struct {
	worker  string
	handler Handler
	base    context.Context //nolint:containedctx // handlers inherit its values, and outlive its end
	log     hclog.Logger
	// stopTimeout is how long a handler has to return, or to acknowledge a change of role.
	stopTimeout time.Duration
	stopMargin  time.Duration
	// unreported signals that there are reports to write, and emptied that nothing may be left to wait for.
	unreported, emptied bell.Bell

	mu            sync.Mutex
	toReconcile   []*Assignment
	toLaunch      []func()
	leaving       bool
	totals        Totals
	stuckHandlers int

	// Grants come in runs that are alike, so these are likely to be wanted again.
	lastParams model.Params
	lastValues map[string]string
}

// An owner is the slot or the task that an assignment runs for. Its methods need the runner's lock.
type owner interface {
	// reconcile starts, stops or tells the handler as the grant requires, and notes what there is to report.
	reconcile()
	returned(a *Assignment, err error)
}

func newRunner(ctx context.Context, config Config, handler Handler) *runner {
	return &runner{
		worker: config.Name, handler: handler, base: context.WithoutCancel(ctx), log: config.Logger,
		stopTimeout: config.StopTimeout, stopMargin: config.StopMargin,
		unreported: bell.New(), emptied: bell.New(),
	}
}

// unlock ends any use of the lock that reconciles. Handlers start only now, or they would queue for it.
func (r *runner) unlock() {
	calls := r.toLaunch
	r.toLaunch = nil
	r.mu.Unlock()
	for _, call := range calls {
		go call()
	}
}

// change runs an update under the lock, and acts on it.
func (r *runner) change(o owner, update func()) {
	r.mu.Lock()
	defer r.unlock()
	update()
	o.reconcile()
}

// changeSoon leaves acting on the update to the next report. Handlers call it, and so their
// goroutines, of which there may be hundreds of thousands, keep their stacks small.
func (r *runner) changeSoon(a *Assignment, update func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	update()
	if !a.stirred {
		a.stirred = true
		r.toReconcile = append(r.toReconcile, a)
		r.unreported.Ring()
	}
}

// catchUp acts on what changeSoon has left.
func (r *runner) catchUp() {
	r.mu.Lock()
	defer r.unlock()
	for _, a := range r.toReconcile {
		a.stirred = false
		a.owner.reconcile()
	}
	r.toReconcile = nil
}

// launch fills in what all assignments have, and calls the handler once the lock is free.
func (r *runner) launch(a *Assignment, params model.Params, hold *lease.Hold) {
	if params != r.lastParams {
		r.lastParams, r.lastValues = params, params.Map()
	}
	a.Worker, a.Params, a.runner = r.worker, maps.Clone(r.lastValues), r
	a.hold.Store(hold)
	var ctx context.Context
	ctx, a.cancel = context.WithCancelCause(r.base)
	r.toLaunch = append(r.toLaunch, func() { r.call(ctx, a) })
}

// departure is the cause for work that goes on elsewhere.
func (r *runner) departure() error {
	if r.leaving {
		return ErrShutdown
	}
	return ErrMoved
}

var errGoexit = errors.New("the handler's goroutine exited")

func (r *runner) call(ctx context.Context, a *Assignment) {
	err := errGoexit
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v", panicked)
			a.logger().Error("the handler panicked", "error", err, "stack", string(debug.Stack()))
		}
		r.change(a.owner, func() { a.end(ctx, err) })
	}()
	err = r.handler(ctx, a)
}

// await reports whether something came to be done before the context ended or it was told to give up.
func (r *runner) await(ctx context.Context, giveUp <-chan struct{}, done func() bool) bool {
	for !done() {
		select {
		case <-r.emptied:
		case <-giveUp:
			return false
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// awaitReturn gives handlers that were told to stop their time. left counts them, and names one.
func (r *runner) awaitReturn(left func() (int, string)) error {
	patience, cancel := context.WithTimeout(r.base, r.stopTimeout+r.stopMargin)
	defer cancel()
	r.await(patience, nil, func() bool {
		count, _ := left()
		return count == 0
	})
	count, example := left()
	if count == 0 {
		return nil
	}
	return fmt.Errorf("%d handlers did not return within %v of being told to stop, such as for %s", count, r.stopTimeout, example)
}
