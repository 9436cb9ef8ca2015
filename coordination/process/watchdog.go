package process

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
)

// An order is the first word of a line to the watchdog. A number follows.
type order string

const (
	orderDeadline order = "deadline" // nanoseconds on the system's monotonic clock
	orderGuard    order = "guard"    // a process group
	orderRelease  order = "release"
)

// A watchdog is this process's end of the watchdog process, which it starts again if it dies.
type watchdog struct {
	self string
	log  hclog.Logger
	done chan struct{}

	mu       sync.Mutex
	orders   io.WriteCloser
	deadline time.Duration
	groups   map[int]bool
	closed   bool
}

func startWatchdog(self string, log hclog.Logger) (*watchdog, error) {
	w := &watchdog{self: self, log: log, done: make(chan struct{}), groups: map[int]bool{}}
	process, err := w.spawn()
	if err != nil {
		return nil, fmt.Errorf("start the watchdog: %w", err)
	}
	go w.keep(process)
	return w, nil
}

// spawn starts the process and tells it what its predecessor knew.
func (w *watchdog) spawn() (process *exec.Cmd, err error) {
	process = &exec.Cmd{Path: w.self, Args: []string{os.Args[0], watchdogArg}, Env: []string{}, Stderr: os.Stderr}
	// In a session of its own, it misses the signals that a terminal sends to the worker.
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	orders, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	w.orders = orders
	w.send(orderDeadline, int64(w.deadline))
	for group := range w.groups {
		w.send(orderGuard, int64(group))
	}
	return process, nil
}

func (w *watchdog) keep(process *exec.Cmd) {
	defer close(w.done)
	for process != nil {
		process = w.replace(process.Wait())
	}
}

// replace holds the lock until there is a watchdog again, so no command starts and no renewal counts meanwhile.
func (w *watchdog) replace(exit error) *exec.Cmd {
	w.mu.Lock()
	defer w.mu.Unlock()
	for !w.closed {
		w.log.Warn("there is no watchdog; starting one", "error", exit)
		var process *exec.Cmd
		if process, exit = w.spawn(); exit == nil {
			return process
		}
		time.Sleep(time.Second)
	}
	return nil
}

// send can fail only if the process has died, and its successor is told everything.
func (w *watchdog) send(o order, n int64) { _, _ = fmt.Fprintln(w.orders, o, n) }

func (w *watchdog) setDeadline(deadline time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// The shared clock is read first, so a pause between the two readings makes the deadline early.
	w.deadline = monotonic() + time.Until(deadline)
	w.send(orderDeadline, int64(w.deadline))
}

func (w *watchdog) guard(group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups[group] = true
	w.send(orderGuard, int64(group))
}

func (w *watchdog) release(group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.groups, group)
	w.send(orderRelease, int64(group))
}

func (w *watchdog) close() {
	w.mu.Lock()
	w.closed = true
	_ = w.orders.Close()
	w.mu.Unlock()
	<-w.done
}
