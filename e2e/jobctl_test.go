package e2e_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

func TestJobCommandsSayWhatTheyDid(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	c.StartWorker("w", "--label", "rack=r", "--", "sh", "-c", `[ "$COORD_JOB" = web ] && exec sleep 1000; [ "$COORD_JOB" = etl ]`)
	const jobs = `
- {kind: Job, name: etl, user: ana, groups: [{name: g, count: 2}]}
- {kind: Pool, name: default, lend: true}
- {kind: Job, name: bad, user: ana, retries: 0, groups: [{name: g}]}
- {kind: Job, name: web, user: ana, longRunning: true, groups: [{name: g, maxPer: {worker: 2}, locality: [{rack: r}]}]}
- {kind: Job, name: bad, user: bo, groups: [{name: g, resources: {gpu: 1}}]}`
	runSteps(t, c, []ctlStep{
		{jobs, "apply -f -", 0, "^job ana/etl created\npool default created\njob ana/bad created\njob ana/web created\njob bo/bad created\n$"},
		{"", "wait job etl", 0, "^job ana/etl succeeded; tasks: 2 succeeded\n$"},
		{"", "wait job bad", 1, "ambiguous; say which of ana/bad, bo/bad"},
		{"", "wait job ana/bad", 1, "job ana/bad failed; .*exited with status 1"},
		{"", "wait job ana/bad -o json", 1, `^{"name":"bad","user":"ana",.*"state":"failed"`},
		{jobs, "apply -f -", 0, "^job ana/etl unchanged; it has ended as succeeded, and runs again only with 'coordctl rerun ana/etl'\n"},
		{jobs, "plan --full -f -", 0, "(?s)ana/etl [^\n]*has ended as succeeded.*bo/bad +root.default +0 +1 .*infeasible"},
		{"", "cancel etl", 0, "already succeeded; it stays as it ended"},
		{"", "scale etl g 3", 0, "job ana/etl scaled; it has ended"},
		{"", "rerun job etl", 0, "job ana/etl resubmitted"},
		{"", "wait job etl", 0, "3 succeeded"},
		{"", "rerun web", 1, "it has not ended"},
		{"", "scale job web g 3", 0, "^job ana/web scaled\n$"},
		{"", "wait job web", 0, "job ana/web settled; tasks: 2 running, 1 waiting; infeasible: .*maxPer"},
		{"", "get assignments web", 0, "^JOB .*\nana/web +g +0 +w .* ready\nana/web +g +1 +w .* ready\n$"},
		{"", "get jobs", 0, "^USER .*\nana +bad +root.default +failed .*\nana +web .* running .*\nbo +bad .* waiting .*\nana +etl .* succeeded +0 +3/3 .*\n$"},
		{"", "get pools", 0, "default +1 +- +yes"},
		{"", "explain job web", 0, "(?s)Reason: +infeasible.*\ng +3 +2 +2 running, 1 waiting\n.*IN RACK.*1 in all\n\nLATELY"},
		{"", "status", 0, "(?s)Jobs: +2\n.*Waiting: +job bo/bad: .*gpu"},
		{"", "drain w --deadline never --detach", 0, "^worker w draining"},
		{"", "wait job web", 0, "stays on draining worker w until another has room"},
		{"", "drain w --deadline 0s", 0, "^worker w drained\n"},
		{"", "cancel job web", 0, "^job ana/web cancelled\n$"},
		{"", "wait job web", 1, "job ana/web cancelled; tasks: 3 unfinished"},
		{"", "delete job bo/bad", 0, "^job bo/bad deleted\n$"},
		{"", "delete pool default", 0, "^pool default deleted\n$"},
		{"", "explain job bo/bad", 1, "not found"},
	})
}

func TestPlanOfflineGivesJobsToTheCallerInFileOrder(t *testing.T) {
	t.Parallel()
	result := harness.Coordctl(t, `
- {kind: Worker, name: w, capacity: {cpu: 3}}
- {kind: Queue, name: root.default, order: fifo}
- {kind: Job, name: old, groups: [{name: g, count: 2, resources: {cpu: 1}}]}
- {kind: Job, name: new, user: bo, gang: true, groups: [{name: g, count: 2, resources: {cpu: 1}}]}
- {kind: Assignments, name: now, items: [{worker: gone, job: old, group: g, index: 1}]}`,
		"plan", "--offline", "-f", "-", "-o", "json", "--user", "ana:secret", "--at", "2027-01-10T22:00:00Z", "--time-limit", "1m")
	require.Zero(t, result.Status, result.Stderr)
	var plan scheduling.Plan
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &plan))
	require.Equal(t, 1, plan.Moves)
	require.Equal(t, scheduling.JobPlan{Name: "old", User: "ana", Queue: model.DefaultQueue, Placed: 2, Tasks: model.Change{Move: 1, Start: 1}}, plan.Jobs[0])
	require.Equal(t, model.Infeasible, plan.Jobs[1].Cause)
	require.Equal(t, 2, plan.Jobs[1].Waiting)
}

// A ctlStep is a command line with its standard input, and its exit status and a pattern for all that it prints.
type ctlStep struct {
	input, line string
	status      int
	want        string
}

func runSteps(t *testing.T, c *harness.Cluster, steps []ctlStep) {
	t.Helper()
	for _, step := range steps {
		args := append(strings.Fields(step.line), "--command-timeout", harness.Patience.String(), "--dial-timeout", harness.Patience.String())
		result := c.Try(step.input, args...)
		require.Equal(t, step.status, result.Status, "%s: %s", step.line, result.Stderr)
		require.Regexp(t, step.want, result.Stdout+result.Stderr, step.line)
	}
}
