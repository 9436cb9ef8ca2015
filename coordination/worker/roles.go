package worker

import (
	"time"

	"github.com/coordinator/coordinator/model"
)

// RoleChanges says that the handler follows changes of role, and returns them. Call it before Ready.
// A handler that never calls it is restarted in its new role instead. A task is sent none.
func (a *Assignment) RoleChanges() <-chan RoleChange {
	var changes chan RoleChange
	a.runner.changeSoon(a, func() {
		if a.changes == nil {
			a.changes = make(chan RoleChange, 1)
		}
		changes = a.changes
	})
	return changes
}

// A RoleChange asks a handler to take another role. The next comes only after Ack.
type RoleChange struct {
	Role  model.Role
	Token model.Token

	assignment *Assignment
	grant      *model.Grant
}

// Ack says that the handler now acts in the new role. No other worker becomes primary
// until a primary has acknowledged becoming a standby. A handler that takes longer than the
// worker's StopTimeout is restarted.
func (c RoleChange) Ack() {
	a := c.assignment
	a.runner.changeSoon(a, func() {
		if a.offered == c.grant.Token {
			a.grant.Store(c.grant)
			a.offered = 0
		}
	})
}

// follow brings a running handler in line with the terms granted.
func (a *Assignment) follow(granted *model.Grant) {
	switch running := a.grant.Load(); {
	case !sameWork(running, granted) || running.Replica != granted.Replica:
		a.stop(ErrRestart)
	case running.Terms == granted.Terms || a.stopping != nil || a.offered != 0:
	case running.Role == Standby && granted.Role == Standby:
		a.grant.Store(granted) // it was promoted and demoted before it heard of either
	case a.changes == nil:
		a.stop(ErrRestart)
	default:
		a.offer(granted)
	}
}

// sameWork reports whether two grants of a partition ask the same of a handler, in whatever role.
func sameWork(x, y *model.Grant) bool {
	return x.SetIncarnation == y.SetIncarnation && x.Params == y.Params
}

// offer restarts the handler if it does not answer, since its partition may have no primary meanwhile.
func (a *Assignment) offer(g *model.Grant) {
	a.offered = g.Token
	a.changes <- RoleChange{Role: g.Role, Token: g.Token, assignment: a, grant: g}
	time.AfterFunc(a.runner.stopTimeout, func() {
		a.runner.change(a.owner, func() {
			if a.offered == g.Token && !a.ended && a.stopping == nil {
				a.logger().Warn("the handler has not acknowledged its new role; restarting it", "role", g.Role)
				a.stop(ErrRestart)
			}
		})
	})
}
