package process

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// executable stays this very program even if its file is replaced by an upgrade.
func executable() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans lets this process wait for a command's descendants, where init might never do so.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// Pdeathsig covers the command itself when the worker and its watchdog are killed together.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
