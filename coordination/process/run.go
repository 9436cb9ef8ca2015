//go:build unix

package process

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/worker"
)

// A command that does not say when it is ready is taken to be so after this long.
// One that fails at once then never displaces a healthy replica.
const presumedReady = 250 * time.Millisecond

// A run relays between an assignment and its command.
type run struct {
	*Supervisor
	*child
	assignment  *worker.Assignment
	roleChanges <-chan worker.RoleChange
	ack         func()
	told        *renewal // the last that the watchdog knows of
	// holdChanged is closed when the deadline may have moved for another reason than told.replaced.
	holdChanged <-chan struct{}
	ready       <-chan time.Time
	stopping    bool
	// lastDeadline stands once a task is no longer held.
	lastDeadline time.Duration
}

// attend returns when the watchdog has ended, with the reason if the command ended unasked.
func (r *run) attend(ctx context.Context) (failure error) {
	for stop, said := ctx.Done(), r.control.heard; ; {
		select {
		case <-stop:
			stop = nil
			r.stop(r.patience(context.Cause(ctx)))
		case <-r.told.replaced:
			r.watchdog.say(orderDeadline, r.deadline())
		case <-r.holdChanged:
			r.watchdog.say(orderDeadline, r.deadline())
		case <-r.ready:
			r.assignment.Ready()
		case change := <-r.roleChanges:
			r.ack = change.Ack
			r.control.say(word(change.Role), int64(change.Token))
		case text, open := <-said:
			if !open {
				said = nil
			} else if !r.stopping && !r.assignment.IsTask() {
				r.obey(text)
			}
		case text, open := <-r.watchdog.heard:
			if !open {
				return failure
			}
			if ended := r.follow(text); ended != nil {
				failure = ended
			}
		}
	}
}

// deadline is the one to tell the watchdog now. It also notes what would change it.
func (r *run) deadline() int64 {
	r.told = r.renewal.Load()
	if r.assignment.IsTask() {
		return int64(r.taskDeadline())
	}
	var keepsServing bool
	if keepsServing, r.holdChanged = r.assignment.KeepsServing(); keepsServing {
		return math.MaxInt64
	}
	return int64(r.told.deadline)
}

// taskDeadline follows the task's own hold, which may have a grace, and may rest on an earlier lease than the last renewed.
func (r *run) taskDeadline() time.Duration {
	now := sharedClock()
	var until time.Time
	if until, r.holdChanged = r.assignment.HeldUntil(); !until.IsZero() {
		// The wall clock counts too, since the other stands still while the machine is suspended.
		r.lastDeadline = now + min(time.Until(until), time.Until(until.Round(0))) + r.told.ttl/10
	}
	return r.lastDeadline
}

func (r *run) follow(text string) (failure error) {
	started, ended := r.hear(text)
	switch {
	case r.stopping:
		return nil
	case ended != nil:
		if !r.assignment.IsTask() {
			r.assignment.NotReady()
		}
		r.stop(r.config.StopTimeout) // whatever it has left behind
	case started && r.assignment.IsTask():
		r.assignment.Ready()
	case started && !r.config.WaitReady:
		r.ready = time.After(presumedReady)
	}
	return ended
}

func (r *run) obey(said string) {
	switch said {
	case "ready":
		r.assignment.Ready()
	case "unready":
		r.assignment.NotReady()
	case "ack":
		r.ack()
	default:
		number, isLoad := strings.CutPrefix(said, "load ")
		if load, err := strconv.ParseFloat(strings.TrimSpace(number), 64); isLoad && err == nil {
			r.assignment.ReportLoad(load)
		} else {
			r.config.Logger.Warn("the command said something other than ready, unready, ack or load NUMBER", "said", hclog.Quote(said))
		}
	}
}

func (r *run) patience(cause error) time.Duration {
	if errors.Is(cause, worker.ErrPreempted) {
		return max(0, time.Until(r.assignment.StopDeadline()))
	}
	return r.config.StopTimeout
}

// stop may be called again, for what a command has left behind, and then can only bring SIGKILL forward.
func (r *run) stop(patience time.Duration) {
	r.stopping, r.ready = true, nil
	if !r.assignment.Held() {
		patience = min(patience, r.told.ttl/10)
	}
	r.watchdog.say(orderStop, int64(patience))
}
