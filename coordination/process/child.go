package process

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/coordinator/coordinator/coordination/worker"
)

// controlFD is the command's end of the socket on which it talks to the worker.
const controlFD = 3

// A child is one run of the command, and all that it starts.
type child struct {
	group   int
	control *os.File
	said    chan string
	exited  chan syscall.WaitStatus // the command itself
	gone    chan struct{}           // the whole group
}

func (s *Supervisor) spawn(a *worker.Assignment) (*child, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	null, err := os.Open(os.DevNull)
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	defer null.Close()

	//nolint:gosec // the command is from the worker's own command line
	group, err := syscall.ForkExec(s.self, slices.Concat([]string{os.Args[0], gateArg, s.path}, s.config.Command), &syscall.ProcAttr{
		Env: slices.Concat(s.environ, []string{
			"COORD_WORKER=" + a.Worker,
			"COORD_SET=" + a.Set,
			"COORD_PARTITION=" + a.Partition,
			fmt.Sprint("COORD_REPLICA=", a.Replica),
			fmt.Sprint("COORD_ROLE=", a.Role()),
			fmt.Sprint("COORD_TOKEN=", a.Token()),
			fmt.Sprint("COORD_FD=", controlFD),
		}),
		Files: []uintptr{null.Fd(), os.Stdout.Fd(), os.Stderr.Fd(), controlFD: theirs.Fd()},
		Sys:   childAttributes(),
	})
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	c := &child{
		group: group, control: ours,
		said: make(chan string), exited: make(chan syscall.WaitStatus, 1), gone: make(chan struct{}),
	}
	go c.listen()
	go c.reap()
	return c, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	// No other command may be forked before these are marked to close on exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("make a socket: %w", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	_ = syscall.SetNonblock(fds[0], true) // so that Close interrupts a read; it cannot fail on a new socket
	return os.NewFile(uintptr(fds[0]), "control"), os.NewFile(uintptr(fds[1]), "control"), nil
}

func (c *child) openGate() { c.tell("") }

// tell can fail only if the command has gone or closed its end, and then the line has no reader anyway.
func (c *child) tell(line string) { _, _ = c.control.WriteString(line + "\n") }

func (c *child) listen() {
	for lines := bufio.NewScanner(c.control); lines.Scan(); {
		select {
		case c.said <- strings.TrimSpace(lines.Text()):
		case <-c.gone:
			return
		}
	}
}

func (c *child) reap() {
	defer close(c.gone)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-c.group, &status, 0, nil)
		switch {
		case pid == c.group:
			c.exited <- status
		case !errors.Is(err, syscall.ECHILD):
		case syscall.Kill(-c.group, 0) != nil:
			return
		default:
			time.Sleep(10 * time.Millisecond) // the rest of the group are not our children, so cannot be waited for
		}
	}
}

// stop returns once the group has gone, and reports whether that took SIGKILL.
func (c *child) stop(patience time.Duration) (killed bool) {
	c.signal(syscall.SIGTERM)
	select {
	case <-c.gone:
		return false
	case <-time.After(patience):
		c.signal(syscall.SIGKILL)
		<-c.gone
		return true
	}
}

func (c *child) signal(signal syscall.Signal) {
	select {
	case <-c.gone: // its id may be another's by now
	default:
		_ = syscall.Kill(-c.group, signal)
	}
}

func (c *child) close() { _ = c.control.Close() }
