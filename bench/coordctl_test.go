package bench_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/bench/mixed"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

// BenchmarkMixedCoordctl times each command as a process, beside etcdctl, and then the dashboard's pages on the same cluster.
func BenchmarkMixedCoordctl(b *testing.B) {
	printed, err := exec.Command("go", "build", "-o", harness.Program("etcdctl"), "go.etcd.io/etcd/etcdctl/v3").CombinedOutput()
	require.NoError(b, err, "%s", printed)
	atEachSize(b, func(b *testing.B, c *mixed.Cluster) {
		t := terminal{startMixedStage(b, c), namesIn(b, c)}
		t.readOne(b)
		t.changeOne(b)
		t.readAll(b)
		t.browse(b)
	})
}

// A terminal runs commands on a stage. Their words in capitals stand for the cluster's objects, and for files.
type terminal struct {
	*mixedStage
	names *strings.Replacer
}

// namesIn takes the first object of each kind, and draws new ones for the files.
func namesIn(tb testing.TB, c *mixed.Cluster) *strings.Replacer {
	file := func(objects ...manifest.Object) string {
		f, err := os.Create(filepath.Join(tb.TempDir(), "objects.yaml"))
		require.NoError(tb, err)
		require.NoError(tb, cmp.Or(manifest.Write(f, objects...), f.Close()))
		return f.Name()
	}
	set, job, request := c.NewSet(), c.NewJob(), c.NewReservation()
	specs := slices.Concat(objectsOf(c.Queues), objectsOf(c.Users), objectsOf(c.Sets), objectsOf(c.Jobs), objectsOf(c.Backlog), objectsOf(c.Reservations))
	return strings.NewReplacer(
		"SET.yaml", file(manifest.ObjectOf(set)), "NEW-SET", set.Name,
		"JOB.yaml", file(manifest.ObjectOf(job)), "NEW-JOB", job.ID().String(),
		"RESERVATION.yaml", file(manifest.ObjectOf(request)), "NEW-RESERVATION", request.ID().String(),
		"QUEUE.yaml", file(manifest.ObjectOf(model.Queue{Name: "root.new"})), "USER.yaml", file(manifest.ObjectOf(model.User{Name: "new"})),
		"SPECS.yaml", file(specs...), "WORKERS.yaml", file(objectsOf(c.Workers)...),
		"WORKER", c.Workers[0].Name, "HUGE-SET", c.Sets[0].Name, "SET", c.Sets[3].Name,
		"WAITING-JOB", c.Backlog[len(c.Backlog)-1].ID().String(), "JOB", c.Jobs[0].ID().String(),
		"QUEUE", c.Jobs[0].Queue, "USER", c.Jobs[0].User, "RESERVATION", c.Reservations[0].ID().String(),
	)
}

func objectsOf[S manifest.Spec](specs []S) (objects []manifest.Object) {
	for _, spec := range specs {
		objects = append(objects, manifest.ObjectOf(spec))
	}
	return objects
}

func (t terminal) start(tb testing.TB, program, words string) *harness.Process {
	return harness.Start(tb, program, program, slices.Concat([]string{"--endpoints", t.Endpoints[0]}, strings.Fields(t.names.Replace(words)))...)
}

func (t terminal) time(tb testing.TB, program, words string) time.Duration {
	return timed(func() { require.Zero(tb, t.start(tb, program, words).Wait(), "%s %s", program, words) })
}

func (t terminal) getOneKey(tb testing.TB) time.Duration {
	return t.time(tb, "etcdctl", "get "+keys.Of(records.ClusterStatus))
}

// rowName makes a command into the name of a figure, which has no spaces.
var rowName = strings.NewReplacer(" ", "_").Replace

func reportBeside(b *testing.B, words string, took, floor time.Duration) {
	report(b, rowName(words), took)
	reportFigure(b, rowName(words)+"/etcdctl", float64(took)/float64(floor))
}

