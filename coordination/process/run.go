package process

import (
	"context"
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
	ready       <-chan time.Time
	stopping    bool
}

// attend returns when the watchdog has ended, with the reason if the command ended unasked.
func (r *run) attend(ctx context.Context) (failure error) {
	for stop, said := ctx.Done(), r.control.heard; ; {
		select {
		case <-stop:
			stop = nil
			r.stop()
		case <-r.told.replaced:
			r.told = r.renewal.Load()
			r.watchdog.say(orderDeadline, int64(r.told.deadline))
		case <-r.ready:
			r.assignment.Ready()
		case change := <-r.roleChanges:
			r.ack = change.Ack
			r.control.say(word(change.Role), int64(change.Token))
		case text, open := <-said:
			if !open {
				said = nil
			} else if !r.stopping {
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

func (r *run) follow(text string) (failure error) {
	started, ended := r.hear(text)
	switch {
	case r.stopping:
		return nil
	case ended != nil:
		r.assignment.NotReady()
		r.stop() // whatever it has left behind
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
		r.config.Logger.Warn("the command said something other than ready, unready or ack", "said", hclog.Quote(said))
	}
}

func (r *run) stop() {
	if r.stopping {
		return
	}
	r.stopping, r.ready = true, nil
	patience := r.config.StopTimeout
	if !r.assignment.Held() {
		patience = min(patience, r.told.ttl/10)
	}
	r.watchdog.say(orderStop, int64(patience))
}
