package ledger

import (
	"time"

	"github.com/coordinator/coordinator/model"
)

// Settings are the holder program's one argument, as JSON.
type Settings struct {
	Endpoints []string
	Workers   []model.Worker
	TTL       time.Duration
	// FollowRoles has replicas change role without a restart.
	FollowRoles bool
	LeaveOnExit bool
	Bug         Bug
}

// A Bug is planted in the holder's handlers, to show that it is caught.
type Bug string

// The bugs.
const (
	// IgnoresHeld takes an assignment to be held until its handler returns.
	IgnoresHeld Bug = "ignores its held check"
	// AcksEarly acknowledges a new role, and then goes on in the old one for a while.
	AcksEarly Bug = "acknowledges a demotion before it has stopped"
)

// Usage is a line that the holder prints from time to time.
type Usage struct {
	Time                 time.Time
	Goroutines, LiveHeap int
}
