//go:build unix

package process

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// A line is one end of a socket that carries lines of text.
type line struct {
	socket *os.File
	// heard is closed when the other end is.
	heard  chan string
	closed chan struct{}
}

// newLine returns this process's end of a new socket, and the end for another.
func newLine() (*line, *os.File, error) {
	// Nothing may be forked before these are marked to close on exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("make a socket: %w", err)
	}
	syscall.CloseOnExec(fds[1])
	return openLine(fds[0]), os.NewFile(uintptr(fds[1]), "socket"), nil
}

func openLine(fd int) *line {
	syscall.CloseOnExec(fd)
	_ = syscall.SetNonblock(fd, true) // so that a read holds no thread; it cannot fail on an open socket
	l := &line{socket: os.NewFile(uintptr(fd), "socket"), heard: make(chan string), closed: make(chan struct{})}
	go func() {
		defer close(l.heard)
		for lines := bufio.NewScanner(l.socket); lines.Scan(); {
			select {
			case l.heard <- strings.TrimSpace(lines.Text()):
			case <-l.closed:
				return
			}
		}
	}()
	return l
}

// A word begins a message, and a number follows it.
type word string

// What a worker tells a watchdog, and what a watchdog says.
const (
	orderDeadline word = "deadline" // when to kill, by sharedClock; the first one starts the command
	orderStop     word = "stop"     // the nanoseconds from SIGTERM to SIGKILL

	saysStarted word = "started" // the command's process id
	saysFailed  word = "failed"  // the errno of starting it
	saysExited  word = "exited"  // its wait status
	saysGone    word = "gone"    // so has all that it started
)

// say can fail only if the other end has gone, which heard shows.
func (l *line) say(w word, number int64) { _, _ = fmt.Fprintln(l.socket, w, number) }

func parseMessage(text string) (word, int64) {
	first, rest, _ := strings.Cut(text, " ")
	number, _ := strconv.ParseInt(rest, 10, 64)
	return word(first), number
}

func (l *line) close() {
	close(l.closed)
	_ = l.socket.Close()
}
