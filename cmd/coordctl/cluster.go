package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/access"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/records"
)

func connection(c *cli.Context) (connect.Config, error) {
	config, err := command.Connection(c)
	if len(config.Endpoints) == 0 {
		config.Endpoints = []string{connect.DefaultEndpoint}
	}
	return config, err
}

// identity is enough of the connection to say who the user is, and so needs no password.
func identity(c *cli.Context) connect.Config {
	return connect.Config{User: command.User(c), Cert: c.String("cert"), Key: c.String("key")}
}

func caller(c *cli.Context) string { return identity(c).Caller() }

// withCluster connects, and calls use with a context under which the command timeout bounds each call to etcd.
// It explains the errors that any such call may end in.
func withCluster(c *cli.Context, use func(context.Context, *admin.Client) error) error {
	config, err := connection(c)
	if err != nil {
		return err
	}
	cluster, err := during("connecting to etcd", func(*progress) (*admin.Client, error) {
		return admin.Connect(c.Context, admin.Config{Etcd: config, Prefix: c.String("prefix"), Logger: command.Logger(c)})
	})
	if err != nil {
		return err
	}
	defer cluster.Close()
	patience := c.Duration("command-timeout")
	if err = use(admin.WithPatience(c.Context, patience), cluster); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("gave up on etcd at %s after %v: %w", strings.Join(config.Endpoints, ","), patience, err)
	}
	if err != nil {
		return localError{explainDenial(c, cluster.Etcd(), err)}
	}
	return nil
}

// A localError gives the times in its reason as tables do.
type localError struct{ error }

func (e localError) Error() string { return inLocalTime(e.error.Error()) }
func (e localError) Unwrap() error { return e.error }

// explainDenial says who the caller is to etcd, and what they may do.
func explainDenial(c *cli.Context, etcd *clientv3.Client, err error) error {
	name, prefix := identity(c).Account(), records.Under(c.String("prefix")).Prefix()
	switch unnamed := errors.Is(err, rpctypes.ErrUserEmpty); {
	case unnamed && name != "":
		return fmt.Errorf("%w\netcd did not take the name %q from the certificate; it needs https:// and --client-cert-auth", err, name)
	case unnamed:
		return fmt.Errorf("%w\netcd has authentication on; give --user with --password-file, or --cert with --key", err)
	case !errors.Is(err, rpctypes.ErrPermissionDenied):
		return err
	}
	ctx, cancel := context.WithTimeout(c.Context, c.Duration("command-timeout"))
	defer cancel()
	role, unknown := access.RoleOf(ctx, etcd, prefix, name)
	if unknown != nil {
		return err
	}
	return fmt.Errorf("%w\nthe account %q has the role %s under %s, and %s", err, name, role, prefix, role.Limits())
}

func timeoutFlag(byDefault string) cli.Flag {
	return &cli.DurationFlag{Name: "timeout", Usage: "fail after `TIME`", DefaultText: byDefault, Action: command.Positive("timeout")}
}

// untilTimeout returns the context of a wait, which ends at --timeout and not at the command timeout.
func untilTimeout(c *cli.Context, failure string) (context.Context, context.CancelFunc) {
	if timeout := c.Duration("timeout"); timeout > 0 {
		return context.WithTimeoutCause(c.Context, timeout, fmt.Errorf("%s after %v", failure, timeout))
	}
	return context.WithCancel(c.Context)
}

// An operation changes one object. It is given one argument for each word of its command's usage.
type operation func(ctx context.Context, c *cli.Context, cluster *admin.Client, args []string) (result, error)

func operate(do operation) cli.ActionFunc {
	return func(c *cli.Context) error {
		args, err := checkedArguments(c)
		if err != nil {
			return err
		}
		return withCluster(c, func(ctx context.Context, cluster *admin.Client) error {
			r, err := do(ctx, c, cluster, args)
			if err != nil {
				return err
			}
			return printResults(c, r)
		})
	}
}
