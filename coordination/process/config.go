// Package process runs a command for each assignment, so that any program can be a worker.
//
// No command outlives the worker's lease. Each runs under a watchdog process, which kills it and all
// that it has started if this process dies, or stops saying that the lease has been renewed.
// The command of a set that keeps serving is killed only if this process dies, and that of a task
// with a grace that much later.
//
// It needs Unix: on Windows, New fails.
package process

import (
	"time"

	"github.com/hashicorp/go-hclog"
)

// Config says what to run, and what the command takes part in.
type Config struct {
	Command []string
	// WaitReady makes a replica ready only when the command says so, not once it has run for a moment.
	// A task is ready once its command has started.
	WaitReady bool
	// FollowRoles tells the command of changes of role, where otherwise it would be restarted.
	FollowRoles bool
	// StopTimeout is the time from SIGTERM to SIGKILL, but for a task that is preempted, which has until its StopDeadline.
	StopTimeout time.Duration
	// StateDir, if set, gives each replica's command a folder for its partition.
	StateDir *StateDir
	// Password is the worker's own. A variable that holds it, under whatever name, is kept from the command.
	Password string
	Logger   hclog.Logger
}
