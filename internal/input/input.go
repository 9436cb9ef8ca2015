// Package input reads what a user names, and lets them interrupt that.
package input

import (
	"context"
	"os"
)

// Open opens a file, or standard input for -, and gives its name for messages.
func Open(name string) (file *os.File, shown string, err error) {
	if name == "-" {
		return os.Stdin, "standard input", nil
	}
	file, err = os.Open(name) //nolint:gosec // the user chose the file
	return file, name, err
}

// Interruptible leaves work that heeds no context, such as a read from a terminal, behind if the context ends first.
func Interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var (
		result, nothing T
		done            = make(chan error, 1)
	)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return nothing, context.Cause(ctx)
	}
}
