package embedded_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/embedded"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/internal/testproxy"
)

// A journal is what all the members of a test have logged.
type journal struct {
	mu   sync.Mutex
	text strings.Builder
}

func (j *journal) Write(line []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(line)
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

// A fleet is members in this process, and a client of them all.
type fleet struct {
	t       *testing.T
	configs []embedded.Config
	members []*embedded.Member
	// links carry what is sent to each member by the others.
	links  []*testproxy.Proxy
	client *clientv3.Client
	log    journal
}

// hurried is for several members, whose steps follow each other's.
func hurried(c *embedded.Config) { c.Hurry(false) }

// impatient is for those that are to lose one.
func impatient(c *embedded.Config) { c.Hurry(true) }

func startFleet(t *testing.T, size int, quota int64, changes ...func(*embedded.Config)) *fleet {
	t.Helper()
	f := &fleet{t: t, members: make([]*embedded.Member, size)}
	var cluster, endpoints []string
	for i := range size {
		name, peer, client := fmt.Sprint("m", i), "http://"+harness.FreeAddress(), "http://"+harness.FreeAddress()
		f.links, endpoints = append(f.links, testproxy.Start(t, peer)), append(endpoints, client)
		cluster = append(cluster, name+"="+f.links[i].URL)
		f.configs = append(f.configs, embedded.Config{
			Name: name, DataDir: t.TempDir(), ListenClientURLs: []string{client}, ListenPeerURLs: []string{peer}, Quota: quota, ForTests: true,
			Logger: hclog.New(&hclog.LoggerOptions{Name: name, Output: &f.log}),
		})
	}
	t.Cleanup(func() {
		for i := range f.members {
			f.stop(i)
		}
		if t.Failed() {
			for line := range strings.Lines(f.log.String()) {
				if !strings.Contains(line, ".etcd: ") {
					t.Log(strings.TrimSpace(line))
				}
			}
		}
	})
	var starting errgroup.Group
	for i := range size {
		f.configs[i].InitialCluster = strings.Join(cluster, ",")
		for _, change := range changes {
			change(&f.configs[i])
		}
		starting.Go(func() error { return f.start(i) })
	}
	require.NoError(t, starting.Wait())
	f.client = dial(t, connect.Config{Endpoints: endpoints})
	return f
}

func dial(t *testing.T, config connect.Config) *clientv3.Client {
	t.Helper()
	client, err := connect.Dial(config, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func (f *fleet) start(i int) (err error) {
	f.members[i], err = embedded.Start(f.t.Context(), f.configs[i])
	return err
}

func (f *fleet) stop(i int) {
	if f.members[i] != nil {
		f.members[i].Close()
		f.members[i] = nil
	}
}

// do calls etcd until it agrees.
func (f *fleet) do(call func(context.Context) error) {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), harness.Patience)
	defer cancel()
	require.NoError(f.t, retry.Do(ctx, nil, "", call))
}

func (f *fleet) must(op clientv3.Op) {
	f.t.Helper()
	f.do(func(ctx context.Context) error {
		_, err := f.client.Do(ctx, op)
		return err
	})
}

func (f *fleet) status(i int) (status *clientv3.StatusResponse) {
	f.t.Helper()
	f.do(func(ctx context.Context) (err error) {
		status, err = f.client.Status(ctx, f.configs[i].ListenClientURLs[0])
		return err
	})
	return status
}
