package process

import (
	"context"
	"errors"
	"time"

	"github.com/coordinator/coordinator/coordination/worker"
)

var errWindows = errors.New("a worker cannot run commands on Windows, where nothing would stop them when its lease ends; " +
	"run it under WSL, or write it with the Go package worker")

// A Supervisor cannot be made on Windows.
type Supervisor struct{}

// New fails.
func New(Config) (*Supervisor, error) { return nil, errWindows }

// OnRenewal does nothing.
func (*Supervisor) OnRenewal(time.Time, time.Duration) {}

// Handle fails.
func (*Supervisor) Handle(context.Context, *worker.Assignment) error { return errWindows }

// RunWatchdog returns at once.
func RunWatchdog() {}
