package admin_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

var (
	oddNames = []string{"yes", "No", "null", "1", "007", "1e3", "0x1f", "1_000", "true", "2027-01-01", "12:30", "a:", "a@b"}
	oddTexts = append([]string{"~", "<<", "- a", " a ", "# a", "*a", "&a", "a: b", "[a", "{a", `"`, "'", `\`, "---", "é😀", "\u2028", "\ufeff", "%", "|"}, oddNames...)
	oddLines = append([]string{"", "a\nb", "\n a\n\n", "\ta\r\n", "\u0085", "\x7f\x1b", "\n---\n", strings.Repeat("long  line ", 40)}, oddTexts...)
)

// A dice writes manifests at random.
type dice struct{ *rand.Rand }

func (d dice) of(choices ...string) string { return choices[d.IntN(len(choices))] }
func (d dice) quoted(from []string) string { return fmt.Sprintf("%+q", d.of(from...)) }

// some gives about half of some fields.
func (d dice) some(fields ...string) (text string) {
	for _, field := range fields {
		if d.IntN(2) == 0 {
			text += ", " + field
		}
	}
	return text
}

func (d dice) manifest() string {
	amounts := func() string { return "{cpu: " + d.of("1", "0.5", "1500m", "1e3") + d.some("memory: 1536Mi") + "}" }
	params := func() string { return "params: {" + d.quoted(oddTexts) + ": " + d.quoted(oddLines) + "}" }
	selector := "selector: {" + d.quoted(oddTexts) + ": " + d.of(d.quoted(oddTexts), "[a, 1]") + "}"
	partitions := d.of("0", "3", "[a, {name: "+d.quoted(oddTexts)+d.some("replicas: 2", "load: "+d.of("0", "2.5", "1e9"), params(), "pin: w")+"}]")
	return strings.Join([]string{
		"{kind: PartitionSet, name: " + d.quoted(oddNames) + ", partitions: " + partitions + d.some("replicas: 3", selector, "pool: gpu", "spread: zone",
			"resources: "+amounts(), params(), "grace: 90s", "maxMoving: 2", "moveTimeout: 1h", "warmUp: true", "requireState: true", "loadTolerance: 0.001", "loadCoolDown: 1.5s") + "}",
		"{kind: Pool, name: " + d.quoted(oddNames) + d.some("lend: yes") + "}",
		"{kind: User, name: " + d.of(`"*"`, d.quoted(oddNames)) + d.some("maxRunningJobs: 0", "max: "+amounts(), "pools: {gpu: {max: {gpu: 2}}}") + "}",
		"{kind: Queue, name: root.a" + d.some("weight: 0.5", "users: [ana, 1]", "maxPriority: -1", "preemption: {belowMin: never, threshold: 0, priority: 0s}") + "}",
		"{kind: Queue, name: root.a.implied.c" + d.some("min: {cpu: 0}", "max: "+amounts(), "pools: {gpu: {}}", "order: fifo", "maxRunningJobs: 0", "closed: true") + "}",
		"{kind: Queue, name: root.plan, reservable: {capacity: " + amounts() + d.some("step: 1m", "userMax: 0.5", "window: 48h") + "}}",
		"{kind: Reservation, name: " + d.quoted(oddNames) + ", queue: root.plan, arrival: 2100-01-01T01:00:00+01:00, deadline: 2100-01-01T06:00:00.5Z" +
			d.some("user: bo", "order: noGap", "prefer: early", "every: 24h, timeZone: Europe/Berlin, until: 2101-01-01T00:00:00Z", "onExpiry: stop") +
			", stages: [{duration: 1h, resources: {cpu: 100m}" + d.some("count: 4, gang: 2", selector, "pools: gpu") + "}]}",
		"{kind: Job, name: " + d.quoted(oddNames) + d.some("user: bo", "queue: root.plan", "priority: -3", "policy: spread", "retries: 0", "backoff: 1ms",
			"localityWait: {rack: 0s}", "search: {steps: 9007199254740992}", "apart: [{groups: [g, other/g], scope: zone}]") +
			", groups: [{name: g" + d.some("count: 2", "resources: "+amounts(), selector, params(), "maxPer: {worker: 2}", "prefer: w", "locality: [{rack: 1, strict: true}]") +
			"}, {name: h" + d.some("count: 0", "after: g", "timeLimit: 1h") + "}]}",
	}, "\n---\n")
}

func exported[T admin.Listed](t *testing.T, c *admin.Client, list admin.List[T]) manifest.File {
	t.Helper()
	items, err := list.Get(t.Context())
	require.NoError(t, err)
	var text bytes.Buffer
	require.NoError(t, admin.Export(t.Context(), &text, c, items))
	return manifest.File{Name: fmt.Sprintf("%T", items), Data: text.Bytes()}
}

func TestWhatIsExportedAppliesUnchanged(t *testing.T) {
	cluster, ctx := coordtest.StartEtcd(t), t.Context()
	for seed := range uint64(40) {
		d, c := dice{rand.New(rand.NewPCG(seed, 0))}, admin.New(cluster.Client, fmt.Sprint("/", seed, "/"))
		given, err := manifest.ParseAs("ana", manifest.File{Name: "given", Data: []byte(d.manifest())})
		require.NoError(t, err, "seed %d", seed)
		_, err = c.ApplyManifest(ctx, given, admin.ApplyOptions{Detach: true})
		require.NoError(t, err, "seed %d", seed)
		_, err = c.AddPartition(ctx, given.PartitionSets[0].Name, model.Partition{Name: d.of(oddTexts...), Params: model.NewParams(map[string]string{"a": d.of(oddLines...)})})
		require.NoError(t, err)
		_, err = c.Scale(ctx, given.Jobs[0].ID(), "h", 7)
		require.NoError(t, err)

		files := []manifest.File{
			exported(t, c, c.PartitionSets("")), exported(t, c, c.Pools("")), exported(t, c, c.Users("")),
			exported(t, c, c.Queues("")), exported(t, c, c.Reservations()), exported(t, c, c.Jobs()),
		}
		require.Contains(t, string(files[0].Data), "# added singly, and stays: ")
		require.Contains(t, string(files[3].Data), "# queue root.a.implied is only implied")
		again, err := manifest.ParseAs("another", files...)
		require.NoError(t, err, "seed %d: %s", seed, files)
		stored, err := c.ApplyManifest(ctx, again, admin.ApplyOptions{Detach: true})
		require.NoError(t, err, "seed %d", seed)
		require.Len(t, stored, len(given.Documents))
		for _, s := range stored {
			require.Equal(t, admin.Unchanged, s.Outcome, "seed %d: %s of %s", seed, s.Kind, files)
		}
	}
}

func holding(ctx context.Context, a *worker.Assignment) error {
	a.Ready()
	<-ctx.Done()
	return nil
}

func TestExportedWorkersAndAssignmentsAreThoseThatPlansTake(t *testing.T) {
	cluster, ctx := coordtest.Start(t), t.Context()
	c := cluster.Admin
	cluster.StartWorkerWith(worker.Config{Name: "w", Labels: map[string]string{"on": "1"}, Devices: model.Devices{"gpu": {"0"}}, Slots: new(2)}, holding)
	cluster.Apply("[{kind: PartitionSet, name: s, partitions: 2}, {kind: Job, name: j, longRunning: true, groups: [{name: g, resources: {gpu: 1}}]}]")
	_, err := c.Pin(ctx, model.PartitionID{Set: "s", Partition: "1"}, "w")
	require.NoError(t, err)
	require.Len(t, cluster.Wait(), 3)

	require.Equal(t, "# pinned, and stays so: \"1\" to w\nkind: PartitionSet\nname: s\npartitions: 2\nreplicas: 1\n", string(exported(t, c, c.PartitionSets("s")).Data))
	m, err := manifest.Parse(exported(t, c, c.Workers("")), exported(t, c, c.Assignments("")), exported(t, c, c.Queues("")))
	require.NoError(t, err)
	require.Empty(t, m.Blank)
	workers, err := c.Workers("").Get(ctx)
	require.NoError(t, err)
	require.Equal(t, []model.Worker{workers[0].Worker}, m.Workers)
	require.Len(t, m.Assignments, 3)
}
