package admin

import (
	"cmp"
	"context"
	"time"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/internal/input"
	"github.com/coordinator/coordinator/internal/retry"
)

// Config says where a cluster is. The zero value is for a coordinator that was started on this machine with no flags.
type Config struct {
	// Etcd has connect.DefaultEndpoint, and a DialTimeout of 2s, by default.
	Etcd connect.Config
	// Prefix is records.DefaultPrefix by default.
	Prefix string
	// Logger is for the etcd client's own messages. By default they are dropped.
	Logger hclog.Logger
}

// Connect returns a client that has reached etcd, and logged in if it has to. The context bounds only that. Close the client after use.
func Connect(ctx context.Context, config Config) (*Client, error) {
	if len(config.Etcd.Endpoints) == 0 {
		config.Etcd.Endpoints = []string{connect.DefaultEndpoint}
	}
	config.Etcd.DialTimeout = cmp.Or(config.Etcd.DialTimeout, 2*time.Second)
	abandoned := make(chan bool, 1)
	etcd, err := input.Interruptible(ctx, func() (*clientv3.Client, error) {
		etcd, err := connect.Dial(config.Etcd, cmp.Or(config.Logger, hclog.NewNullLogger()))
		if err == nil {
			go func() {
				if <-abandoned {
					_ = etcd.Close()
				}
			}()
		}
		return etcd, err
	})
	if err == nil {
		err = connect.Reach(ctx, etcd, config.Etcd.DialTimeout)
	}
	if abandoned <- err != nil; err != nil {
		return nil, err
	}
	c := New(etcd, config.Prefix)
	c.login = &config.Etcd
	return c, nil
}

// Close ends the connection that Connect made. One that was given to New is left to its owner.
func (c *Client) Close() error {
	if c.login == nil {
		return nil
	}
	return c.etcd.Close()
}

// Etcd is the connection, for the packages that take one: worker, router, access and backup.
func (c *Client) Etcd() *clientv3.Client { return c.etcd }

// Prefix is that of the cluster's keys.
func (c *Client) Prefix() string { return c.keys.Prefix() }

// Caller is the user whose jobs and reservations a bare name means first: the etcd user, or else the
// common name in the certificate given to Connect, or else the login name.
func (c *Client) Caller() string {
	return cmp.Or(c.login, &connect.Config{User: c.etcd.Username}).Caller()
}

// WithPatience returns a context under which this package, access and backup give up on etcd once one call, with its retries, has gone
// unanswered for some time. Unlike a deadline, it counts neither the calls before nor the client's own work.
func WithPatience(ctx context.Context, patience time.Duration) context.Context {
	return retry.LimitCalls(ctx, patience)
}
