package lease

import (
	"sync/atomic"
	"time"
)

// A Hold is an unbroken stretch of time over which a lease is sure not to have expired.
// Once it has ended it stays so, even if the lease turns out to be alive.
type Hold struct {
	// Began is when it did.
	Began time.Time

	deadline atomic.Pointer[time.Time] // nil once ended, and zero if there is none
	timer    *time.Timer
	ended    chan struct{}
	moved    atomic.Pointer[chan struct{}] // nil unless someone waits for that
	onEnd    func()
}

func newHold(deadline time.Time, onEnd func()) *Hold {
	h := &Hold{Began: time.Now(), ended: make(chan struct{}), onEnd: onEnd}
	h.deadline.Store(&deadline)
	h.timer = time.AfterFunc(time.Until(deadline), h.end)
	return h
}

// untimedHold lasts until it is ended, whatever the clock says.
func untimedHold() *Hold {
	h := &Hold{ended: make(chan struct{})}
	h.deadline.Store(&time.Time{})
	return h
}

// Valid reads the clock, so that it is right even on the first call after the process was paused.
func (h *Hold) Valid() bool {
	deadline := h.deadline.Load()
	if deadline == nil {
		return false
	} else if deadline.IsZero() {
		return true
	}
	// The monotonic clock stands still while the machine is suspended, so the wall clock counts too.
	if now := time.Now(); now.Before(*deadline) && now.UnixNano() < deadline.UnixNano() {
		return true
	}
	h.end()
	return false
}

// Ended is closed when the hold ends.
func (h *Hold) Ended() <-chan struct{} { return h.ended }

// Deadline is zero if the hold has none, or has ended. The channel is closed when the deadline moves.
func (h *Hold) Deadline() (deadline time.Time, moved <-chan struct{}) {
	waiter := h.moved.Load()
	for waiter == nil {
		h.moved.CompareAndSwap(nil, new(make(chan struct{})))
		waiter = h.moved.Load()
	}
	if current := h.deadline.Load(); current != nil {
		deadline = *current
	}
	return deadline, *waiter
}

// Release ends a hold that has a grace, without calling its onEnd.
func (h *Hold) Release() {
	h.close()
	h.timer.Stop()
}

func (h *Hold) extend(deadline time.Time) bool {
	old := h.deadline.Load()
	if !h.Valid() || !h.deadline.CompareAndSwap(old, &deadline) {
		return false
	}
	h.timer.Reset(time.Until(deadline))
	if waiter := h.moved.Swap(nil); waiter != nil {
		close(*waiter)
	}
	return true
}

func (h *Hold) end() {
	if h.close() && h.onEnd != nil {
		go h.onEnd()
	}
}

func (h *Hold) close() (first bool) {
	if first = h.deadline.Swap(nil) != nil; first {
		close(h.ended)
	}
	return first
}
