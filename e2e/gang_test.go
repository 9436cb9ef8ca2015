package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

// lose kills a worker, and spares the test the wait for its lease.
func (f fleet) lose(w *harness.Worker) {
	f.t.Helper()
	w.Kill()
	_, err := f.Client.Delete(f.t.Context(), records.Under("").Named(records.Registration, w.Name))
	require.NoError(f.t, err)
}

func TestJ7GangThatLosesAWorkerIsRepairedOrReleasedWhole(t *testing.T) {
	f := startFleet(t)
	join := func(name string) *harness.Worker { return f.join(name, "--capacity", "cpu=1") }
	a, b, c := join("a"), join("b"), join("c")
	f.submit("train", "gang: true, groups: [{name: g, count: 3, resources: {cpu: 1}}]")
	f.awaitRunning("train", 3)

	spare := join("spare")
	f.lose(a)
	f.awaitJob("train", "is repaired", func(s model.JobStatus) bool { return s.Attempts == 4 && s.Running == 3 })
	lost, repair := a.Events()[0], spare.Events()[0]
	require.Equal(t, []int{lost.Index, 2}, []int{repair.Index, repair.Attempt})
	require.Greater(t, repair.Token, lost.Token)
	require.Empty(t, f.History().Only(harness.Stopped))

	f.lose(b)
	status := f.awaitJob("train", "is released", func(s model.JobStatus) bool { return s.Waiting == 3 && s.Cause != "" })
	require.Equal(t, model.Infeasible, status.Cause)
	for _, survivor := range []*harness.Worker{c, spare} {
		require.Len(t, survivor.Events(), 2)
		require.Equal(t, "the gang was released", survivor.Events()[1].Cause)
	}

	join("new")
	require.Equal(t, 7, f.awaitRunning("train", 3).Attempts)
}

// variables reads what a task's command wrote with saveVariables.
func (s script) variables(task string) map[string]string {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, task))
	require.NoError(s.t, err)
	variables := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		variables[name] = value
	}
	return variables
}

const saveVariables = `env | sed -n 's/^COORD_//p' > $COORD_GROUP-$COORD_INDEX`

func TestGangsCommandsGetTheirOwnDevicesAndTheirPeers(t *testing.T) {
	f, s := startFleet(t), newScript(t, saveVariables)
	f.runs(s, "big", "--address", "big:1", "--devices", "gpu=a,b,c,d", "--capacity", "cpu=1,memory=1Gi", "--wait-ready", "--state-dir", t.TempDir())
	f.runs(s, "small", "--address", "small:1", "--label", "kind=small")
	f.submit("train", `gang: true, groups: [{name: learn, count: 2, resources: {gpu: 2, cpu: 250m, memory: 1Ki}, params: {in: "$(a) b"}},
		{name: param-server, selector: {kind: small}}]`)
	f.succeeds("train")

	first, second := s.variables("learn-0"), s.variables("learn-1")
	require.ElementsMatch(t, []string{"a", "b", "c", "d"}, strings.Split(first["DEVICES_GPU"]+","+second["DEVICES_GPU"], ","))
	require.NotEmpty(t, second["TOKEN"])
	require.Equal(t, map[string]string{
		"WORKER": "big", "JOB_USER": "ana", "JOB": "train", "GROUP": "learn", "INDEX": "1", "GROUP_SIZE": "2", "SLOT": "0", "ATTEMPT": "1",
		"TOKEN": second["TOKEN"], "DEVICES_GPU": second["DEVICES_GPU"], "PARAM_IN": "$(a) b",
		"RESOURCE_GPU": "2", "RESOURCE_CPU": "0.25", "RESOURCE_MEMORY": "1024",
		"PEERS": "big:1,big:1", "PEERS_LEARN": "big:1,big:1", "PEERS_PARAM_SERVER": "small:1",
	}, second)
	require.Equal(t, "small:1", s.variables("param-server-0")["PEERS"])
}

