package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/router"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/examples/kv/client"
	"github.com/coordinator/coordinator/examples/kv/store"
	"github.com/coordinator/coordinator/internal/testproxy"
	"github.com/coordinator/coordinator/model"
)

// A kvCluster runs examples/kv, and watches all that its store accepts.
type kvCluster struct {
	*harness.Cluster
	t        *testing.T
	kv       client.Client
	accepted clientv3.WatchChan
}

func startKV(t *testing.T) kvCluster {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	routes, err := router.Open(t.Context(), router.Config{Client: c.Client, Set: client.Set})
	require.NoError(t, err)
	t.Cleanup(routes.Close)
	accepted := c.Client.Watch(t.Context(), store.Prefix, clientv3.WithPrefix(), clientv3.WithCreatedNotify())
	require.True(t, (<-accepted).Created)
	return kvCluster{c, t, client.Client{Routes: routes}, accepted}
}

func (c kvCluster) serve(name, endpoint string) *harness.Process {
	p := harness.Start(c.t, name, "kv", "--endpoints", endpoint, "serve", name)
	p.AwaitLog("joined")
	return p
}

func (c kvCluster) apply(fields string) {
	c.Run(fmt.Sprintf("{kind: PartitionSet, name: %s, %s}", client.Set, fields), "apply", "-f", "-")
	harness.Eventually(c.t, "the router knows the set", func() bool {
		_, known := c.kv.Routes.Partition("")
		return known
	})
}

// patient is for one request, with all its retries.
func (c kvCluster) patient() context.Context {
	ctx, cancel := context.WithTimeout(c.t.Context(), harness.Patience)
	c.t.Cleanup(cancel)
	return ctx
}

func (c kvCluster) holds(key, want string) bool {
	value, err := c.kv.Get(c.patient(), key)
	return assert.NoError(c.t, err, key) && assert.Equal(c.t, want, string(value), key)
}

// A storeWrite is a primary's claim to a partition, or with a key, a value that it wrote.
type storeWrite struct {
	partition, key string
	token          model.Token
}

// history lists what the store has accepted, in order. It can be called once.
func (c kvCluster) history() (history []storeWrite) {
	const end = store.Prefix + "end"
	_, err := c.Client.Put(c.patient(), end, "")
	require.NoError(c.t, err)
	for response := range c.accepted {
		for _, event := range response.Events {
			if string(event.Kv.Key) == end {
				return history
			}
			partition, rest, _ := strings.Cut(strings.TrimPrefix(string(event.Kv.Key), store.Prefix), "/")
			if key, isData := strings.CutPrefix(rest, "data/"); isData {
				var entry store.Entry
				require.NoError(c.t, json.Unmarshal(event.Kv.Value, &entry))
				history = append(history, storeWrite{partition, key, entry.Token})
			} else {
				token, err := strconv.ParseInt(string(event.Kv.Value), 10, 64)
				require.NoError(c.t, err)
				history = append(history, storeWrite{partition: partition, token: model.Token(token)})
			}
		}
	}
	c.t.Fatal("the watch of the store ended")
	return nil
}

func checkNoStaleWrite(history []storeWrite) error {
	highest := map[string]model.Token{}
	for _, w := range history {
		if w.token < highest[w.partition] {
			return fmt.Errorf("partition %s took %q under token %d after token %d", w.partition, w.key, w.token, highest[w.partition])
		}
		highest[w.partition] = w.token
	}
	return nil
}

func TestStaleWriteCheckCanFail(t *testing.T) {
	history := []storeWrite{{"0", "", 1}, {"0", "k", 1}, {"0", "", 2}, {"1", "k", 1}}
	require.NoError(t, checkNoStaleWrite(history))
	require.Error(t, checkNoStaleWrite(append(history, storeWrite{"0", "k", 1})))
}

// load has a few clients write new keys and read them back. Once it has stopped, keys 1 to written were acknowledged.
func (c kvCluster) load(written *atomic.Int64) (stop func()) {
	var (
		clients sync.WaitGroup
		stopped atomic.Bool
	)
	for range 4 {
		clients.Go(func() {
			// The pace leaves the processor to tests that have short leases.
			for pace := time.Tick(10 * time.Millisecond); !stopped.Load(); <-pace {
				key, value := kvPair(written.Add(1))
				if err := c.kv.Put(c.patient(), key, []byte(value)); err != nil {
					c.t.Errorf("put %q: %v", key, err)
					return
				}
				if !c.holds(key, value) {
					return
				}
			}
		})
	}
	stop = func() {
		stopped.Store(true)
		clients.Wait()
	}
	c.t.Cleanup(stop)
	return stop
}

