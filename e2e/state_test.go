package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
)

// disks are the state folders of workers whose command notes whether it found its state.
type disks struct {
	fleet
	script
}

func startDisks(t *testing.T) disks {
	t.Helper()
	return disks{startFleet(t), newScript(t, `
		if [ -e "$COORD_STATE_DIR/data" ]; then note found; else note empty; fi
		touch "$COORD_STATE_DIR/data"; echo ready >&3; idle`)}
}

func (d disks) mount(worker, disk string, flags ...string) *harness.Worker {
	return d.join(worker, append(append(flags, "--wait-ready", "--state-dir", d.dir+"/"+disk), d.command()...)...)
}

func TestPartitionsGoBackToTheDisksThatHaveThem(t *testing.T) {
	d := startDisks(t)
	d.mount("a", "1")
	d.mount("b", "2")
	d.Settle(2)
	d.apply("s", "partitions: 6")
	before := d.Settle(2)

	// The whole fleet is replaced, and the disks come back under other names and in the other order.
	d.Coordinators[0].Stop()
	for _, w := range d.Workers {
		w.Stop()
	}
	noted := len(d.notes())
	d.mount("c", "2")
	d.mount("d", "1")
	d.Coordinators[0].Restart()
	after := d.Settle(2)
	successors := map[string]string{"a": "d", "b": "c"}
	var want []string
	for _, a := range before {
		require.Equal(t, successors[a.Worker], primaryOf(a.Partition, after))
		want = append(want, successors[a.Worker]+" "+a.Partition+" found")
	}
	require.ElementsMatch(t, want, d.notes()[noted:])
}

func TestWorkerThatComesBackLateGetsItsOwnPartitions(t *testing.T) {
	d := startDisks(t)
	d.mount("a", "a")
	late := d.mount("b", "b")
	d.mount("c", "c")
	d.Settle(3)
	d.apply("s", "partitions: 9")
	before := d.Settle(3)

	late.Stop()
	require.Len(t, d.Settle(2), 9)
	d.mount("b", "b")
	require.ElementsMatch(t, placesOf(before), placesOf(d.Settle(3)))
}

func TestPartitionThatRequiresStateWaitsForItOrForPromote(t *testing.T) {
	d := startDisks(t)
	doomed := d.mount("doomed", "1", "--ttl", shortTTL)
	d.mount("other", "2")
	d.Settle(2)
	d.apply("s", "partitions: 4, requireState: true")
	lost := on("doomed", d.Settle(2))
	forced, patient := lost[0].Partition, lost[1].Partition

	doomed.Kill()
	require.Len(t, d.Settle(1), 2)
	d.changeLeader()
	require.Len(t, d.Settle(1), 2)
	require.Regexp(t, `(?m) `+patient+` .* for a worker that has the state, or for 'coordctl promote`, d.do("explain partitionset s"))

	require.Contains(t, d.do("promote s "+forced), "its primary is on other")
	d.await("other " + forced + " empty")
	require.Empty(t, primaryOf(patient, d.Settle(1)))

	d.do("add partition s new") // has never had state, so it has none to wait for
	require.Equal(t, "other", primaryOf("new", d.Settle(1)))

	d.mount("heir", "1")
	require.Equal(t, "heir", primaryOf(patient, d.Settle(2)))
	require.Contains(t, d.notes(), "heir "+patient+" found")
	require.NotContains(t, d.notes(), "other "+patient+" empty")
}

func TestStandbyThatIsNotReadyIsNotPromotedInASetThatRequiresState(t *testing.T) {
	f, s := startFleet(t), newSlowStart(t)
	primary := f.join("primary", "--ttl", shortTTL)
	f.apply("s", "partitions: 1, replicas: 2, requireState: true")
	f.Settle(1)
	s.hold("lagging")
	f.join("lagging", s.args()...)
	s.await("lagging 0 start")

	primary.Kill()
	f.awaitText("status", "for a worker that has the state")
	require.Empty(t, primaryOf("0", f.assignments("s")))
	s.release("lagging")
	f.awaitPrimaries(1)
}

func TestH4GraceOutranksAnOldCopyOnAnotherDisk(t *testing.T) {
	d := startDisks(t)
	first := d.mount("first", "1")
	d.apply("s", "partitions: 1, requireState: true, grace: 1h")
	d.Settle(1)
	current := d.mount("current", "2")
	d.do("drain first")
	first.Stop()
	d.mount("first", "1") // with the folder that the move left behind
	d.do("undrain first")
	require.Equal(t, "current", primaryOf("0", d.Settle(2)))
	noted := len(d.notes())

	current.Stop()
	d.changeLeader()
	require.Empty(t, d.assignments("s"))
	d.mount("current", "2")
	require.Equal(t, "current", primaryOf("0", d.Settle(2)))
	require.Equal(t, []string{"current 0 found"}, d.notes()[noted:])
}