func TestPeersThatVariablesCannotCarryAreInAFile(t *testing.T) {
	f, s := startFleet(t), newScript(t, saveVariables+`; cp "$COORD_PEER_FILE" $COORD_GROUP.peers`)
	far := strings.Repeat("x", 250) + ":1"
	f.runs(s, "near", "--address", "near:1", "--label", "is=near")
	f.join("far", "--address", far, "--label", "is=far")
	f.submit("wide", "gang: true, groups: [{name: chief, selector: {is: near}}, {name: crowd, count: 600, selector: {is: far}}]")
	f.submit("alike", "gang: true, groups: [{name: a.b, selector: {is: near}}, {name: a-b, selector: {is: far}}]")

	var crowd strings.Builder
	for i := range 600 {
		fmt.Fprintln(&crowd, "crowd", i, far)
	}
	for _, c := range []struct{ job, group, peers string }{
		{"wide", "chief", "chief 0 near:1\n" + crowd.String()},
		{"alike", "a.b", "a-b 0 " + far + "\na.b 0 near:1\n"},
	} {
		f.awaitJob(c.job, "has a success", func(s model.JobStatus) bool { return s.Succeeded == 1 })
		variables := s.variables(c.group + "-0")
		require.Equal(t, "near:1", variables["PEERS"])
		require.NotContains(t, variables, "PEERS_"+model.VariableName(c.group))
		peers, err := os.ReadFile(filepath.Join(s.dir, c.group+".peers"))
		require.NoError(t, err)
		require.Equal(t, c.peers, string(peers))
		require.NoFileExists(t, variables["PEER_FILE"])
	}
}

// exactSplit is the groups of a gang that would fill two workers to the last thousandth of four resources,
// and the capacity of each worker. Almost surely no split does that, and nothing short of trying them shows it.
func exactSplit() (groups, capacity string) {
	random := rand.New(rand.NewPCG(1, 1))
	var totals [4]int64
	var listed []string
	for i := range 100 {
		var needs [4]int64
		for r := range needs {
			needs[r] = 1e9 + random.Int64N(1e9)
			if i == 99 {
				needs[r] += (totals[r] + needs[r]) % 2
			}
			totals[r] += needs[r]
		}
		listed = append(listed, fmt.Sprintf("{name: g%d, resources: {a: %dm, b: %dm, c: %dm, d: %dm}}", i, needs[0], needs[1], needs[2], needs[3]))
	}
	return "groups: [" + strings.Join(listed, ",") + "]", fmt.Sprintf("a=%dm,b=%dm,c=%dm,d=%dm", totals[0]/2, totals[1]/2, totals[2]/2, totals[3]/2)
}

func TestJ11HardSearchEndsUnknownAndHoldsUpNoFailover(t *testing.T) {
	t.Parallel()
	f := fleet{harness.StartCluster(t, harness.Options{Coordinators: 1, SeparateEtcd: true, Flags: []string{"--ttl", "30s", "--max-search", "1h"}}), t}
	groups, capacity := exactSplit()
	left, right := f.join("left", "--capacity", capacity), f.join("right", "--capacity", capacity)
	doomed := f.join("doomed", "--pool", "serving")
	f.join("survivor", "--pool", "serving")
	f.apply("s", "partitions: 4, replicas: 2, pool: serving")
	f.submit("bystander", "groups: [{name: g, count: 2}]")
	f.awaitRunning("bystander", 2)
	f.awaitCounts(model.Counts{Ready: 8})

	f.submit("hasty", "gang: true, priority: 9, search: {time: 200ms}, "+groups)
	status := f.awaitJob("hasty", "has a verdict", func(s model.JobStatus) bool { return s.Cause != "" })
	require.Equal(t, model.Unknown, status.Cause)
	require.Equal(t, 100, status.Waiting)
	require.Positive(t, status.Search.Steps)
	f.do("delete job ana/hasty")

	f.submit("patient", "gang: true, priority: 9, search: {time: 1h}, "+groups)
	searching := func(s model.JobStatus) bool { return strings.Contains(s.Reason, "search") && s.Cause == "" }
	f.awaitJob("patient", "is being searched for", searching)
	f.lose(doomed)
	f.awaitPrimaries(4, "doomed")
	require.True(t, searching(f.jobStatus("patient")), "the failover does not wait for the search")
	require.Len(t, append(left.Events(), right.Events()...), 2, "nothing is evicted, and no part of the gang starts")
}

func TestSearchStopsAtTheCoordinatorsCapAndAtAPlansLimit(t *testing.T) {
	t.Parallel()
	f := fleet{harness.StartCluster(t, harness.Options{Coordinators: 1, Flags: []string{"--max-search", "200ms"}}), t}
	groups, capacity := exactSplit()
	f.join("left", "--capacity", capacity)
	f.join("right", "--capacity", capacity)
	watch := harness.Start(t, "watch", "coordctl", "get", "jobs", "--watch", "--endpoints", f.Endpoints[0])

	f.submit("patient", "gang: true, search: {time: 1h}, "+groups)
	status := f.awaitJob("patient", "has a verdict", func(s model.JobStatus) bool { return s.Cause != "" })
	require.Equal(t, model.Unknown, status.Cause)
	require.Eventually(t, func() bool { return strings.Contains(watch.Output(), "unknown: the search reached its limit") }, harness.Patience, 10*time.Millisecond)
	require.Contains(t, f.do("plan --time-limit 100ms"), "unknown: the search reached its limit")
}
