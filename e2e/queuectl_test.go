package e2e_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

const teamQueues = `
- {kind: Queue, name: root.data.etl, min: {cpu: 1}, maxRunningJobs: 1}
- {kind: Queue, name: root.data.ml, weight: 2, users: [bo], pools: {gpu: {max: {gpu: 8}}}, preemption: {belowShare: never}}
- {kind: Queue, name: root.web, max: {cpu: 2}, maxPriority: 5}
- {kind: User, name: "*", maxRunningJobs: 3, max: {memory: 64Gi}}
- {kind: User, name: bo, max: {cpu: 8}}`

const teamJobs = `
- {kind: Job, name: load, user: ana, queue: root.data.etl, longRunning: true, groups: [{name: g, count: 2, resources: {cpu: 1, memory: 1536Mi}}]}
- {kind: Job, name: next, user: ana, queue: root.data.etl, longRunning: true, groups: [{name: g, count: 3, resources: {cpu: 1}}]}`

func TestQueueCommandsSayWhatTheyDid(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	c.StartWorker("w", "--capacity", "cpu=10", "--capacity", "memory=10Gi", "--", "sleep", "1000")
	jobIn := func(queue string) string {
		return "kind: Job\nname: new\nuser: ana\ngroups: [{name: g}]\npriority: 9\nqueue: " + queue
	}
	runSteps(t, c, []ctlStep{
		{teamJobs + teamQueues, "apply -f -", 0, `^job ana/load created\njob ana/next created\n(queue root.* created\n){3}user \* created\nuser bo created\n` +
			`note: standard input:4: the mins of the children of root.data come to cpu=1, .*\n`},
		{"", "wait worker w", 0, "settled"},
		{"", "get queues", 0, `^QUEUE +WEIGHT +MIN +MAX +FAIR SHARE +USED +JOBS RUNNING +JOBS WAITING +STATE
root .* cpu=2,memory=3Gi +1 +1 +open
├─ root.data .*
│  ├─ root.data.etl +1 +cpu=1 +- .* cpu=2,memory=3Gi +1/1 +1 +open
│  └─ root.data.ml +2 .*
├─ root.default .*
└─ root.web +1 +- +cpu=2 +- +- +0 +0 +open

QUEUE +POOL .*
root.data.ml +gpu +- +gpu=8 +- +-
$`},
		{"", "get users", 0, `\n\* +-/3 .*\nana +1/3 +1 +cpu=2,memory=3Gi +memory=64Gi\nbo +0/3 +0 +- +cpu=8,memory=64Gi\n$`},
		{"", "explain job next", 0, "Reason: .*maxRunningJobs.*\nQueue: +root.data.etl\nIn line: +1 of 1 .*\nStill asks for: +cpu=3\nHeadroom: +cpu=8,memory=7Gi\n\nWORKERS.*\n1 .*could take it\n.*\n\nGROUP.*\ng .*\n\nLATELY"},
		{"", "get user cy", 0, `\ncy +0/3 +0 +- +memory=64Gi\n$`},
		{"", "get pools gpu", 1, `^coordctl: pool "gpu": not found\n$`},
		{"{kind: User, name: cy, max: {cpus: 1}}", "plan -f -", 0, `note: standard input:1: user cy has a min or max of "cpus", which no worker in pool default has\n$`},
		{"", "open root.web", 0, "^queue root.web already open\n$"},
		{"", "explain queue root.web", 0, "\nBelow 50% of its share: +preempts after 1m\n"},
		{"", "close root.nowhere", 1, `^coordctl: close queue "root.nowhere": there is no queue`},
		{"", "explain queue root.data.ml", 0, "(?s)Users: +bo\n.*share: +never preempts\n.*\ngpu .*gpu=8.*\n   └─ root.data.ml "},
		{"", "explain queue root.data.lm", 1, `did you mean "root.data.ml"`},
		{"", "get queue root.wbe", 1, `did you mean "root.web"`},

		{jobIn("root.wbe"), "apply -f -", 2, `^coordctl: standard input:6: queue: there is no queue "root.wbe"; did you mean "root.web"\?\n$`},
		{jobIn("root.wbe"), "plan -f -", 2, `standard input:6: queue: there is no queue "root.wbe"; did you mean "root.web"`},
		{jobIn("root.web"), "apply -f -", 2, "standard input:5: priority: 9 is above the maxPriority"},
		{jobIn("root.web"), "plan -f -", 0, "ana/new +0 +0 +0 +1 .*limit: .*maxPriority"},
		{"", "move job next root.data.ml", 1, "ana is not among the users of queue root.data.ml"},
		{"", "move job next root.web", 0, "^job ana/next moved to root.web\n$"},
		{"", "move next root.web", 0, "^job ana/next already in root.web\n$"},
		{"", "wait job next", 0, "2 running, 1 waiting; limit: "},
		{"", "get jobs --queue root.data", 0, "^USER +NAME +QUEUE .*\nana +load +root.data.etl +running .*\n$"},

		{"", "delete queue root.web", 1, `1 job that has not ended \(ana/next\).*'coordctl close queue root.web'`},
		{"", "close queue root.web", 0, "^queue root.web closed\n$"},
		{teamQueues, "apply -f -", 0, "queue root.web unchanged; it takes no new jobs until 'coordctl open queue root.web'\n"},
		{"", "get queue root.web", 0, "^QUEUE .*\nroot.web .* closed\n$"},
		{"", "close root.data", 0, "^queue root.data closed\n$"},
		{jobIn("root.data.etl"), "apply -f -", 2, "standard input:6: queue: queue root.data.etl is closed"},
		{"", "open queue root.data", 0, "^queue root.data opened\n$"},
		{"", "cancel next", 0, "cancelled"},
		{"", "wait job next", 1, "cancelled"},
		{"", "delete queue root.web", 0, "^queue root.web deleted\n$"},
		{"", "rerun next", 1, `there is no queue "root.web"`},
		{"", "delete user *", 0, `^user \* deleted\n$`},

		{"", "close queue web", 2, `such as "root.web"`},
		{"", "get workers --queue root", 2, "--queue is only for"},
		{"", "wait queue root", 2, "cannot be waited for"},
	})

	var queues []admin.Queue
	require.NoError(t, json.Unmarshal([]byte(c.Run("", "get", "queues", "root.data", "-o", "json")), &queues))
	require.Len(t, queues, 3)
	require.Equal(t, model.DefaultPreemption(), queues[1].Preemption)
	require.Equal(t, "3Gi", queues[0].Status.Used["memory"].String())
}

