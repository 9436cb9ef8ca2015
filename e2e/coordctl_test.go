package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/testproxy"
	"github.com/coordinator/coordinator/scheduling"
)

func file(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestApplyGetAndDelete(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	a := file(t, "a,1.yaml", "kind: PartitionSet\nname: a\npartitions: 2\n")
	b := file(t, "b.json", `[{"kind": "PartitionSet", "name": "b", "partitions": ["eu", {"name": "us", "replicas": 2}]}]`)

	bad := c.Try("kind: PartitionSet\nname: c\npartitions: 1\nreplcas: 2\n", "apply", "-f", a, "-f", "-")
	require.Equal(t, harness.Result{Status: 2, Stderr: "coordctl: standard input:4: replcas: unknown field \"replcas\"; did you mean \"replicas\"?\n"}, bad)
	require.Equal(t, "[]\n", c.Run("", "get", "partitionsets", "-o", "json"), "a bad apply wrote something")

	require.Equal(t, "partitionset a created\npartitionset b created\n", c.Run("", "apply", "-f", a, b))
	require.Equal(t, "partitionset a changed\npartitionset b unchanged\n", c.Run("{kind: PartitionSet, name: a, partitions: 1}", "apply", "-f", "-", b))

	c.StartWorker("w", "-f", file(t, "w.yaml", "{kind: Worker, name: x, labels: {zone: a}}"), "--label", "rack=r1", "--capacity", "memory=4Gi")
	c.Run("", "wait", "worker", "w")
	require.Equal(t, ""+
		"NAME  STATE  REPLICAS  PRIMARIES  TASKS  SLOTS  POOL     WEIGHT  ADDRESS  LABELS          CAPACITY    USED\n"+
		"w     live   3         3          0      0      default  1       -        rack=r1,zone=a  memory=4Gi  -\n", c.Run("", "get", "worker"))
	require.JSONEq(t, `[{"name": "a", "partitions": 1, "replicas": 1,
		"status": {"partitions": 1, "replicas": 1, "ready": 1, "starting": 0, "stopping": 0, "moving": 0, "failing": 0,
			"unplaced": 0, "stuck": 0, "parked": 0, "settled": true}}]`,
		c.Run("", "-o", "json", "get", "partitionset", "a"))
	require.Contains(t, c.Run("", "status"), "Waiting:         b: 1 of 3 replicas unplaced")
	require.Regexp(t, `(?m)^unplaced +us +- +has a place for 1 of 2 replicas`, c.Run("", "explain", "partitionset", "b"))
	require.Contains(t, c.Run("", "explain", "partitionset", "b", "-o", "json"), `"findings":[{"kind":"unplaced","partition":"us",`)
	require.Contains(t, c.Run("", "status", "-o", "json"), `"leader":"c0"`)

	require.Equal(t, "partitionset a deleted\n", c.Run("", "delete", "partitionset", "a"))
	for _, args := range [][]string{{"delete", "partitionset", "a"}, {"get", "partitionset", "a"}, {"get", "worker", "a"}, {"wait", "partitionset", "x"}} {
		result := c.Try("", args...)
		require.Equal(t, 1, result.Status)
		require.Contains(t, result.Stderr, "not found")
	}
}

func TestOperatorsCommandsSayWhatTheyDid(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	w := c.StartWorker("w", "--ttl", "60s")
	c.Run("{kind: PartitionSet, name: s, partitions: [eu, {name: us, pin: w}]}", "apply", "-f", "-")
	c.Settle(1)
	for _, step := range [][2]string{
		{"add partition s acme --load 0 --param dsn=a,b=c --replicas 1", "partition s/acme created"},
		{"add partition s acme -o json x/y", `[{"kind":"Partition","set":"s","name":"acme","result":"changed"},` +
			`{"kind":"Partition","set":"s","name":"x/y","result":"created"}]`},
		{"pin s acme w", "partition s/acme pinned; its primary belongs on w"},
		{"unpin s acme", "partition s/acme unpinned"},
		{"remove partition s acme eu never", "partition s/acme deleted\npartition s/eu deleted\npartition s/never unchanged"},
		{"delete partition s x/y", "partition s/x/y deleted"},
		{"pause", "cluster paused"},
		{"pause -o json", `[{"kind":"Cluster","result":"unchanged","state":"paused"}]`},
		{"resume", "cluster resumed"},
		{"cordon w", "worker w cordoned"},
		{"cordon w", "worker w already cordoned"},
		{"drain w --detach", "worker w draining"},
		{"undrain w", "worker w undrained; it is still cordoned"},
	} {
		require.Equal(t, step[1]+"\n", c.Run("", strings.Fields(step[0])...), step[0])
	}
	for line, want := range map[string]string{
		"cordon typo":          `cordon worker "typo": not found`,
		"pin s typo w":         `partition "typo": not found`,
		"add partition typo p": `partition set "typo": not found`,
		"unpin s us":           "take the pin out of the manifest",
		"promote s us":         "does not have requireState",
		"drain w --timeout 1s": "still draining after 1s",
	} {
		result := c.Try("", strings.Fields(line)...)
		require.Equal(t, 1, result.Status, line)
		require.Contains(t, result.Stderr, want, line)
		require.Empty(t, result.Stdout, line)
	}

	w.Signal(syscall.SIGSTOP)
	defer w.Kill()
	require.Regexp(t, `^worker w evicted; what it held is given to nobody for 1m0s`, c.Run("", "evict", "w"))
	require.Contains(t, c.Run("", "get", "workers"), "gone,cordoned,draining")
	require.Equal(t, "worker w uncordoned\n", c.Run("", "uncordon", "w"))
	require.Equal(t, "[]\n", c.Run("", "get", "workers", "-o", "json"))
}

func TestGetWatchFollowsChanges(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	table := harness.Start(t, "table", "coordctl", "get", "assignments", "--watch", "--endpoints", c.Endpoints[0])
	lists := harness.Start(t, "json", "coordctl", "get", "workers", "--watch", "-o", "json", "--endpoints", c.Endpoints[0])
	await := func(p *harness.Process, text string) {
		harness.Eventually(t, p.Name+" prints "+text, func() bool { return strings.Contains(p.Output(), text) })
	}
	await(lists, "[]\n")
	c.Apply("s", 1, 1)
	w := c.StartWorker("w")
	await(table, "ready")
	await(lists, `[{"name":"w","replicas":1,"primaries":1,"tasks":0}]`+"\n")
	w.Stop()
	await(table, "removed  s")
	table.Stop()
}

func TestPlanOfflineFeedsOnItsOwnOutput(t *testing.T) {
	t.Parallel()
	plan := func(workers int, running string) (p scheduling.Plan, items string) {
		cluster := file(t, "cluster.yaml", fmt.Sprintf("- {kind: Worker, name: w, count: %d}\n- {kind: PartitionSet, name: s, partitions: 10}", workers))
		result := harness.Coordctl(t, `{"kind": "Assignments", "name": "now", "items": `+running+"}", "plan", "-f", cluster, "-f", "-", "--offline", "-o", "json")
		require.Zero(t, result.Status, result.Stderr)
		require.NoError(t, json.Unmarshal([]byte(result.Stdout), &p))
		data, err := json.Marshal(p.Assignments)
		require.NoError(t, err)
		return p, string(data)
	}
	none, running := plan(0, "[]")
	require.Equal(t, 10, none.PartitionSets[0].Unplaced)
	_, running = plan(1, running)
	two, running := plan(2, running)
	require.Equal(t, 5, two.Moves)
	again, _ := plan(2, running)
	require.Zero(t, again.Moves)
}

func TestLivePlanChangesNothing(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	startWorkers(c, 1)
	c.Apply("s", 10, 1)
	before := c.Settle(1)
	require.Regexp(t, `\nreplicas +0 +0 +0 +0\n`, c.Run("", "plan"))
	require.Regexp(t, `\nreplicas +5 +0 +0 +0\n`, c.Run("{kind: Worker, name: more}", "plan", "-f", "-"))
	require.Regexp(t, `(?s)\nreplicas +0 +0 +10 +10\n.*Wiped: +10 partitions`, c.Run("", "plan", "--without", "w0"))
	require.Equal(t, before, c.Settle(1))
}

func TestCheckExitsWith1AndNamesTheViolation(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	etcd := c.Connect(c.Endpoints...)
	require.Contains(t, c.Run("", "check"), "Violations:  0")
	// The leader would mend a result under its own prefix.
	_, err := etcd.Put(t.Context(), "/other/results/grants/w/0", "garbage")
	require.NoError(t, err)
	result := c.Try("", "check", "--prefix", "/other/")
	require.Equal(t, 1, result.Status)
	require.Regexp(t, `\nreadable +record /other/results/grants/w/0 +not a valid record`, result.Stdout)
	require.Equal(t, "coordctl: found 1 violation\n", result.Stderr)
}

func TestUnreachableEtcdIsAOneLineError(t *testing.T) {
	t.Parallel()
	link := testproxy.Start(t, harness.FreeAddress())
	for _, args := range [][]string{{"status"}, {"wait"}, {"get", "workers", "--watch"}, {"plan"}} {
		result := harness.Coordctl(t, "", append(args, "--endpoints", link.URL, "--dial-timeout", "300ms")...)
		require.Equal(t, 1, result.Status)
		require.Regexp(t, `^coordctl: cannot reach etcd at \S+ [^\n]*\n$`, result.Stderr)
	}
}

func TestWrongUsageExitsWith2(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"stauts":                         `did you mean "status"?`,
		"get":                            "usage: coordctl get KIND [NAME]",
		"get wokers":                     `did you mean "workers"?`,
		"get workers -o yml":             "unknown output format",
		"get workers --wach":             "unknown flag --wach; did you mean --watch?",
		"get workers a/b":                "NAME",
		"apply":                          "usage: coordctl apply",
		"apply -f":                       "flag needs an argument",
		"apply -f missing.yaml":          "missing.yaml",
		"apply -f -":                     "Worker cannot be used here",
		"delete worker w":                "cannot be deleted",
		"wait --timeout soon":            "invalid value",
		"plan --without =a":              "is neither a worker's name nor LABEL=VALUE",
		"plan --offline":                 "add -f FILE",
		"drain":                          "usage: coordctl drain WORKER",
		"cordon a/b":                     "WORKER",
		"explain task j g first":         "INDEX must be a whole number",
		"pause w":                        "usage: coordctl pause",
		"pin s 0":                        "usage: coordctl pin SET PARTITION WORKER",
		"add worker s p":                 "usage: coordctl add partition SET NAME",
		"delete partition s":             "partition SET NAME",
		"add partition s p --replicas 0": "at least 1",
		"add partition s p --load heavy": "must be a number",
		"add partition s p --param a":    "is not KEY=VALUE",
		"plan --time-limit 0s":           "must be above zero",
		"plan --at tomorrow":             "is not a time with seconds and an offset",
		"drain w --deadline -1s":         "must be never, or a time",
		"get reservation a/b/c":          "RESERVATION name",
		"timeline --for 1h --to 2100-01-01T00:00:00Z": "not both",
		"timeline --to 2001-01-01T00:00:00Z":          "must be after",
		"plan --for 1h":                               "add --timeline",
		"get job a/b/c":                               "JOB name",
		"cancel set a":                                "usage: coordctl cancel [job] JOB",
		"scale etl g many":                            "COUNT must be a whole number",
		"wait pool p":                                 "cannot be waited for",
		"status --user ana":                           "password",
		"worker":                                      "usage: coordctl worker",
		"worker --name w --label zone":                "is not KEY=VALUE",
		"worker --name w --capacity m=4x":             "not an amount",
		"worker --name w -- no-such-one":              "no-such-one",
	} {
		// Should one of these be accepted, it meets a port that nothing listens on.
		args := append([]string{"--endpoints", harness.FreeAddress()}, strings.Fields(line)...)
		result := harness.Coordctl(t, "{kind: Worker, name: w}", args...)
		require.Equal(t, 2, result.Status, line)
		require.Contains(t, result.Stderr, want, line)
		require.Empty(t, result.Stdout, line)
	}
}
