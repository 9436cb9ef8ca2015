package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

// A fleet is a cluster as its operator sees it.
type fleet struct {
	*harness.Cluster
	t *testing.T
}

func startFleet(t *testing.T) fleet {
	t.Helper()
	t.Parallel()
	return fleet{harness.StartCluster(t, harness.Options{Coordinators: 1, SeparateEtcd: true, Flags: steadyTTL}), t}
}

// do runs a coordctl command whose arguments have no spaces.
func (f fleet) do(line string) string {
	f.t.Helper()
	return f.Run("", strings.Fields(line)...)
}

func (f fleet) apply(set, fields string) {
	f.t.Helper()
	f.Run(fmt.Sprintf("{kind: PartitionSet, name: %s, %s}", set, fields), "apply", "-f", "-")
}

// join starts a worker that outlasts a busy machine, unless its arguments give it another TTL.
func (f fleet) join(name string, args ...string) *harness.Worker {
	f.t.Helper()
	if !slices.Contains(args, "--ttl") {
		args = slices.Concat(steadyTTL, args)
	}
	w := f.StartWorker(name, args...)
	w.AwaitLog("joined")
	return w
}

// catchUp returns once the leader has acted on all that has happened so far, settled or not.
func (f fleet) catchUp() {
	f.t.Helper()
	f.apply("probe", "partitions: 0")
	f.do("wait partitionset probe --timeout " + harness.Patience.String())
	f.do("delete partitionset probe")
}

// changeLeader replaces the leader by a new process, which knows only what is in etcd.
func (f fleet) changeLeader() {
	f.t.Helper()
	f.Coordinators[0].Stop()
	f.Coordinators[0] = f.Coordinators[0].Restart()
	f.catchUp()
}

// assignments are a set's, or with no name all sets', settled or not.
func (f fleet) assignments(set string) []model.Assignment {
	f.t.Helper()
	assignments, err := f.Admin.Assignments(set).Get(f.t.Context())
	require.NoError(f.t, err)
	return assignments
}

// counts are those that the leader has written, over all sets.
func (f fleet) counts() model.Counts {
	f.t.Helper()
	status, err := f.Admin.Status(f.t.Context())
	require.NoError(f.t, err)
	return status.Replicas
}

func (f fleet) awaitCounts(want model.Counts) {
	f.t.Helper()
	harness.Eventually(f.t, fmt.Sprintf("the counts are %+v", want), func() bool { return f.counts() == want })
}

// awaitText repeats a command until it prints some text, and returns all that it printed.
func (f fleet) awaitText(line, text string) (output string) {
	f.t.Helper()
	pace := time.Tick(100 * time.Millisecond) // leaves the processor to tests that have short leases
	harness.Eventually(f.t, fmt.Sprintf("coordctl %s prints %q", line, text), func() bool {
		<-pace
		output = f.do(line)
		return strings.Contains(output, text)
	})
	return output
}

// awaitPrimaries waits until a number of partitions have a ready primary, not counting those on some workers.
func (f fleet) awaitPrimaries(partitions int, but ...string) {
	f.t.Helper()
	harness.Eventually(f.t, "every partition has a ready primary", func() bool {
		return partitions == len(slices.DeleteFunc(f.assignments(""), func(a model.Assignment) bool {
			return a.Role != model.Primary || a.State != model.Ready || slices.Contains(but, a.Worker)
		}))
	})
}

func (f fleet) explain(set string) (e model.Explanation) {
	f.t.Helper()
	require.NoError(f.t, json.Unmarshal([]byte(f.do("explain partitionset -o json "+set)), &e))
	return e
}

// held counts each worker's assignments.
func held(assignments []model.Assignment) map[string]int {
	counts := map[string]int{}
	for _, a := range assignments {
		counts[a.Worker]++
	}
	return counts
}

func on(worker string, assignments []model.Assignment) []model.Assignment {
	return slices.DeleteFunc(slices.Clone(assignments), func(a model.Assignment) bool { return a.Worker != worker })
}

func primaryOf(partition string, assignments []model.Assignment) (worker string) {
	for _, a := range assignments {
		if a.Partition == partition && a.Role == model.Primary {
			return a.Worker
		}
	}
	return ""
}

// A slowStart is a command that follows roles, and is not ready while its worker is held. It notes its param v.
type slowStart struct{ script }

func newSlowStart(t *testing.T) slowStart {
	t.Helper()
	return slowStart{newScript(t, `
		trap 'note stop; exit' TERM
		note start $COORD_PARAM_V
		while [ -e "hold-$COORD_WORKER" ]; do sleep 0.1; done
		note ready; echo ready >&3
		while read -r role token <&3; do echo ack >&3; done`)}
}

func (s slowStart) args(flags ...string) []string {
	return slices.Concat(flags, []string{"--wait-ready", "--follow-roles"}, s.command())
}

func (s slowStart) hold(workers ...string) {
	for _, worker := range workers {
		s.touch("hold-" + worker)
	}
}

func (s slowStart) release(workers ...string) {
	for _, worker := range workers {
		require.NoError(s.t, os.Remove(filepath.Join(s.dir, "hold-"+worker)))
	}
}

// readiness has a start for each time that a replica became ready, and a stop for each time that one stopped.
func (s slowStart) readiness() (history harness.History) {
	kinds := map[string]string{"ready": harness.Started, "stop": harness.Stopped}
	for _, note := range s.notes() {
		if words := strings.Fields(note); kinds[words[2]] != "" {
			history = append(history, harness.Event{Event: kinds[words[2]], Assignment: model.Assignment{Worker: words[0], Partition: words[1]}})
		}
	}
	return history
}