func TestExplainQueueSaysWhenItWillPreempt(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, oneCoordinator)
	c.StartWorker("w", "--capacity", "cpu=2", "--", "sleep", "1000")
	watch := harness.Start(t, "watch", "coordctl", "get", "queues", "--watch", "--endpoints", c.Endpoints[0])
	const tasks = "user: ana, longRunning: true, groups: [{name: g, count: 2, resources: {cpu: 1}}]"
	const starved = "- {kind: Queue, name: root.a, min: {cpu: 1}, preemption: {belowMin: 24h, belowShare: never}}\n- {kind: Job, name: late, queue: root.a, " + tasks + "}"
	runSteps(t, c, []ctlStep{
		{"{kind: Job, name: hog, " + tasks + "}", "apply -f -", 0, "created"},
		{"", "wait worker w", 0, "settled"},
		{starved, "plan --full -f -", 0, "(?s)\nana/hog +root.default +1 +1 +0 +1 .*\n├─ root.a +cpu=1 +cpu=1 +1 +0\n.*Preempted: +1 task\n"},
		{starved, "apply -f -", 0, "created"},
	})
	var e admin.QueueExplanation
	harness.Eventually(t, "the queue is short", func() bool {
		require.NoError(t, json.Unmarshal([]byte(c.Run("", "explain", "queue", "root.a", "-o", "json")), &e))
		return len(e.Grievances) > 0 && strings.Contains(watch.Output(), "added    root.a ")
	})
	require.Equal(t, "24h0m0s", e.Grievances[0].Preempts.Sub(e.Grievances[0].Since).String())
	require.Regexp(t, `\nits min +default +\d\S+ +due in 2\dh\S*, at \d\S+\n`, c.Run("", "explain", "queue", "root.a"))
	require.Regexp(t, `\nPreemption: +due in 2\dh`, c.Run("", "explain", "job", "late"))
	watch.Stop()

	c.Run("", "delete", "job", "late")
	// A task that is larger than its queue's share may stop nothing.
	c.Run("{kind: Queue, name: root.a, min: {cpu: 1}, preemption: {belowMin: 0s}}\n---\n"+
		"{kind: Job, name: large, queue: root.a, groups: [{name: g, resources: {cpu: 2}}]}", "apply", "-f", "-")
	harness.Eventually(t, "both say that nothing can be stopped", func() bool {
		const futile = ", but no task that may be stopped makes room\n"
		return strings.Contains(c.Run("", "explain", "job", "large"), futile) && strings.Contains(c.Run("", "explain", "queue", "root.a"), futile)
	})
}

