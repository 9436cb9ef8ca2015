package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"

	"github.com/urfave/cli/v2"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/connect"
)

func dial(c *cli.Context) (*clientv3.Client, error) {
	config, err := command.Connection(c)
	if err != nil {
		return nil, err
	}
	if len(config.Endpoints) == 0 {
		config.Endpoints = []string{connect.DefaultEndpoint}
	}
	return connect.Dial(config, command.Logger(c))
}

// caller is who etcd takes the user to be, or else their login name.
func caller(c *cli.Context) string {
	config, _ := command.Connection(c) // dial reports what is wrong with these flags
	if config.User != "" {
		return config.User
	}
	if pair, err := tls.LoadX509KeyPair(config.Cert, config.Key); err == nil && pair.Leaf.Subject.CommonName != "" {
		return pair.Leaf.Subject.CommonName
	}
	if login, err := user.Current(); err == nil {
		return login.Username
	}
	return itoa(os.Getuid()) // as in a container whose user has no name
}

// withCluster connects, and calls use with a context under which the command timeout bounds each call to etcd.
func withCluster(c *cli.Context, use func(context.Context, *admin.Client) error) error {
	etcd, err := dial(c)
	if err != nil {
		return err
	}
	defer etcd.Close()
	if err := connect.Reach(c.Context, etcd, c.Duration("dial-timeout")); err != nil {
		return err
	}
	timeout := c.Duration("command-timeout")
	err = use(admin.WithPatience(c.Context, timeout), admin.New(etcd, c.String("prefix")))
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("gave up on etcd at %s after %v: %w", strings.Join(etcd.Endpoints(), ","), timeout, err)
	}
	return err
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
