package e2e_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/model"
)

const (
	busyWorkers = 5
	longOutage  = 3 * worker.DefaultTTL
)

// A busyFleet has default settings, replicas, running tasks and a reservation, and knows where they were.
type busyFleet struct {
	fleet
	before []model.Assignment
	booked model.ReservationStatus
}

// startBusyFleet gives the job a grace, since no task can run through the loss of etcd without one.
func startBusyFleet(t *testing.T, options harness.Options) busyFleet {
	t.Helper()
	t.Parallel()
	f := busyFleet{fleet: fleet{harness.StartCluster(t, options), t}}
	startWorkers(f.Cluster, busyWorkers, "--capacity", "cpu=4")
	f.Settle(busyWorkers)
	f.apply("single", "partitions: 15")
	f.apply("double", "partitions: 10, replicas: 2")
	f.declare("root.plan", "reservable: {capacity: {cpu: 20}}")
	f.reserveGang(time.Now().Add(time.Hour))
	f.submit("service", "longRunning: true, grace: 1h, policy: spread, groups: [{name: service, count: 5, resources: {cpu: 1}}]")
	f.awaitRunning("service", 5)
	f.before, f.booked = f.Settle(busyWorkers), f.reservation()
	require.Len(t, f.before, 15+20+5)
	return f
}

func (f busyFleet) reservation() model.ReservationStatus {
	f.t.Helper()
	stored, err := f.Client.Get(f.t.Context(), "/coordinator/results/status/reservations/ana/slot")
	require.NoError(f.t, err)
	var status model.ReservationStatus
	require.NoError(f.t, json.Unmarshal(stored.Kvs[0].Value, &status))
	return status
}

func (f busyFleet) killCoordinators() {
	for _, c := range f.Coordinators {
		c.Kill()
	}
}

func (f busyFleet) restartCoordinators() {
	for i, c := range f.Coordinators {
		f.Coordinators[i] = c.Restart()
	}
}

// killWorkers returns them, for restartWorkers.
func (f busyFleet) killWorkers() []*harness.Worker {
	for _, w := range f.Workers {
		w.Kill()
	}
	return slices.Clone(f.Workers)
}

// restartWorkers spaces them further apart than a burst of joins is.
func (f busyFleet) restartWorkers(killed []*harness.Worker) {
	for _, w := range killed {
		f.StartWorker(w.Name, "--capacity", "cpu=4").AwaitLog("joined")
		time.Sleep(1500 * time.Millisecond)
	}
}

func place(a model.Assignment) string {
	if a.Task != nil {
		return fmt.Sprint(a.Job, "/", a.Index, " on ", a.Worker)
	}
	return fmt.Sprint(a.Set, "/", a.Partition, " on ", a.Worker)
}

// requireInPlace requires every replica to be ready where it was, and nothing to have started anywhere else meanwhile.
func (f busyFleet) requireInPlace(since time.Time) {
	f.t.Helper()
	var was, is []string
	for _, a := range f.before {
		was = append(was, place(a))
	}
	harness.Eventually(f.t, "every replica has started again", func() bool { return len(f.History().Since(since).Only(harness.Started)) >= 15+20 })
	f.awaitCounts(model.Counts{Ready: 15 + 20})
	for _, a := range f.assignments("") {
		is = append(is, place(a))
	}
	require.ElementsMatch(f.t, was, is)
	for _, e := range f.History().Since(since).Only(harness.Started) {
		require.Contains(f.t, was, place(e.Assignment))
	}
	require.Equal(f.t, f.booked, f.reservation())
	f.RequirePromises()
}

func TestWorkersThatStayUpThroughAFullOutageKeepTheirWork(t *testing.T) {
	f := startBusyFleet(t, harness.Options{Coordinators: 3})
	began := time.Now()
	f.killCoordinators()
	time.Sleep(longOutage)
	f.restartCoordinators()

	f.requireInPlace(began)
	for _, e := range f.History().Since(began) {
		require.Nil(t, e.Task, "a task was disturbed: %+v", e)
	}
}

func TestWorkersThatRestartWithEverythingGetTheirWorkBack(t *testing.T) {
	f := startBusyFleet(t, harness.Options{Coordinators: 3})
	began := time.Now()
	f.killCoordinators()
	killed := f.killWorkers()
	time.Sleep(longOutage)
	f.restartCoordinators()

	f.awaitText("status", "most of the 5 workers went away during an outage")
	f.restartWorkers(killed)
	f.requireInPlace(began)
	require.NotContains(t, f.do("status"), "outage")
}

func TestWorkersThatRestartWhileNobodyLeadsGetTheirWorkBack(t *testing.T) {
	f := startBusyFleet(t, harness.Options{Coordinators: 1, SeparateEtcd: true})
	began := time.Now()
	f.killCoordinators()
	killed := f.killWorkers()
	f.restartWorkers(killed[:2])
	f.restartCoordinators()

	f.Coordinators[0].AwaitLog("waiting for the workers")
	f.Coordinators[0].Stop() // the next leader goes on with the wait
	f.restartCoordinators()
	f.restartWorkers(killed[2:])
	f.requireInPlace(began)
}

func TestOutageOfTheCoordinatorsAloneDisturbsNoWorker(t *testing.T) {
	f := startBusyFleet(t, harness.Options{Coordinators: 3, SeparateEtcd: true})
	began := time.Now()
	f.killCoordinators()
	time.Sleep(longOutage)
	f.restartCoordinators()

	f.catchUp()
	require.Equal(t, f.before, f.Settle(busyWorkers))
	require.Equal(t, f.booked, f.reservation())
	require.Empty(t, f.History().Since(began))
}

func TestWorkersThatDoNotComeBackFromAnOutageAreGivenUp(t *testing.T) {
	f := startBusyFleet(t, harness.Options{Coordinators: 1})
	f.killCoordinators()
	killed := f.killWorkers()
	f.restartCoordinators()
	f.restartWorkers(killed[:2])

	f.awaitPrimaries(15+10, killed[2].Name, killed[3].Name, killed[4].Name)
	f.RequirePromises()
}
