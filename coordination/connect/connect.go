// Package connect makes etcd clients as Coordinator's own programs do, and routes etcd's logs to hclog.
package connect

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"

	"github.com/coordinator/coordinator/internal/retry"
)

// DefaultEndpoint is where a coordinator with no flags serves etcd.
const DefaultEndpoint = "http://127.0.0.1:2379"

// Config holds what etcdctl's connection flags do.
type Config struct {
	Endpoints         []string
	CACert, Cert, Key string
	SkipTLSVerify     bool
	User, Password    string
	DialTimeout       time.Duration
}

// Dial returns a client. It waits for etcd only if it has to log in. A nil log keeps quiet.
func Dial(config Config, log hclog.Logger) (*clientv3.Client, error) {
	etcd, err := config.forEtcd(log)
	if err != nil {
		return nil, err
	}
	client, err := clientv3.New(*etcd)
	return client, config.explain(err)
}

// Await is Dial for a program that keeps running. If it has to log in, it tries until etcd answers or the context ends.
func Await(ctx context.Context, config Config, log hclog.Logger) (client *clientv3.Client, err error) {
	etcd, err := config.forEtcd(log)
	if err != nil {
		return nil, err
	}
	err = retry.Do(ctx, log, "log in to etcd", func(attempt context.Context) (err error) {
		deadline, _ := attempt.Deadline()
		etcd.DialTimeout = max(config.DialTimeout, time.Until(deadline))
		client, err = clientv3.New(*etcd)
		return err
	})
	return client, config.explain(err)
}

func (config Config) explain(err error) error {
	at := strings.Join(config.Endpoints, ",")
	switch {
	case err == nil:
		return nil
	case config.User == "":
		return fmt.Errorf("connect to etcd at %s: %w", at, err)
	default:
		return fmt.Errorf("log in to etcd at %s as %q: %w", at, config.User, err)
	}
}

// ErrPasswordInURL does not repeat the URL.
var ErrPasswordInURL = errors.New("a URL cannot hold a user or a password")

// CheckURLs refuses those that would bring a password into logs. etcd would not use it.
func CheckURLs(urls ...string) error {
	if slices.ContainsFunc(urls, userInURL.MatchString) {
		return ErrPasswordInURL
	}
	return nil
}

// A socket's name may begin with an @.
var userInURL = regexp.MustCompile(`[^/:]@|:.*:.*@`)

func (config Config) forEtcd(log hclog.Logger) (*clientv3.Config, error) {
	if err := CheckURLs(config.Endpoints...); err != nil {
		return nil, err
	}
	logger := ClientLogger(log)
	etcd, err := clientv3.NewClientConfig(&clientv3.ConfigSpec{
		Endpoints: config.Endpoints, DialTimeout: config.DialTimeout,
		// gRPC pings no more often than this.
		KeepAliveTime: 10 * time.Second, KeepAliveTimeout: 3 * time.Second,
		Secure: &clientv3.SecureConfig{
			Cacert: config.CACert, Cert: config.Cert, Key: config.Key,
			InsecureTransport: true, InsecureSkipVerify: config.SkipTLSVerify,
		},
		Auth: &clientv3.AuthConfig{Username: config.User, Password: config.Password},
	}, logger)
	if err != nil {
		return nil, fmt.Errorf("set up TLS: %w", err)
	}
	etcd.Logger = logger
	redial := backoff.DefaultConfig
	redial.BaseDelay, redial.MaxDelay = 50*time.Millisecond, time.Second
	etcd.DialOptions = []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{Backoff: redial, MinConnectTimeout: 5 * time.Second})}
	return etcd, nil
}

// Reach waits until the client has a connection, and otherwise says why it has none.
func Reach(ctx context.Context, client *clientv3.Client, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn := client.ActiveConnection()
	conn.Connect()
	for state := conn.GetState(); state != connectivity.Ready; state = conn.GetState() {
		if !conn.WaitForStateChange(ctx, state) {
			return fmt.Errorf("cannot reach etcd at %s within %v; check that a coordinator or etcd runs there, and the endpoints and TLS flags",
				strings.Join(client.Endpoints(), ","), timeout)
		}
	}
	return nil
}
