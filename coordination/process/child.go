//go:build unix

package process

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// The watchdog gets both of these sockets, and passes the first on to the command.
const (
	controlFD  = 3
	watchdogFD = 4
)

// A child is one run of the command, with its watchdog.
type child struct {
	process  *exec.Cmd
	control  *line
	watchdog *line
	// group is the command's process group, from when it has started until it has gone.
	group int
}

func (s *Supervisor) spawn(environ []string) (*child, error) {
	control, commandEnd, err := newLine()
	if err != nil {
		return nil, err
	}
	defer commandEnd.Close()
	watchdog, watchdogEnd, err := newLine()
	if err != nil {
		control.close()
		return nil, err
	}
	defer watchdogEnd.Close()

	c := &child{control: control, watchdog: watchdog, process: &exec.Cmd{
		Path: s.self, Args: slices.Concat([]string{os.Args[0], watchdogArg, s.path}, s.config.Command),
		Env:    slices.Concat(s.environ, environ),
		Stdout: os.Stdout, Stderr: os.Stderr, ExtraFiles: []*os.File{commandEnd, watchdogEnd},
		// In a session of its own, it misses the signals that a terminal sends to the worker.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}}
	if err := c.process.Start(); err != nil {
		control.close()
		watchdog.close()
		return nil, err
	}
	return c, nil
}

// hear takes in a line from the watchdog, and returns why the command ended if it says that.
func (c *child) hear(text string) (started bool, ended error) {
	switch word, number := parseMessage(text); word {
	case saysStarted:
		c.group = int(number)
		return true, nil
	case saysFailed:
		return false, fmt.Errorf("cannot run the command: %w", syscall.Errno(number))
	case saysExited:
		return false, exitError(syscall.WaitStatus(number))
	case saysGone:
		c.group = 0
	default:
	}
	return false, nil
}

// errExited is a failure for a replica, and success for a task.
var errExited = errors.New("the command exited while it was still assigned")

func exitError(status syscall.WaitStatus) error {
	switch {
	case status.Signaled():
		return fmt.Errorf("the command ended on a signal: %v", status.Signal())
	case status.ExitStatus() != 0:
		return fmt.Errorf("the command exited with status %d", status.ExitStatus())
	default:
		return errExited
	}
}

// finish cleans up once the watchdog has closed its socket. It has left the command running only if it was killed.
func (c *child) finish(ended error) error {
	if c.group != 0 {
		_ = syscall.Kill(-c.group, syscall.SIGKILL) // it may have gone with the watchdog
	}
	c.control.close()
	c.watchdog.close()
	if err := c.process.Wait(); err != nil {
		return cmp.Or(ended, fmt.Errorf("the command's watchdog ended: %w", err))
	}
	return ended
}
