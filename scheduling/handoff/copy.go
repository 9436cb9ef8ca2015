package handoff

import (
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
)

// A Copy is one granted replica: what the leader told a worker, and what the worker last said of it.
type Copy struct {
	Grant
	Sighting
	Worker balance.Worker
	// Page is the caller's, for the page that the grant is on.
	Page int32
	// Voluntary marks a copy that a move or a change of params has started, until it is first ready.
	// It is apart from the Grant because its end is not worth a write.
	Voluntary model.Errand
	// Origin is the caller's too. It is nil unless the copy has taken another's place or role.
	Origin *model.Origin
}

// A Grant is a model.Grant without its names.
type Grant struct {
	Set         model.Incarnation
	Token       model.Token
	Withdrawn   model.Token
	Params      model.Params
	Replica     int32
	MovingTo    balance.Worker
	Primary     bool
	Demoted     bool
	Deleted     bool
	Parked      bool
	KeepServing bool
}

// A Sighting is what a worker's last report said of a grant.
type Sighting struct {
	Error string
	// Runs is the token that the worker has acknowledged.
	Runs  model.Token
	Load  float32
	Ready bool
	// Persists means that the handler has failed many times in a row.
	Persists     bool
	Stuck        bool
	Failed       bool
	Lost         bool
	FollowsRoles bool
	// Unknown means that the grant is from an earlier leader, and no report of it has been read yet.
	Unknown bool
	// Released means that the worker has seen the withdrawal, and its handler has returned.
	Released bool
}

// Observe takes in a report. The holding is nil if the report does not list the replica,
// which means nothing until the worker has seen the withdrawal: it may not have seen the grant.
func (c *Copy) Observe(holding *model.Holding, seen model.Token) {
	if holding == nil {
		c.Sighting = Sighting{Released: !c.Active() && seen >= c.Withdrawn}
		return
	}
	c.Sighting = Sighting{
		Error:        holding.Error,
		Runs:         holding.Token,
		Load:         float32(holding.Load),
		Persists:     holding.Failures >= model.PersistentFailures,
		Stuck:        holding.Stuck,
		Ready:        holding.State == model.Ready,
		Failed:       holding.State == model.Failed,
		Lost:         holding.State == model.Lost,
		FollowsRoles: holding.FollowsRoles,
	}
}

// Active reports whether the worker is still meant to run the replica.
func (c *Copy) Active() bool { return c.Withdrawn == 0 }

// Acknowledged reports whether the worker runs the replica on the latest terms.
func (c *Copy) Acknowledged() bool { return c.Runs == c.Token }

// Serving reports whether the replica is ready, perhaps still in its previous role.
func (c *Copy) Serving() bool { return c.Active() && c.Ready }

// Steady reports whether the replica is ready on the latest terms.
func (c *Copy) Steady() bool { return c.Serving() && c.Acknowledged() }

// Sound reports whether the replica is steady, and has not failed lately.
func (c *Copy) Sound() bool { return c.Steady() && c.Error == "" }

// OnErrand reports whether the copy was started for a reason that could have waited, and is not sound yet.
func (c *Copy) OnErrand() bool { return c.Voluntary != 0 && c.Active() && !c.Sound() }

// TakesTurn reports whether its errand is one that the set's maxMoving limits.
func (c *Copy) TakesTurn() bool { return c.Voluntary == model.Move || c.Voluntary == model.Update }

// Park turns a copy whose worker has gone into a place that is kept for it.
func (c *Copy) Park() {
	c.Withdrawn, c.Parked, c.MovingTo = max(c.Withdrawn, c.Token), true, balance.Nobody
	c.Primary, c.Demoted, c.Voluntary, c.Sighting = false, false, 0, Sighting{Released: true}
}

// OnlyKeepsPlace reports whether the copy has stopped, and is there just for its worker to come back to.
func (c *Copy) OnlyKeepsPlace() bool { return c.Parked && c.Released }

// State is the state that users see.
func (c *Copy) State() model.State {
	switch {
	case !c.Active():
		return model.Stopping
	case c.Steady():
		return model.Ready
	default:
		return model.Starting
	}
}

// Role is the role that was granted last.
func (c *Copy) Role() model.Role {
	if c.Primary {
		return model.Primary
	}
	return model.Standby
}

// On returns the copy that is on a worker, or nil.
func On(copies []Copy, w balance.Worker) *Copy {
	for i := range copies {
		if copies[i].Worker == w {
			return &copies[i]
		}
	}
	return nil
}

// AnyServing reports whether some copy is.
func AnyServing(copies []Copy) bool {
	return slices.ContainsFunc(copies, func(c Copy) bool { return c.Serving() })
}

// Primary returns the copy that is meant to be primary now, or nil.
func Primary(copies []Copy) *Copy {
	for i := range copies {
		if copies[i].Primary && copies[i].Active() {
			return &copies[i]
		}
	}
	return nil
}
