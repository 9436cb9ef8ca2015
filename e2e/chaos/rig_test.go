package chaos_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/chaos/ledger"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/promise"
	"github.com/coordinator/coordinator/internal/testproxy"
	"github.com/coordinator/coordinator/model"
)

const (
	members          = 3
	holders          = 6
	workersPerHolder = 5
	commandWorkers   = 2
	quota            = "32MiB"
	coordinatorTTL   = "3s"
)

var keys = records.Under("")

// A node is a process through all its restarts, with its own links to etcd if it has any.
type node struct {
	name  string
	links []*testproxy.Proxy

	mu    sync.Mutex
	lives []*harness.Process
	down  bool // on purpose
}

func (n *node) process() *harness.Process {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.lives[len(n.lives)-1]
}

// doom returns the process, and notes that it is meant to end.
func (n *node) doom() *harness.Process {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.down = true
	return n.lives[len(n.lives)-1]
}

func (n *node) restart() {
	next := n.process().Restart()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lives, n.down = append(n.lives, next), false
}

func (n *node) crashed() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return !n.down && n.lives[len(n.lives)-1].Exited()
}

// A rig is a cluster whose every process and link can be broken, and a record of what happens in it.
type rig struct {
	*harness.Cluster
	t   *testing.T
	dir string

	// members are the coordinators that embed etcd, and outsider is one that reaches theirs through links.
	members  []*node
	outsider *node
	holders  []*node
	// users has links but no process.
	users *node
	rests []promise.Rest
	// compacting is held by a fault that compacts etcd, or that needs its history.
	compacting sync.Mutex

	mu       sync.Mutex
	visitors []*node // holders that join for a while
	acks     []promise.Ack
}

// startRig starts the embedded coordinators. If the test fails, their logs and the history are kept.
func startRig(t *testing.T, options harness.Options) *rig {
	t.Helper()
	dir, err := os.MkdirTemp("", "coordinator-chaos-") //nolint:usetesting // it outlives a test that fails
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the history and the logs are in %s", dir)
		} else {
			require.NoError(t, os.RemoveAll(dir))
		}
	})
	options.Logs = dir
	r := &rig{t: t, dir: dir, Cluster: harness.StartCluster(t, options)}
	t.Cleanup(func() {
		if t.Failed() {
			r.save()
		}
	})
	for _, c := range r.Coordinators {
		r.members = append(r.members, &node{name: c.Name, lives: []*harness.Process{c}})
	}
	return r
}

// startFullRig has every kind of process that a fault can hit.
func startFullRig(t *testing.T) *rig {
	t.Helper()
	r := startRig(t, harness.Options{Coordinators: members, Partitionable: true, Flags: []string{"--ttl", coordinatorTTL, "--quota-backend-bytes", quota}})
	r.users, r.outsider = r.linked("users"), r.linked("outsider")
	r.start(r.outsider, "coordinator", "--name", "outsider", "--ttl", coordinatorTTL, "--endpoints", strings.Join(r.outsider.endpoints(), ","))
	r.startWorkers()
	return r
}

func (r *rig) linked(name string) *node {
	n := &node{name: name}
	for _, endpoint := range r.Endpoints {
		n.links = append(n.links, testproxy.Start(r.t, endpoint))
	}
	return n
}

func (n *node) endpoints() (urls []string) {
	for _, link := range n.links {
		urls = append(urls, link.URL)
	}
	return urls
}

func (r *rig) start(n *node, program string, args ...string) {
	n.lives = append(n.lives, harness.StartIn(r.t, r.dir, n.name, program, args...))
}

func (r *rig) startHolder(n *node, settings ledger.Settings) {
	encoded, err := json.Marshal(settings)
	require.NoError(r.t, err)
	r.start(n, "holder", string(encoded))
}

// addHolder starts one that has links of its own.
func (r *rig) addHolder(settings ledger.Settings) *node {
	n := r.linked(fmt.Sprint("h", len(r.holders)))
	settings.Endpoints = n.endpoints()
	r.startHolder(n, settings)
	r.holders = append(r.holders, n)
	return n
}

// startWorkers starts holders in three zones, with and without roles, and on short and default leases.
func (r *rig) startWorkers() {
	for h := range holders {
		settings := ledger.Settings{FollowRoles: h%3 != 2, TTL: time.Duration(5-h%2*2) * time.Second}
		for i := range workersPerHolder {
			settings.Workers = append(settings.Workers, workerSpec(workerName(h*workersPerHolder+i), h, i))
		}
		r.addHolder(settings)
	}
	for i := range commandWorkers {
		r.StartWorker(fmt.Sprint("command", i), "--accept-jobs=false", "--capacity", "memory=4", "--label", "zone=z0")
	}
}

func workerName(i int) string { return fmt.Sprint("w", i) }

func workerSpec(name string, host, i int) model.Worker {
	w := model.Worker{
		Name: name, Address: name + ":1", Capacity: model.Resources{"cpu": 4000, "memory": 4000},
		Labels: map[string]string{"zone": fmt.Sprint("z", host%3), "host": fmt.Sprint("h", host), "disk": []string{"ssd", "hdd"}[i%2]},
	}
	switch i {
	case 1:
		w.Slots = new(2)
	case 2:
		w.MaxReplicas = new(4)
	}
	return w
}

func (r *rig) coordinators() []*node { return append(r.members[:members:members], r.outsider) }

// leader is nil if there is none, or etcd does not say.
func (r *rig) leader() *node {
	standing := r.Standing()
	for _, c := range r.coordinators() {
		if len(standing) > 0 && c.name == standing[0] {
			return c
		}
	}
	return nil
}
