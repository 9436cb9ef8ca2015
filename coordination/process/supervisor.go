// Package process runs a command for each assignment, so that any program can be a worker.
//
// No command outlives the worker's lease. Each runs in a process group of its own, and a separate
// watchdog process kills the groups if this process dies, or stops telling it that the lease is renewed.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/worker"
)

// Config says what to run, and what the command takes part in.
type Config struct {
	Command []string
	// WaitReady makes a replica ready only when the command says so, not as soon as it has started.
	WaitReady bool
	// FollowRoles tells the command of changes of role, where otherwise it would be restarted.
	FollowRoles bool
	// StopTimeout is the time from SIGTERM to SIGKILL.
	StopTimeout time.Duration
	Logger      hclog.Logger
}

// A Supervisor runs commands. The program must call RunHelper first thing in main.
type Supervisor struct {
	config   Config
	self     string
	path     string
	environ  []string
	watchdog *watchdog
	ttl      atomic.Int64
}

// Start finds the command, and starts the watchdog.
func Start(config Config) (*Supervisor, error) {
	s := &Supervisor{config: config, environ: slices.DeleteFunc(os.Environ(), isPrivate)}
	var err error
	if s.path, err = exec.LookPath(config.Command[0]); err != nil {
		return nil, err
	}
	if s.self, err = executable(); err != nil {
		return nil, fmt.Errorf("find this program: %w", err)
	}
	if err := adoptOrphans(); err != nil {
		return nil, fmt.Errorf("adopt orphaned processes: %w", err)
	}
	s.watchdog, err = startWatchdog(s.self, config.Logger)
	return s, err
}

// isPrivate holds back the worker's own settings, such as its password, and whatever would describe another assignment.
func isPrivate(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return strings.HasPrefix(name, "COORD_") && name != "COORD_ENDPOINTS" && name != "COORD_PREFIX"
}

// Close stops the watchdog, which kills whatever is still running.
func (s *Supervisor) Close() { s.watchdog.close() }

// OnRenewal is for worker.Config. Commands are told to stop at 0.8 of the TTL, and killed at 0.9.
func (s *Supervisor) OnRenewal(expiry time.Time, ttl time.Duration) {
	s.ttl.Store(int64(ttl))
	s.watchdog.setDeadline(expiry.Add(-ttl / 10))
}

// Handle is a worker.Handler. It returns once the command's whole process group has gone.
func (s *Supervisor) Handle(ctx context.Context, a *worker.Assignment) error {
	var roleChanges <-chan worker.RoleChange
	if s.config.FollowRoles {
		roleChanges = a.RoleChanges()
	}
	c, err := s.spawn(a)
	if err != nil {
		return fmt.Errorf("start %s: %w", s.config.Command[0], err)
	}
	defer c.close()

	// The command is held at a gate until the watchdog knows of it, in case this process stops in between.
	s.watchdog.guard(c.group)
	defer s.watchdog.release(c.group)
	if a.Held() {
		c.openGate()
		err = s.attend(ctx, a, c, roleChanges)
	}

	patience := s.config.StopTimeout
	if !a.Held() {
		patience = min(patience, time.Duration(s.ttl.Load())/10)
	}
	if killed := c.stop(patience); killed {
		s.config.Logger.Warn("killed a command that did not stop in time", "set", a.Set, "partition", a.Partition, "after", patience)
	}
	return err
}

// attend relays between the assignment and the command, until one of them ends.
func (s *Supervisor) attend(ctx context.Context, a *worker.Assignment, c *child, roleChanges <-chan worker.RoleChange) error {
	if !s.config.WaitReady {
		a.Ready()
	}
	ack := func() {}
	for {
		select {
		case <-ctx.Done():
			return nil
		case status := <-c.exited:
			return exitError(status)
		case change := <-roleChanges:
			ack = change.Ack
			c.tell(fmt.Sprintf("%s %d", change.Role, change.Token))
		case word := <-c.said:
			switch word {
			case "ready":
				a.Ready()
			case "unready":
				a.NotReady()
			case "ack":
				ack()
			default:
				s.config.Logger.Warn("the command said something other than ready, unready or ack", "said", hclog.Quote(word))
			}
		}
	}
}

func exitError(status syscall.WaitStatus) error {
	switch {
	case status.Signaled():
		return fmt.Errorf("the command ended on a signal: %v", status.Signal())
	case status.ExitStatus() != 0:
		return fmt.Errorf("the command exited with status %d", status.ExitStatus())
	default:
		return errors.New("the command exited while it was still assigned")
	}
}
