// Package command holds what both programs do alike: flags, logging, signals and exit statuses.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/internal/suggest"
	"github.com/coordinator/coordinator/internal/words"
)

// ExitStatuses is for help texts.
const ExitStatuses = "Exit status: 0 done, 1 failed, 2 wrong usage or an invalid manifest."

type usageError struct{ error }

// Usage marks an error as the caller's mistake, which exits with status 2.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// Usagef is Usage of a new error.
func Usagef(format string, args ...any) error { return Usage(fmt.Errorf(format, args...)) }

// Main runs an app and exits. The first SIGINT or SIGTERM ends its context, and the second the process.
func Main(app *cli.App, args []string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)

	err := run(ctx, app, args)
	if err == nil {
		return
	}
	report(app.Name, err)
	if errors.As(err, &usageError{}) {
		os.Exit(2)
	}
	os.Exit(1)
}

func report(program string, err error) {
	message := withoutPasswords(err.Error())
	if errors.As(err, &loggedError{}) {
		hclog.New(&hclog.LoggerOptions{Name: program, JSONFormat: true}).Error(message)
		return
	}
	for line := range strings.Lines(message) {
		fmt.Fprintf(os.Stderr, "%s: %s\n", program, words.Printable(strings.TrimSuffix(line, "\n")))
	}
}

// Run is Main without the signals, the message and the exit.
func Run(app *cli.App, args []string) error { return run(context.Background(), app, args) }

func run(ctx context.Context, app *cli.App, args []string) error {
	// Whatever fails before an action runs, such as a bad flag, is wrong usage.
	acted := false
	prepare := func(action *cli.ActionFunc, onUsageError *cli.OnUsageErrorFunc) {
		act := *action
		*action = func(c *cli.Context) error {
			acted = true
			if err := readEnvironment(c); err != nil {
				return err
			} else if err := checkURLs(c); err != nil {
				return err
			}
			err := act(c)
			if err != nil && logsJSON(c) {
				return loggedError{err}
			}
			return err
		}
		*onUsageError = func(c *cli.Context, err error, _ bool) error {
			return explainUsage(c, err)
		}
	}
	prepare(&app.Action, &app.OnUsageError)
	for _, command := range app.Commands {
		prepare(&command.Action, &command.OnUsageError)
	}
	showVariables(app)
	app.ExitErrHandler = func(*cli.Context, error) {}
	app.DisableSliceFlagSeparator = true

	err := app.RunContext(ctx, args)
	if !acted {
		return Usage(err)
	}
	return err
}

// explainUsage follows an error in the flags with the one that was probably meant, or else with where to read about them.
func explainUsage(c *cli.Context, err error) error {
	if typed, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); unknown {
		var known []string
		for _, flag := range c.Command.Flags {
			known = append(known, flag.Names()[0])
		}
		err = fmt.Errorf("unknown flag %s%s", "--"[:min(2, len(typed))], typed)
		if nearest := suggest.Nearest(typed, known); nearest != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, nearest)
		}
	}
	return fmt.Errorf("%w; see '%s --help'", err, c.Command.HelpName)
}

// List splits the values of a flag that may be repeated, or have commas.
func List(c *cli.Context, name string) []string {
	return strings.FieldsFunc(strings.Join(c.StringSlice(name), ","), func(r rune) bool { return r == ',' || r == ' ' })
}
