package e2e_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	simulation "github.com/coordinator/coordinator/scheduling/replay"
)

const (
	exampleLog     = "../examples/queues/jobs.swf"
	exampleCluster = "../examples/queues/cluster.yaml"
	exampleQueues  = "../examples/queues/queues.yaml"

	// On 64 cpu, the second job waits for the first.
	smallLog = `; three jobs
1   0 -1 3600 64 -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1
2 600 -1 3600 32 -1 -1 -1 -1 -1 1 2 1 -1 -1 -1 -1 -1
3 700 -1   -1  1 -1 -1 -1 -1 -1 1 2 1 -1 -1 -1 -1 -1
`
)

func simulate(t *testing.T, stdin string, args ...string) (report simulation.Report) {
	t.Helper()
	result := harness.Coordctl(t, stdin, append([]string{"-o", "json", "simulate"}, args...)...)
	require.Zero(t, result.Status, result.Stderr)
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &report))
	return report
}

func TestSimulatePrintsItsFigures(t *testing.T) {
	t.Parallel()
	page := filepath.Join(t.TempDir(), "page.html")
	result := harness.Coordctl(t, "", "simulate", "-f", exampleCluster, file(t, "small.swf", smallLog), "--speed", "2", "--rename", "u2=ana", "--html", page)
	require.Zero(t, result.Status, result.Stderr)
	require.Equal(t, `Cluster:      16 workers with 64 cpu for jobs
Jobs:         2 in 2h00m
Left out:     1: no run time (first on line 4)
Utilisation:  75.0% (96.0 cpu-hours)
Wait:         mean 27m30s, median 0s, p95 55m00s, max 55m00s
Slowdown:     mean 1.5, median 1.0, p95 1.9, max 1.9
Preemptions:  0, which lost 0 cpu-hours

QUEUE         JOBS  CPU-HOURS  SHARE   MEAN WAIT  MEDIAN  P95     MAX     SLOWDOWN  PREEMPTED  LOST
root          2     96.0       100.0%  27m30s     0s      55m00s  55m00s  1.5       0          0
root.default  2     96.0       100.0%  27m30s     0s      55m00s  55m00s  1.5       0          0

USER  JOBS  CPU-HOURS  SHARE  MEAN WAIT  MEDIAN  P95     MAX     SLOWDOWN  PREEMPTED  LOST
u1    1     64.0       66.7%  0s         0s      0s      0s      1.0       0          0
ana   1     32.0       33.3%  55m00s     55m00s  55m00s  55m00s  1.9       0          0
`, result.Stdout)
	html, err := os.ReadFile(page)
	require.NoError(t, err)
	require.Contains(t, string(html), "<b>75.0%</b>")
	require.Equal(t, 4, strings.Count(string(html), "<svg"))

	require.Equal(t, "root.g1", simulate(t, smallLog, "-", "-f", exampleCluster, "--queue-by", "group").Queues[2].Name)
	require.Contains(t, harness.Coordctl(t, "{kind: Queue, name: root.a}", "simulate", exampleLog, "-f", exampleCluster, "-").Stdout, "every job went to root.default")
}

func TestTheExampleQueuesKeepShortJobsFromWaiting(t *testing.T) {
	t.Parallel()
	without, with := simulate(t, "", exampleLog, "-f", exampleCluster), simulate(t, "", exampleLog, "-f", exampleCluster, exampleQueues)
	require.Empty(t, with.Skipped)
	require.InDelta(t, float64(without.Work), float64(with.Work), 1e-6)
	require.Equal(t, []string{"u4", "u4"}, []string{without.Users[4].Name, with.Users[4].Name})
	require.Less(t, 100*with.Users[4].Wait.Mean, without.Users[4].Wait.Mean)
}

func TestSimulateWithReservations(t *testing.T) {
	t.Parallel()
	page := filepath.Join(t.TempDir(), "page.html")
	result := harness.Coordctl(t, smallLog, "simulate", "-", "-f", exampleCluster, "--reserve", "1", "--slack", "1.2", "--html", page)
	require.Zero(t, result.Status, result.Stderr)
	require.Contains(t, result.Stdout, `
Reservations:  2 asked, 1 accepted, 1 refused (1 infeasible)
Deadlines:     1 met and 0 missed of those accepted; 0 met of those refused, which ran as ordinary jobs
Note:          made root.default reservable, with the whole cluster as capacity
`)
	html, err := os.ReadFile(page)
	require.NoError(t, err)
	require.Contains(t, string(html), "<b>1 of 1</b>")
	require.Contains(t, string(html), "2 asked, 1 accepted")

	r := simulate(t, "", exampleLog, "-f", exampleCluster, exampleQueues, "--reserve", "0.5", "--prefer", "early").Reservations
	require.Positive(t, r.Accepted)
	require.Equal(t, r.Accepted, r.Met)
	require.Nil(t, simulate(t, smallLog, "-", "-f", exampleCluster).Reservations)
}

func TestSimulateRefusesWhatItCannotUse(t *testing.T) {
	t.Parallel()
	log := file(t, "small.swf", smallLog)
	for want, args := range map[string][]string{
		"usage: coordctl simulate LOG -f FILE…":           {},
		"missing.swf: no such file":                       {"missing.swf"},
		`bad.swf:3: field 2 (submit time): "6OO" is not`:  {file(t, "bad.swf", strings.Replace(smallLog, "2 600", "2 6OO", 1))},
		"job.yaml:1: kind: Job cannot be used here":       {log, "-f", file(t, "job.yaml", "{kind: Job, name: j, groups: [{name: g}]}")},
		"cannot be both the log and a manifest":           {"-", "-f", "-"},
		"--speed must be from 0.01 to 1000000, not NaN":   {log, "--speed", "NaN"},
		"--reserve must be a share from 0 to 1":           {log, "--reserve", "25"},
		"--slack must be from 1 to 1000, not 0.5":         {log, "--reserve", "1", "--slack", "0.5"},
		`unknown end "erly"; did you mean "early"?`:       {log, "--reserve", "1", "--prefer", "erly"},
		"have no meaning without --reserve":               {log, "--slack", "2"},
		`unknown field "users"; did you mean "user"?`:     {log, "--queue-by", "users"},
		`--send: "u1" is not a pair`:                      {log, "--send", "u1"},
		`--rename: "u1" is given twice`:                   {log, "--rename", "u1=a,u1=b"},
		`did you mean "root.product"?`:                    {log, "-f", exampleQueues, "--send", "g1=product"},
		"small.swf is an input, and would be overwritten": {log, "--html", log},
		"--html: stat missing: no such file":              {log, "--html", "missing/page.html"},
	} {
		result := harness.Coordctl(t, "", append(append([]string{"simulate"}, args...), "-f", exampleCluster)...)
		require.Contains(t, result.Stderr, want)
		require.Equal(t, harness.Result{Status: 2, Stderr: result.Stderr}, result)
	}

	result := harness.Coordctl(t, "{kind: Worker, name: w}", "simulate", log, "-f", "-")
	require.Equal(t, 2, result.Status)
	require.Contains(t, result.Stderr, "no worker has cpu for jobs")

	result = harness.Coordctl(t, "{kind: Worker, name: w, capacity: {cpu: 1}}", "simulate", log, "-f", "-")
	require.Equal(t, 1, result.Status)
	require.Contains(t, result.Stdout, "2: too large for the cluster (first on line 2: ")
}
