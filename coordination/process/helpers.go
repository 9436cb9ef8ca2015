package process

import (
	"bufio"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Supervisor runs its own program again with one of these as the first argument.
const (
	watchdogArg = "worker-watchdog"
	gateArg     = "worker-gate"
)

// RunHelper does not return if this process was started by a Supervisor as one of its helpers.
func RunHelper() {
	switch {
	case len(os.Args) == 2 && os.Args[1] == watchdogArg:
		runWatchdog()
		os.Exit(0)
	case len(os.Args) > 3 && os.Args[1] == gateArg:
		// Exec returns only if it fails.
		if n, _ := syscall.Read(controlFD, make([]byte, 1)); n == 1 {
			err := syscall.Exec(os.Args[2], os.Args[3:], os.Environ()) //nolint:gosec // the worker's own command line
			fmt.Fprintf(os.Stderr, "cannot run %s: %v\n", os.Args[2], err)
		}
		os.Exit(126)
	}
}

type instruction struct {
	order  order
	number int64
}

// runWatchdog kills the guarded groups whenever the deadline has passed, and when its input ends.
func runWatchdog() {
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	instructions := make(chan instruction)
	go readInstructions(instructions)

	var deadline time.Duration
	groups := map[int]bool{}
	for open := true; ; {
		var due <-chan time.Time
		if left := deadline - monotonic(); left > 0 && open {
			due = time.After(left)
		} else {
			for group := range groups {
				_ = syscall.Kill(-group, syscall.SIGKILL) // it may have gone already
			}
			clear(groups)
		}
		if !open {
			return
		}

		var next instruction
		select {
		case <-due:
		case next, open = <-instructions:
		}
		switch next.order {
		case orderDeadline:
			deadline = time.Duration(next.number)
		case orderGuard:
			groups[int(next.number)] = true
		case orderRelease:
			delete(groups, int(next.number))
		}
	}
}

func readInstructions(instructions chan<- instruction) {
	defer close(instructions)
	for input := bufio.NewReader(os.Stdin); ; {
		var next instruction
		// To kill, a group of 0 or 1 would mean this one, or every process.
		if _, err := fmt.Fscanln(input, &next.order, &next.number); err != nil || next.order == orderGuard && next.number <= 1 {
			return
		}
		instructions <- next
	}
}

// monotonic reads a clock that all processes share. Go's own starts afresh in each.
func monotonic() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &now); err != nil {
		panic(err) // every supported system has this clock
	}
	return time.Duration(now.Nano())
}
