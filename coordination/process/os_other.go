//go:build unix && !linux

package process

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Elsewhere, only the command's process group can be followed.

const clockWithSuspend = unix.CLOCK_MONOTONIC

func executable() (string, error) { return os.Executable() }

func adoptOrphans() error { return nil }

func commandAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func descendants(int) []int { return nil }
