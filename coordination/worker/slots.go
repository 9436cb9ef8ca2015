package worker

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/model"
)

// slots is all that one incarnation of a worker runs, and the pages that it was granted on.
type slots struct {
	worker  string
	handler Handler
	base    context.Context //nolint:containedctx // handlers inherit its values, and outlive its end
	lease   *lease.Lease
	log     hclog.Logger
	// stopTimeout is how long a handler has to return, or to acknowledge a change of role.
	stopTimeout time.Duration
	// unreported signals that there are reports to write, and emptied that no slot may be left.
	unreported, emptied, handlerReturned chan struct{}

	mu          sync.Mutex
	byID        map[model.PartitionID]*slot
	pages       map[int]*page
	dirty       []*page
	toReconcile []*slot
	toLaunch    []func()
	toSample    []*Assignment
	applied     int // counts calls of apply
	leaving     bool
	closing     error // why every handler has to stop

	// Slots change in runs that are alike, so each of these is likely to be wanted again.
	lastHolding *model.Holding
	lastParams  model.Params
	lastValues  map[string]string
	// holdings is where each report is put together.
	holdings []model.Holding
}

func newSlots(ctx context.Context, config Config, handler Handler, l *lease.Lease) *slots {
	return &slots{
		worker: config.Name, handler: handler, base: context.WithoutCancel(ctx), lease: l, log: config.Logger, stopTimeout: config.StopTimeout,
		unreported: make(chan struct{}, 1), emptied: make(chan struct{}, 1), handlerReturned: make(chan struct{}, 1),
		pages: map[int]*page{},
	}
}

func signal(event chan struct{}) {
	select {
	case event <- struct{}{}:
	default:
	}
}

func drain(event chan struct{}) {
	select {
	case <-event:
	default:
	}
}

// unlock ends any use of the lock that reconciles. Handlers start only now, or they would queue for it.
func (ss *slots) unlock() {
	calls := ss.toLaunch
	ss.toLaunch = nil
	ss.mu.Unlock()
	for _, call := range calls {
		go call()
	}
}

func (ss *slots) share(h *model.Holding) *model.Holding {
	if ss.lastHolding == nil || *ss.lastHolding != *h {
		ss.lastHolding = new(*h)
	}
	return ss.lastHolding
}

func (ss *slots) copyParams(params model.Params) map[string]string {
	if params != ss.lastParams {
		ss.lastParams, ss.lastValues = params, params.Map()
	}
	return maps.Clone(ss.lastValues)
}

func (ss *slots) release(s *slot) {
	s.released = true
	delete(ss.byID, s.id())
	ss.touch(s.page)
	if len(ss.byID) == 0 {
		signal(ss.emptied)
	}
}

// changeAll runs an update under the lock, and then lets every slot act on it.
func (ss *slots) changeAll(update func()) {
	ss.mu.Lock()
	defer ss.unlock()
	update()
	for _, s := range ss.byID {
		s.reconcile()
	}
}

func (ss *slots) len() int {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	return len(ss.byID)
}

// example names one of the slots that are left.
func (ss *slots) example() (id model.PartitionID) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	for id = range ss.byID {
		break
	}
	return id
}
