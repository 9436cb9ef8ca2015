//go:build unix

package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/worker"
)

// A Supervisor runs commands. The program must call RunWatchdog first thing in main.
type Supervisor struct {
	config  Config
	self    string
	path    string
	environ []string
	peers   peerLists
	renewal atomic.Pointer[renewal]
}

type renewal struct {
	deadline time.Duration // by sharedClock
	ttl      time.Duration
	replaced chan struct{}
}

// New finds the command.
func New(config Config) (*Supervisor, error) {
	if len(config.Command) == 0 {
		return nil, errors.New("a command is required")
	}
	config.Logger = cmp.Or(config.Logger, hclog.NewNullLogger())
	s := &Supervisor{config: config, environ: slices.DeleteFunc(os.Environ(), config.isPrivate)}
	s.peers.inUse = map[*worker.Peers]*peerList{}
	s.renewal.Store(&renewal{replaced: make(chan struct{})})
	var err error
	if s.path, err = exec.LookPath(config.Command[0]); err != nil {
		return nil, err
	}
	if s.self, err = executable(); err != nil {
		return nil, fmt.Errorf("find this program: %w", err)
	}
	return s, nil
}

// isPrivate holds back the worker's own settings, such as its password, and whatever would describe another assignment.
func (c Config) isPrivate(variable string) bool {
	switch name, value, _ := strings.Cut(variable, "="); {
	case c.Password != "" && (value == c.Password || strings.HasSuffix(value, ":"+c.Password)):
		return true
	case name == "COORDINATOR_PASSWORD" || name == "COORDINATOR_USER": // others of that prefix may be the command's own
		return true
	case name == "COORD_ENDPOINTS":
		return connect.CheckURLs(value) != nil
	default:
		return strings.HasPrefix(name, "COORD_") && name != "COORD_PREFIX"
	}
}

// OnRenewal is for worker.Config. Commands are told to stop at 0.8 of the TTL, and killed at 0.9.
func (s *Supervisor) OnRenewal(expiry time.Time, ttl time.Duration) {
	// The shared clock is read first, so a pause between the two readings makes the deadline early.
	next := &renewal{deadline: sharedClock() + time.Until(expiry) - ttl/10, ttl: ttl, replaced: make(chan struct{})}
	close(s.renewal.Swap(next).replaced)
}

// Handle is a worker.Handler. It returns once the command and all that it started have gone.
func (s *Supervisor) Handle(ctx context.Context, a *worker.Assignment) error {
	r := run{Supervisor: s, assignment: a, ack: func() {}}
	if s.config.FollowRoles {
		r.roleChanges = a.RoleChanges()
	}
	environ, done, err := s.describe(ctx, a)
	if err != nil {
		return err
	}
	defer done()
	if r.child, err = s.spawn(environ); err != nil {
		return fmt.Errorf("start a watchdog: %w", err)
	}
	// The watchdog starts the command only on being given a deadline that has not passed.
	if deadline := r.deadline(); a.Held() {
		r.watchdog.say(orderDeadline, deadline)
	} else {
		r.watchdog.say(orderDeadline, 0)
	}
	err = r.finish(r.attend(ctx))
	switch {
	case !a.IsTask():
		return err
	case errors.Is(err, errExited):
		return nil
	case err == nil && ctx.Err() == nil:
		return errors.New("the watchdog ended without running the command")
	default:
		return err
	}
}
