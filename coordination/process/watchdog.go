//go:build unix

package process

import (
	"cmp"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Supervisor runs its own program again with this as the first argument, then the command's path and arguments.
const watchdogArg = "worker-watchdog"

// RunWatchdog does not return if this process was started by a Supervisor.
func RunWatchdog() {
	if len(os.Args) < 4 || os.Args[1] != watchdogArg {
		return
	}
	// A service manager may signal every process at once. Unlike ignoring, this is not inherited by the command.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	w := watchdog{worker: openLine(watchdogFD), gone: make(chan struct{})}
	w.obey(<-w.worker.heard)
	if w.deadline > sharedClock() && w.start(os.Args[2], os.Args[3:]) {
		w.watch()
		w.worker.say(saysGone, 0)
	}
	os.Exit(0)
}

// A watchdog is the parent of one command. It ends the command and all that it has started
// when it is told to, when its deadline passes, and when the worker dies.
type watchdog struct {
	worker  *line
	command int
	gone    chan struct{}
	// Both are by sharedClock. The second is 0 until the command has been told to stop.
	deadline, stopDeadline time.Duration
}

func (w *watchdog) start(path string, args []string) bool {
	err := adoptOrphans()
	if err == nil {
		//nolint:gosec // the command is from the worker's own command line
		w.command, err = syscall.ForkExec(path, args, &syscall.ProcAttr{
			Env: os.Environ(), Files: []uintptr{0, 1, 2, controlFD}, Sys: commandAttributes(),
		})
	}
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		w.worker.say(saysFailed, int64(errno))
		return false
	}
	_ = syscall.Close(controlFD)
	w.worker.say(saysStarted, int64(w.command))
	go w.reap()
	return true
}

func (w *watchdog) obey(text string) {
	switch word, number := parseMessage(text); word {
	case orderDeadline:
		w.deadline = time.Duration(number)
	case orderStop:
		deadline := sharedClock() + time.Duration(number)
		if w.stopDeadline == 0 {
			w.signal(syscall.SIGTERM)
		}
		w.stopDeadline = min(deadline, cmp.Or(w.stopDeadline, deadline))
	default:
	}
}

func (w *watchdog) watch() {
	for orders := w.worker.heard; orders != nil; {
		left := min(w.deadline, cmp.Or(w.stopDeadline, w.deadline)) - sharedClock()
		if left <= 0 {
			break
		}
		select {
		case <-w.gone:
			return
		case text, open := <-orders:
			if w.obey(text); !open {
				orders = nil
			}
		case <-time.After(min(left, time.Second)): // timers stand still while the machine is suspended
		}
	}
	// Again and again, since a process may fork just as it is killed.
	for {
		w.signal(syscall.SIGKILL)
		select {
		case <-w.gone:
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// signal reaches the command's process group, and its descendants that have left the group.
func (w *watchdog) signal(signal syscall.Signal) {
	others := descendants(os.Getpid())
	_ = syscall.Kill(-w.command, signal) // any of these may have gone already
	for _, pid := range others {
		if group, err := syscall.Getpgid(pid); err == nil && group != w.command {
			_ = syscall.Kill(pid, signal)
		}
	}
}

func (w *watchdog) reap() {
	defer close(w.gone)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case pid == w.command:
			w.worker.say(saysExited, int64(status))
		case !errors.Is(err, syscall.ECHILD):
		case syscall.Kill(-w.command, 0) != nil:
			return
		default:
			time.Sleep(10 * time.Millisecond) // where orphans cannot be adopted, they cannot be waited for
		}
	}
}

// sharedClock reads a steady clock that all processes share. Go's own starts afresh in each.
func sharedClock() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(clockWithSuspend, &now); err != nil {
		panic(err) // every supported system has this clock
	}
	return time.Duration(now.Nano())
}