func kvPair(i int64) (key, value string) { return fmt.Sprint("key/ &?", i), fmt.Sprint("value ", i) }

func TestKVRollingRestartUnderLoad(t *testing.T) {
	const partitions = 6
	for _, fields := range []string{"replicas: 1", "replicas: 2", "replicas: 1, grace: 10m", "replicas: 2, grace: 10m"} {
		t.Run(fields, func(t *testing.T) {
			c := startKV(t)
			workers := []*harness.Process{c.serve("a", c.Endpoints[0]), c.serve("b", c.Endpoints[0]), c.serve("c", c.Endpoints[0])}
			c.Settle(len(workers))
			c.apply(fmt.Sprint("partitions: ", partitions, ", ", fields))
			before := c.Settle(len(workers))

			var written atomic.Int64
			stop := c.load(&written)
			awaitTraffic := func() {
				enough := written.Load() + 100
				harness.Eventually(t, "the clients get on", func() bool { return written.Load() >= enough || t.Failed() })
			}
			awaitTraffic()
			for _, w := range workers {
				w.Stop()
				w.Restart().AwaitLog("joined")
				after := c.Settle(len(workers))
				if strings.Contains(fields, "grace") {
					require.ElementsMatch(t, placesOf(before), placesOf(after), "a replica did not wait for %s", w.Name)
				}
				awaitTraffic()
			}
			stop()

			for i := range written.Load() {
				require.True(t, c.holds(kvPair(i+1)), "an acknowledged write was lost")
			}
			history := c.history()
			require.NoError(t, checkNoStaleWrite(history))
			require.Len(t, writtenUnderSeveralTokens(history), partitions, "every partition must have changed hands under load")
		})
	}
}

func TestKVCommands(t *testing.T) {
	c := startKV(t)
	c.serve("a", c.Endpoints[0])
	c.apply("partitions: 8")
	run := func(status int, args ...string) *harness.Process {
		p := harness.Start(t, args[0], "kv", append([]string{"--endpoints", c.Endpoints[0]}, args...)...)
		require.Equal(t, status, p.Wait())
		return p
	}
	run(0, "put", "colour", "green")
	require.Equal(t, "\"green\"\n", run(0, "get", "colour").Output())
	require.Contains(t, run(1, "get", "size").Log(), "no such key")
	require.Contains(t, run(1, "put", "", "green").Log(), "a key has 1 to 1,024 bytes")
}

func placesOf(assignments []model.Assignment) (places []string) {
	for _, a := range assignments {
		places = append(places, a.Worker+"/"+a.Partition)
	}
	return places
}

func writtenUnderSeveralTokens(history []storeWrite) (partitions map[string]bool) {
	partitions, last := map[string]bool{}, map[string]model.Token{}
	for _, w := range history {
		if w.key == "" {
			continue
		}
		if token, seen := last[w.partition]; seen && token != w.token {
			partitions[w.partition] = true
		}
		last[w.partition] = w.token
	}
	return partitions
}

func TestKVRefusesTheLateWriteOfAFrozenPrimary(t *testing.T) {
	const key = "contested"
	c := startKV(t)
	link := testproxy.Start(t, c.Endpoints[0])
	frozen := c.serve("frozen", link.URL)
	c.apply("partitions: 1, replicas: 2")
	c.Settle(1)
	c.serve("successor", c.Endpoints[0])
	c.Settle(2)
	old, err := c.kv.Routes.WaitPrimary(c.patient(), "0", 0)
	require.NoError(t, err)
	require.Equal(t, "frozen", old.Worker)

	// The primary is frozen after it has checked its hold, with the write on its way to the store.
	link.HoldRequests()
	late := make(chan string, 1)
	go func() { late <- putOnce(c.patient(), client.URL(old.Address, "0", key), "late") }()
	harness.Eventually(t, "the write has been sent", func() bool { return link.Holds(key) })
	frozen.Signal(syscall.SIGSTOP)

	require.NoError(t, c.kv.Put(c.patient(), key, []byte("current")))
	link.Mend()
	frozen.Signal(syscall.SIGCONT)

	assert.Contains(t, <-late, store.ErrStale.Error())
	c.holds(key, "current")
	require.NoError(t, checkNoStaleWrite(c.history()))
}

// putOnce returns the answer's status and body, or the error.
func putOnce(ctx context.Context, url, value string) string {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, url, strings.NewReader(value))
	if err != nil {
		return err.Error()
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + ": " + string(body)
}