// readOne runs each command nine times, or for a second, in turn with its floor.
func (t terminal) readOne(b *testing.B) {
	report(b, "etcdctl_get", medianOf(9, func(int) time.Duration { return t.getOneKey(b) }))
	for _, words := range []string{
		"get worker WORKER", "get partitionset HUGE-SET", "get job JOB", "get queue QUEUE", "get user USER", "get pool default",
		"get reservation RESERVATION", "get assignments SET", "get assignments JOB",
		"explain worker WORKER", "explain partitionset SET", "explain partitionset HUGE-SET", "explain partition HUGE-SET 0",
		"explain job JOB", "explain job WAITING-JOB", "explain task JOB main 0", "explain queue QUEUE", "explain user USER", "explain pool default",
		"explain reservation RESERVATION", "events job JOB", "wait partitionset SET", "wait reservation RESERVATION",
		"explain worker WORKER --full", "explain partitionset HUGE-SET --full", "explain job WAITING-JOB --full",
	} {
		var times, floors []time.Duration
		for began := time.Now(); len(times) < 9 && time.Since(began) < time.Second; {
			times, floors = append(times, t.time(b, "coordctl", words)), append(floors, t.getOneKey(b))
		}
		reportBeside(b, words, median(times), median(floors))
	}
}

// changeOne goes three times through each list, which leaves the cluster as it was. The leader settles after each command.
func (t terminal) changeOne(b *testing.B) {
	for _, commands := range [][]string{
		{"cordon WORKER", "uncordon WORKER", "drain WORKER --detach", "undrain WORKER"},
		{"apply -f SET.yaml", "delete partitionset NEW-SET"},
		{"add partition SET new", "pin SET new WORKER", "unpin SET new", "remove partition SET new"},
		{"apply -f JOB.yaml", "scale NEW-JOB main 2", "move NEW-JOB root.default", "cancel NEW-JOB", "rerun NEW-JOB", "delete job NEW-JOB"},
		{"apply -f QUEUE.yaml", "close queue root.new", "open queue root.new", "delete queue root.new"},
		{"apply -f USER.yaml", "delete user new"},
		{"apply -f RESERVATION.yaml --detach", "delete reservation NEW-RESERVATION"},
		{"pause", "resume"},
	} {
		times, floors := map[string][]time.Duration{}, map[string][]time.Duration{}
		for _, words := range slices.Repeat(commands, 3) {
			floors[words] = append(floors[words], t.getOneKey(b))
			times[words] = append(times[words], t.time(b, "coordctl", words))
			require.NoError(b, t.Admin.Wait(b.Context()))
		}
		for _, words := range commands {
			reportBeside(b, words, median(times[words]), median(floors[words]))
		}
	}
}

// readAll runs each command once. Its floor is one etcdctl for each folder that it needs.
func (t terminal) readAll(b *testing.B) {
	of := func(kinds ...records.Kind) (folders []string) {
		for _, kind := range kinds {
			folders = append(folders, keys.Of(kind))
		}
		return folders
	}
	everything, floors := []string{keys.Prefix()}, map[string]time.Duration{}
	for _, row := range []struct {
		words   string
		folders []string
	}{
		{"status", []string{keys.Statuses()}},
		{"wait", of(records.ClusterStatus)},
		{"events", of(records.EventPage)},
		{"get workers", of(records.Registration, records.GrantPage)},
		{"get partitionsets", of(records.SetSpec, records.SetStatus)},
		{"get jobs", of(records.JobSpec, records.JobStatus)},
		{"get jobs -o yaml", of(records.JobSpec)},
		{"get reservations", of(records.ReservationSpec, records.ReservationStatus)},
		{"timeline", of(records.QueueSpec, records.ReservationStatus)},
		{"get users", of(records.JobSpec, records.JobStatus, records.GrantPage)},
		{"get queues", of(records.JobSpec, records.JobStatus, records.Registration, records.GrantPage)},
		{"get assignments", of(records.GrantPage, records.ReportPage)},
		{"get assignments -o json", of(records.GrantPage, records.ReportPage)},
		{"check", everything},
		{"plan --without WORKER", everything},
		{"plan -o json", everything},
		{"plan --offline -f WORKERS.yaml -f SPECS.yaml", everything},
		{"apply -f SPECS.yaml --detach", []string{keys.Specs()}},
		{"backup -", everything},
	} {
		var floor time.Duration
		for _, folder := range row.folders {
			if floors[folder] == 0 {
				floors[folder] = t.time(b, "etcdctl", "--command-timeout 1m get --prefix "+folder)
			}
			floor += floors[folder]
		}
		peak := 0
		reportBeside(b, row.words, timed(func() {
			p := t.start(b, "coordctl", row.words)
			for ; !p.Exited(); time.Sleep(time.Millisecond) {
				resident, _ := p.Memory() // it may just have exited
				peak = max(peak, resident)
			}
			require.Zero(b, p.Wait())
		}), floor)
		reportMemory(b, rowName(row.words), peak)
	}
}
