package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

func TestWorkersFlagsDecideWhatTheyAreGiven(t *testing.T) {
	f := startFleet(t)
	for name, flags := range map[string]string{
		"a1":    "--label zone=a --label disk=ssd --capacity memory=2Gi",
		"a2":    "--label zone=a --weight 3 --capacity memory=1Gi",
		"b1":    "--label zone=b --label disk=nvme",
		"gpu":   "--pool gpu --max-replicas 2",
		"picky": "--label zone=c --accept-set tenant-*",
	} {
		f.join(name, strings.Fields(flags)...)
	}
	f.Settle(5)
	sets := map[string]struct {
		fields string
		want   map[string]int
		reason string
	}{
		"weighed":  {"partitions: 10", map[string]int{"a1": 2, "a2": 6, "b1": 2}, ""},
		"spread":   {"partitions: 8, replicas: 2, spread: zone", map[string]int{"a1": 2, "a2": 6, "b1": 8}, ""},
		"selected": {"partitions: 4, selector: {disk: [ssd, nvme]}", map[string]int{"a1": 2, "b1": 2}, ""},
		"tenant-1": {"partitions: 6", map[string]int{"a1": 1, "a2": 3, "b1": 1, "picky": 1}, ""},
		"pooled":   {"partitions: 3, pool: gpu", map[string]int{"gpu": 2}, "4 not in pool gpu, 1 at maxReplicas"},
		"sized":    {"partitions: 4, resources: {memory: 1Gi}", map[string]int{"a1": 2, "a2": 1}, "3 with less than 1Gi"},
	}
	for name, set := range sets {
		f.apply(name, set.fields)
	}
	settled := f.Settle(5)
	for name, set := range sets {
		assert.Equal(t, set.want, held(f.assignments(name)), name)
		if set.reason != "" {
			assert.Contains(t, f.explain(name).Status.Reason, set.reason)
		}
	}
	f.changeLeader()
	require.Equal(t, settled, f.Settle(5))

	f.join("roomy", "--capacity", "memory=1Gi")
	f.Settle(6)
	require.Len(t, f.assignments("sized"), 4)
	f.RequirePromises()
}

func TestReportedLoadLeavesAHotPartitionNearlyAlone(t *testing.T) {
	f := startFleet(t)
	s := newScript(t, `
		if [ $COORD_PARTITION = 0 ]; then echo load 100; else echo load 10; fi >&3
		echo ready >&3; idle`)
	for _, name := range []string{"a", "b", "c"} {
		f.join(name, append([]string{"--wait-ready"}, s.command()...)...)
	}
	f.Settle(3)
	f.apply("s", "partitions: 9, loadCoolDown: 1s")
	harness.Eventually(t, "the hot partition is alone", func() bool {
		now := f.assignments("s")
		return len(now) == 9 && len(on(primaryOf("0", now), now)) == 1
	})
	settled := f.Settle(3)
	f.changeLeader()
	require.ElementsMatch(t, placesOf(settled), placesOf(f.Settle(3)))
}

func TestPartitionsAreAddedAndRemovedBesideOtherWriters(t *testing.T) {
	f := startFleet(t)
	f.join("a")
	f.join("b")
	f.Settle(2)
	f.apply("s", "partitions: [listed], replicas: 2")
	f.Settle(2)
	began := time.Now()

	var writers sync.WaitGroup
	want := []string{"listed", "shared"}
	for i := range 3 {
		want = append(want, fmt.Sprint("kept-", i))
		writers.Go(func() {
			for _, line := range []string{"add partition s shared kept-# brief-#", "add partition s kept-#", "remove partition s brief-#"} {
				result := f.Try("", strings.Fields(strings.ReplaceAll(line, "#", fmt.Sprint(i))+" --command-timeout 1m")...)
				assert.Zero(t, result.Status, result.Stderr)
			}
		})
	}
	for i := range 3 {
		f.apply("s", fmt.Sprint("partitions: [listed], replicas: 2, maxMoving: ", i+1))
	}
	writers.Wait()

	settled := f.Settle(2)
	var running []string
	for _, a := range settled {
		running = append(running, a.Partition)
	}
	require.ElementsMatch(t, slices.Repeat(want, 2), running)
	require.Equal(t, []int{2, 3}, loads(settled, model.Primary))
	for _, e := range f.History().Since(began).Only(harness.Stopped) {
		require.Contains(t, e.Partition, "brief-")
	}
	f.changeLeader()
	require.Equal(t, settled, f.Settle(2))
	f.RequirePromises()
}
