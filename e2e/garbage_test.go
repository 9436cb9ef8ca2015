package e2e_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

func (f fleet) damage(path string) {
	f.t.Helper()
	_, err := f.Client.Put(f.t.Context(), records.DefaultPrefix+path, "\x1b[2Jgarbage")
	require.NoError(f.t, err)
}

func TestH13DamagedDirectiveIsReportedAndDisturbsNothing(t *testing.T) {
	t.Parallel()
	for path, command := range map[string]string{
		"specs/partitions/s/added": "add partition s added --replicas 2 --param v=2",
		"specs/pins/s/0":           "pin s 0 b",
		"specs/workers/a":          "drain a",
		"specs/pause":              "pause",
		"specs/promotions/s/0":     "",
		"specs/evictions/a":        "",
	} {
		t.Run(path, func(t *testing.T) {
			f := startFleet(t)
			f.join("a")
			f.apply("s", "partitions: 4")
			f.Settle(1)
			if command == "pause" {
				f.do(command)
			}
			f.join("b")
			if command != "" {
				f.do(command)
			}
			settled := f.Settle(2)

			f.damage(path)
			require.NotContains(t, f.awaitText("status", records.DefaultPrefix+path), "\x1b")
			require.Equal(t, settled, f.Settle(2))
			f.changeLeader()
			require.Contains(t, f.do("status"), records.DefaultPrefix+path)
			require.Equal(t, settled, f.Settle(2))

			if command != "" {
				f.do(command)
				require.Equal(t, settled, f.Settle(2))
				require.NotContains(t, f.do("status"), "Problem")
			}
		})
	}
}

func TestH13DamagedResultsOfTheFleetAreWrittenAgain(t *testing.T) {
	f := startFleet(t)
	f.join("a", "--address", "a:1")
	f.apply("s", "partitions: 1, grace: 1h")
	settled := f.Settle(1)
	for _, path := range []string{"results/workers/a", "results/routes/s/0"} {
		read := func() string {
			found, err := f.Client.Get(t.Context(), records.DefaultPrefix+path)
			require.NoError(t, err)
			require.Len(t, found.Kvs, 1, path)
			return string(found.Kvs[0].Value)
		}
		want := read()
		f.damage(path)
		harness.Eventually(t, path+" is written again", func() bool { return read() == want })

		f.Coordinators[0].Stop()
		f.damage(path)
		f.Coordinators[0] = f.Coordinators[0].Restart()
		harness.Eventually(t, "a new leader writes "+path+" again", func() bool { return read() == want })
	}
	require.Equal(t, settled, f.Settle(1))
}

func TestResultsThatAreDamagedWhileNobodyLeadsAreTakenFromHistory(t *testing.T) {
	f := startFleet(t)
	s := newScript(t, signing+`[ $COORD_INDEX = 0 ] || tick end`)
	f.join("a", append([]string{"--capacity", "cpu=8"}, s.command()...)...)
	f.declare("root.plan", "reservable: {capacity: {cpu: 8}}")
	f.reserveGang(time.Now().Add(time.Hour))
	f.submit("j", "groups: [{name: g, count: 2}]")
	f.awaitJob("j", "is half done", func(s model.JobStatus) bool { return s.Succeeded == 1 && s.Running == 1 })
	paths := []string{"results/progress/ana/j/g/0", "results/status/reservations/ana/slot", "results/grants/a/tasks/0"}
	read := func() (values []string) {
		for _, path := range paths {
			values = append(values, stored(t, f.Cluster, path, ""))
		}
		return values
	}

	f.Coordinators[0].Stop()
	want := read()
	for _, path := range slices.Concat(paths, paths, []string{"results/token"}) {
		f.damage(path)
	}
	f.Coordinators[0] = f.Coordinators[0].Restart()
	f.catchUp()
	require.Equal(t, want, read())
	s.touch("end")
	require.Equal(t, 2, f.succeeds("j").Attempts)
	require.Len(t, s.signs("start"), 2)
}

func TestCoordinatorsPutTheirDamagedNamesBack(t *testing.T) {
	f := startWithStandby(t)
	standing := f.Standing()
	candidates, err := f.Client.Get(t.Context(), records.DefaultPrefix+"election/", clientv3.WithPrefix())
	require.NoError(t, err)
	require.Len(t, candidates.Kvs, 2)
	for _, kv := range candidates.Kvs {
		_, err := f.Client.Put(t.Context(), string(kv.Key), "garbage", clientv3.WithIgnoreLease())
		require.NoError(t, err)
	}
	harness.Eventually(t, "both have their names and places", func() bool { return slices.Equal(f.Standing(), standing) })
}
