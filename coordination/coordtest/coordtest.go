// Package coordtest starts a whole cluster inside a test: a real etcd, and a coordinator.
//
//	cluster := coordtest.Start(t)
//	cluster.StartWorker("w1", myHandler)
//	cluster.Apply("{kind: PartitionSet, name: orders, partitions: 8}")
//	assignments := cluster.Wait()
package coordtest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/embedded"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

const patience = time.Minute

// A Cluster runs until its test ends. Its methods fail the test on any error.
type Cluster struct {
	// Endpoints are etcd's, on loopback.
	Endpoints []string
	Client    *clientv3.Client
	Admin     *admin.Client
	// Logger writes to the test's log.
	Logger hclog.Logger

	tb testing.TB
}

// Start starts etcd and one coordinator.
func Start(tb testing.TB) *Cluster {
	tb.Helper()
	c := StartEtcd(tb)
	c.StartCoordinator(leader.Config{Name: "coordtest"})
	return c
}

// StartEtcd starts a cluster that has no coordinator yet.
func StartEtcd(tb testing.TB) *Cluster {
	tb.Helper()
	c := &Cluster{tb: tb, Logger: hclog.New(&hclog.LoggerOptions{Output: tb.Output()})}
	loopback := []string{"http://127.0.0.1:0"}
	member, err := embedded.Start(tb.Context(), embedded.Config{
		Name: "coordtest", DataDir: tb.TempDir(), ListenClientURLs: loopback, ListenPeerURLs: loopback, ForTests: true,
	})
	c.must(err)
	tb.Cleanup(member.Close)
	c.Endpoints = member.Endpoints()
	c.Client = c.Connect(c.Endpoints...)
	c.Admin = admin.New(c.Client, "")
	return c
}

// Connect returns another client, such as one that goes through a proxy.
func (c *Cluster) Connect(endpoints ...string) *clientv3.Client {
	c.tb.Helper()
	client, err := connect.Dial(connect.Config{Endpoints: endpoints}, hclog.NewNullLogger())
	c.must(err)
	c.tb.Cleanup(func() { _ = client.Close() })
	return client
}

// StartCoordinator starts one more coordinator, and returns a function that stops it.
// The cluster's client and logger are the defaults.
func (c *Cluster) StartCoordinator(config leader.Config) (stop func()) {
	c.fill(&config.Client, &config.Logger)
	config.Logger = config.Logger.Named(config.Name)
	return c.background(func(ctx context.Context) error { return leader.Run(ctx, config) })
}

// StartWorker starts a worker, and waits until it has registered.
// It returns a function that makes the worker hand over and leave, and waits for that.
func (c *Cluster) StartWorker(name string, handler worker.Handler) (stop func()) {
	c.tb.Helper()
	return c.StartWorkerWith(worker.Config{Name: name}, handler)
}

// StartWorkerWith is StartWorker with more settings. The cluster's client and logger are the defaults.
func (c *Cluster) StartWorkerWith(config worker.Config, handler worker.Handler) (stop func()) {
	c.tb.Helper()
	c.fill(&config.Client, &config.Logger)
	stop = c.background(func(ctx context.Context) error { return worker.Run(ctx, config, handler) })
	ctx, cancel := context.WithTimeout(c.tb.Context(), patience)
	defer cancel()
	for ; ; time.Sleep(2 * time.Millisecond) {
		registered, err := admin.New(c.Client, config.Prefix).Workers(config.Name).Get(ctx)
		if c.must(err); len(registered) > 0 {
			return stop
		}
	}
}

// Apply applies the objects of a YAML or JSON manifest.
func (c *Cluster) Apply(text string) {
	c.tb.Helper()
	m, err := manifest.Parse(manifest.File{Name: "manifest", Data: []byte(text)})
	c.must(err)
	c.must(m.Only("it cannot be applied", admin.Kinds()...))
	ctx, cancel := context.WithTimeout(c.tb.Context(), patience)
	defer cancel()
	_, err = c.Admin.Apply(ctx, admin.SpecsOf(m))
	c.must(err)
}

// Wait waits until the cluster has settled, and returns its assignments.
func (c *Cluster) Wait() []model.Assignment {
	c.tb.Helper()
	ctx, cancel := context.WithTimeout(c.tb.Context(), patience)
	defer cancel()
	c.must(c.Admin.Wait(ctx))
	assignments, err := c.Admin.Assignments("").Get(ctx)
	c.must(err)
	return assignments
}

// WaitForJob waits until a job has ended, however it has, or a long-running one has settled.
// Of several users' jobs of that name, it takes the one whose manifest named no user.
func (c *Cluster) WaitForJob(name string) model.JobStatus {
	c.tb.Helper()
	ctx, cancel := context.WithTimeout(c.tb.Context(), patience)
	defer cancel()
	id, err := c.Admin.FindJob(ctx, manifest.Anonymous, model.JobID{Name: name})
	c.must(err)
	status, err := c.Admin.WaitForJob(ctx, id)
	c.must(err)
	return status
}

func (c *Cluster) fill(client **clientv3.Client, log *hclog.Logger) {
	if *client == nil {
		*client = c.Client
	}
	if *log == nil {
		*log = c.Logger
	}
}

// background runs until stop is called or the test ends. Cleanups run last first, so workers leave before their coordinator.
func (c *Cluster) background(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(c.tb.Context()))
	var running sync.WaitGroup
	running.Go(func() {
		if err := run(ctx); err != nil {
			c.tb.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	c.tb.Cleanup(stop)
	return stop
}

func (c *Cluster) must(err error) {
	c.tb.Helper()
	if err != nil {
		c.tb.Fatal(err)
	}
}