func TestBoundsThatWillNotHoldGetNotes(t *testing.T) {
	t.Parallel()
	result := harness.Coordctl(t, `- {kind: Worker, name: w, capacity: {cpu: 12}, devices: {gpu: [a]}}
- {kind: Queue, name: root, weight: 2}
- {kind: Queue, name: root.p.a, min: {cpu: 1.5}}
- {kind: Queue, name: root.p.b, min: {cpu: 2}}
- {kind: Queue, name: root.q, max: {cpu: 2}, pools: {gpuu: {max: {gpu: 1}}}}
- {kind: Queue, name: root.q.a, min: {cpu: 5}}
- {kind: Queue, name: root.r, min: {cpus: 4}}
- {kind: Queue, name: root.good, min: {cpu: 2}, max: {gpu: 1}}
- {kind: Queue, name: root.good.a, min: {cpu: 2}}`, "plan", "--offline", "-f", "-", "-o", "json")
	require.Zero(t, result.Status)
	require.True(t, json.Valid([]byte(result.Stdout)))
	require.Equal(t, `note: standard input:2: a min or a weight does nothing on root, which has the whole cluster
note: standard input:3: the mins of the children of root.p come to cpu=3.5, and hold only within its share; give it a min that covers them
note: standard input:5: queue root.q has a min or max in pool gpuu, which has no worker
note: standard input:5: the mins of the children of root.q come to cpu=5, above its max of 2
note: standard input:7: queue root.r has a min or max of "cpus", which no worker in pool default has
`, result.Stderr)
}

func TestPlanOfflineDrawsQueuesOnlyIfThereAreSome(t *testing.T) {
	t.Parallel()
	const worker = "- {kind: Worker, name: w, capacity: {memory: 10Gi}}\n"
	plan := func(text string) harness.Result {
		return harness.Coordctl(t, worker+text, "plan", "--offline", "-f", "-")
	}
	job := func(name string) string {
		return "- {kind: Job, name: " + name + ", queue: root." + name + ", groups: [{name: g, count: 10, resources: {memory: 1Gi}}]}\n"
	}
	require.NotContains(t, plan(job("default")).Stdout, "FAIR SHARE")
	const queues = "- {kind: Queue, name: root.data, weight: 2}\n"
	require.Regexp(t, `├─ root.data +memory=6.7Gi .*\n└─ root.default +memory=3.3Gi `, plan(job("default")+job("data")+queues).Stdout)
	require.Equal(t, harness.Result{
		Status: 2, Stderr: "coordctl: standard input:2: queue: there is no queue \"root.dta\"; did you mean \"root.data\"?\n",
	}, plan(job("dta")+queues))
}
