package leader_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

// news returns a function that lists the events since it was last called, each as its action, cause and subject.
func (f *fixture) news() func() []string {
	var last int64
	next := func() (told []string) {
		events, err := f.Admin.Events(f.t.Context(), admin.EventFilter{After: last})
		require.NoError(f.t, err)
		for _, e := range events {
			told, last = append(told, fmt.Sprintf("%s/%s %s", e.Action, e.Cause, e.Subject())), e.Sequence
		}
		return told
	}
	next()
	return next
}

func TestNewLeaderTellsOnlyWhatHappenedWhileThereWasNone(t *testing.T) {
	f := settle(t, plain)
	f.Apply("{kind: Job, user: ana, name: big, groups: [{name: g, resources: {cpu: 1}}]}\n---\n{kind: PartitionSet, name: picky, partitions: 1, selector: {a: b}}")
	f.put("specs/sets/old", "garbage")
	f.Wait()
	news := f.news()
	f.stopLeader()
	f.takeOver()
	require.Equal(t, []string{"elected/ next"}, news())

	f.stopLeader()
	f.Apply("{kind: Queue, name: root.late}")
	f.put("specs/sets/new", "garbage")
	f.takeOver()
	require.Equal(t, []string{"elected/ next", "applied/ root.late", "ignored/ /coordinator/specs/sets/new"}, news())
}

func TestEpochThatBeginsAgainIsNoElection(t *testing.T) {
	f := settle(t, plain)
	news := f.news()
	f.put("results/epoch", `{"format":1,"name":"first"}`) // refuses its next write
	f.Apply("{kind: Queue, name: root.a}")
	f.Wait()
	require.Equal(t, []string{"applied/ root.a"}, news())
}

func TestEventsLandWithTheGrantsThatTheyTellOf(t *testing.T) {
	f := settle(t, plain)
	f.Apply("{kind: PartitionSet, name: more, partitions: 3}")
	f.Wait()
	page := f.get("results/events/").Kvs[0]
	before, err := f.Client.Get(t.Context(), records.DefaultPrefix+"results/sets/more", clientv3.WithRev(page.ModRevision))
	require.NoError(t, err)
	require.Equal(t, before.Kvs[0].CreateRevision, page.ModRevision, "the events took a transaction of their own")
}

func TestDamagedHistoryIsPutRight(t *testing.T) {
	f := settle(t, plain)
	news := f.news()
	f.put("results/events/0", "garbage")
	f.eventually(func() bool { return strings.Contains(string(f.get("results/events/0").Kvs[0].Value), "repaired") })
	require.Equal(t, []string{"repaired/ /coordinator/results/events/0"}, news())

	f.stopLeader()
	f.destroy("results/events/9", `{"format":1,"events":[]}`)
	f.takeOver()
	require.Equal(t, []string{"elected/ next"}, news())
	require.Len(t, f.get("results/events/").Kvs, 1)
}

func TestHistoryTellsOfJobsQueuesAndReservations(t *testing.T) {
	f := settle(t, plain)
	stop := f.StartWorkerWith(worker.Config{Name: "big", Capacity: model.Resources{"cpu": 2000}}, func(ctx context.Context, a *worker.Assignment) error {
		if a.Job == "flaky" {
			return errors.New("no input")
		}
		return f.serve(ctx, a)
	})
	f.Wait()
	news := f.news()
	expect := func(manifest string, want ...string) {
		t.Helper()
		f.Apply(manifest)
		var told []string
		f.eventually(func() bool {
			told = append(told, news()...)
			return slices.Contains(told, want[len(want)-1])
		})
		f.Wait()
		require.Subset(t, append(told, news()...), want)
	}
	const task = "groups: [{name: g, count: 2, resources: {cpu: 1}}]"
	expect("{kind: Job, user: ana, name: flaky, backoff: 1ms, retries: 1, "+task+"}",
		"started/ ana/flaky", "tasksRetried/handlerFailed ana/flaky", "failed/ ana/flaky")
	expect("{kind: Job, user: ana, name: hog, "+task+"}", "started/ ana/hog")
	expect("{kind: Queue, name: root.a, min: {cpu: 2}, preemption: {belowMin: 200ms}, reservable: {capacity: {cpu: 2}}}\n---\n"+
		"{kind: Job, user: bo, name: owed, queue: root.a, "+task+"}",
		"applied/ root.a", "short/belowMin root.a", "tasksPreempted/preemption ana/hog", "satisfied/ root.a", "waiting/limit ana/hog", "started/ bo/owed")
	deadline := time.Now().Add(24 * time.Hour).Format(time.RFC3339)
	reservation := "{kind: Reservation, user: bo, name: %s, queue: root.a, deadline: %q, stages: [{count: %d, gang: %[3]d, resources: {cpu: 1}, duration: 1h}]}"
	expect(fmt.Sprintf(reservation, "fits", deadline, 2), "accepted/ bo/fits")
	expect(fmt.Sprintf(reservation, "huge", deadline, 9), "refused/infeasible bo/huge")
	stop()
	f.Wait()
	require.Subset(t, news(), []string{"leaving/ big", "left/ big", "atRisk/ bo/fits", "tasksRetried/workerLeft bo/owed"})

	about, err := f.Admin.Events(t.Context(), admin.EventFilter{Object: model.JobID{User: "bo", Name: "owed"}.Ref()})
	require.NoError(t, err)
	at := slices.IndexFunc(about, func(e model.Event) bool { return e.Action == model.ActionTasksPreempted })
	require.Contains(t, about[at].Message, "2 tasks of job ana/hog were preempted because job bo/owed needs the room")
}
