package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/internal/testproxy"
	"github.com/coordinator/coordinator/model"
)

// Options describe a cluster.
type Options struct {
	Coordinators int
	// SeparateEtcd runs one stock etcd, where otherwise each coordinator embeds a member.
	SeparateEtcd bool
	// Partitionable puts proxies between the embedded members, for Isolate.
	Partitionable bool
	// Flags go to every coordinator.
	Flags []string
	// Logs, if set, is a folder to leave the output of coordinators and workers in.
	Logs string
}

// A Cluster is coordinators, their etcd, and the workers that have been started on it.
type Cluster struct {
	Endpoints    []string
	Coordinators []*Process
	Etcd         *Process // if it is separate
	Workers      []*Worker
	Client       *clientv3.Client
	Admin        *admin.Client
	// PeerLinks carry what other members send to each, if the cluster is Partitionable.
	PeerLinks []*testproxy.Proxy

	tb   testing.TB
	logs string
	recorder
}

// StartCluster returns once every coordinator stands for election.
func StartCluster(tb testing.TB, options Options) *Cluster {
	tb.Helper()
	c := &Cluster{tb: tb, logs: options.Logs}
	var flags [][]string
	if options.SeparateEtcd {
		flags = slices.Repeat([][]string{{"--endpoints", c.startEtcd()}}, options.Coordinators)
	} else {
		flags = c.planMembers(options)
	}
	for i, own := range flags {
		name := coordinatorName(i)
		c.Coordinators = append(c.Coordinators, StartIn(tb, c.logs, name, "coordinator", slices.Concat([]string{"--name", name}, own, options.Flags)...))
	}
	c.Client = c.Connect(c.Endpoints...)
	c.Admin = admin.New(c.Client, "")
	if _, isTest := tb.(*testing.T); isTest { // it would weigh on a benchmark
		c.record()
	}
	Eventually(tb, "every coordinator stands", func() bool { return len(c.Standing()) == options.Coordinators })
	return c
}

// StartEtcd starts a stock etcd with no coordinator, and returns once it answers.
func StartEtcd(tb testing.TB) *Cluster {
	tb.Helper()
	c := StartCluster(tb, Options{SeparateEtcd: true})
	ctx, cancel := context.WithTimeout(tb.Context(), Patience)
	defer cancel()
	_, err := c.Client.Get(ctx, "ready")
	require.NoError(tb, err, "etcd did not start")
	return c
}

// Under returns a cluster with no coordinator yet, at another prefix of the same etcd.
func (c *Cluster) Under(prefix string) *Cluster {
	return &Cluster{Endpoints: c.Endpoints, Etcd: c.Etcd, Client: c.Client, Admin: admin.New(c.Client, prefix), tb: c.tb}
}

func coordinatorName(i int) string { return fmt.Sprint("c", i) }

func (c *Cluster) startEtcd() (endpoint string) {
	endpoint, peer := "http://"+FreeAddress(), "http://"+FreeAddress()
	c.Etcd = Start(c.tb, "etcd", "etcd", "--log-level", "error", "--listen-client-urls", endpoint, "--advertise-client-urls", endpoint,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	c.Endpoints = []string{endpoint}
	return endpoint
}

func (c *Cluster) planMembers(options Options) (flags [][]string) {
	var members []string
	for i := range options.Coordinators {
		endpoint, peer := "http://"+FreeAddress(), "http://"+FreeAddress()
		c.Endpoints = append(c.Endpoints, endpoint)
		flags = append(flags, []string{"--data-dir", c.tb.TempDir(), "--listen-client-urls", endpoint, "--listen-peer-urls", peer})
		if options.Partitionable {
			c.PeerLinks = append(c.PeerLinks, testproxy.Start(c.tb, peer))
			peer = c.PeerLinks[i].URL
		}
		members = append(members, coordinatorName(i)+"="+peer)
	}
	for i := 0; i < len(flags) && len(members) > 1; i++ {
		flags[i] = append(flags[i], "--initial-cluster", strings.Join(members, ","))
	}
	return flags
}

// Isolate cuts a member off from the others, and leaves its clients connected, until mend is called.
func (c *Cluster) Isolate(member int) (mend func()) {
	for _, link := range c.PeerLinks {
		link.CutIf(c.PeerLinks[member].URL) // members name their own URL in each request
	}
	c.PeerLinks[member].Cut()
	return func() {
		for _, link := range c.PeerLinks {
			link.Mend()
		}
	}
}

// Connect returns a client of some members.
func (c *Cluster) Connect(endpoints ...string) *clientv3.Client {
	client, err := connect.Dial(connect.Config{Endpoints: endpoints}, nil)
	require.NoError(c.tb, err)
	c.tb.Cleanup(func() { _ = client.Close() })
	return client
}

// Standing names the leader and then the standbys, or nobody if etcd does not answer.
func (c *Cluster) Standing() []string {
	ctx, cancel := context.WithTimeout(c.tb.Context(), retry.AttemptTimeout)
	defer cancel()
	names, _ := c.Admin.Coordinators(ctx)
	return names
}

// Leader waits until there is a leader, and returns its position in Coordinators.
func (c *Cluster) Leader() int {
	c.tb.Helper()
	var standing []string
	Eventually(c.tb, "there is a leader", func() bool {
		standing = c.Standing()
		return len(standing) > 0
	})
	return slices.IndexFunc(c.Coordinators, func(p *Process) bool { return p.Name == standing[0] })
}

// Try runs coordctl on the cluster.
func (c *Cluster) Try(stdin string, args ...string) Result {
	c.tb.Helper()
	return Coordctl(c.tb, stdin, append([]string{"--endpoints", strings.Join(c.Endpoints, ",")}, args...)...)
}

// Run is Try of a command that must succeed. It returns the output.
func (c *Cluster) Run(stdin string, args ...string) string {
	c.tb.Helper()
	result := c.Try(stdin, append(args, "--command-timeout", Patience.String(), "--dial-timeout", Patience.String())...)
	require.Zero(c.tb, result.Status, "coordctl %v: %s", args, result.Stderr)
	return result.Stdout
}

// Apply applies a set of numbered partitions.
func (c *Cluster) Apply(name string, partitions, replicas int) {
	c.tb.Helper()
	c.Run(fmt.Sprintf("{kind: PartitionSet, name: %s, partitions: %d, replicas: %d}", name, partitions, replicas), "apply", "-f", "-")
}

// Settle waits until the cluster has settled with a number of workers, and returns its assignments.
func (c *Cluster) Settle(workers int) (assignments []model.Assignment) {
	c.tb.Helper()
	Eventually(c.tb, fmt.Sprint("the leader knows of ", workers, " workers"), func() bool {
		ctx, cancel := context.WithTimeout(c.tb.Context(), retry.AttemptTimeout)
		defer cancel()
		status, err := c.Admin.Status(ctx)
		return err == nil && status.Workers == workers
	})
	c.Run("", "wait", "--timeout", Patience.String())
	require.NoError(c.tb, json.Unmarshal([]byte(c.Run("", "get", "assignments", "-o", "json")), &assignments))
	return assignments
}
