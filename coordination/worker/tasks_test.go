package worker_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

func TestTaskIsToldOfItsGrant(t *testing.T) {
	p := startPuppet(t, worker.Config{Slots: new(4), Devices: model.Devices{"gpu": {"a", "b"}}}, idle)
	registered := p.awaitRegistration(func(model.Worker) bool { return true })
	require.Equal(t, 4, *registered.Slots)
	require.Equal(t, model.Resources{"gpu": 2 * model.Unit}, registered.Capacity)

	g := attempt(5, 77)
	g.Attempt, g.Slot, g.Devices = 2, 3, model.Devices{"gpu": {"b"}}
	g.Resources, g.Params = model.Resources{"gpu": model.Unit}, model.NewParams(map[string]string{"day": "1"})
	page := p.taskPage(0).put(g)
	r := receive(t, p.runs)
	require.EqualExportedValues(t, &worker.Assignment{
		Worker: "w", User: "ana", Job: "etl", Group: "parse", Index: 5, GroupSize: 8, Slot: 3, Attempt: 2,
		Resources: g.Resources, Devices: g.Devices, Params: map[string]string{"day": "1"},
	}, r.Assignment)
	require.True(t, r.IsTask() && r.Held())
	require.Equal(t, g.Token, r.Token())
	require.Empty(t, r.Role())
	require.Equal(t, []model.TaskHolding{{GroupID: groupID, Index: 5, Token: 77, State: model.Starting}}, page.expect(model.Starting))

	// A handler that was written for replicas comes to no harm.
	require.Empty(t, r.RoleChanges())
	r.ReportLoad(5)
	keeps, _ := r.KeepsServing()
	require.False(t, keeps)
	r.Ready()
	page.expect(model.Ready)
}

func TestOutcomeIsReportedUntilItsGrantGoes(t *testing.T) {
	p := startPuppet(t, worker.Config{}, func(_ context.Context, a *worker.Assignment) error {
		if a.Index == 2 {
			panic("bad luck")
		}
		return []error{nil, errors.New("no input")}[a.Index]
	})
	page := p.taskPage(0).put(attempt(0, 1), attempt(1, 1), attempt(2, 1))
	holdings := page.expect(model.Succeeded, model.Failed, model.Failed)
	require.Equal(t, []string{"", "no input", "panic: bad luck"}, []string{holdings[0].Error, holdings[1].Error, holdings[2].Error})
	page.put(withdrawn(attempt(0, 1), model.StopMoved), attempt(1, 1)).expect(model.Succeeded, model.Failed)
	page.remove()
	p.started(3)
	requireQuiet(t, p.runs)
}

func TestWithdrawnTaskIsToldWhyAndHasNoOutcome(t *testing.T) {
	s := newScript()
	p := startPuppet(t, worker.Config{StopTimeout: time.Second}, s.handle)
	grants := []model.TaskGrant{attempt(0, 1), attempt(1, 1), attempt(2, 1), attempt(3, 1)}
	page := p.taskPage(0).put(grants...)
	runs := p.started(4)
	for i, why := range []model.StopReason{model.StopDeleted, model.StopCancelled, model.StopMoved, model.StopReleased} {
		grants[i] = withdrawn(grants[i], why)
	}
	page.put(append(grants, withdrawn(attempt(4, 1), model.StopMoved))...).expect(slices.Repeat([]model.State{model.Stopping}, 4)...)
	for i, cause := range []error{worker.ErrDeleted, worker.ErrCancelled, worker.ErrMoved, worker.ErrGangReleased} {
		requireStopped(t, runs[i], cause)
		require.True(t, runs[i].Held())
	}
	s[0] <- nil
	s[1] <- errors.New("interrupted")
	s[2] <- nil
	page.awaitStuck(0, 1)
	s[3] <- nil
	page.expect()
	require.Empty(t, p.runs)
}

func TestPreemptedTaskHasItsOwnTimeToStopAndNoOutcome(t *testing.T) {
	s := newScript()
	p := startPuppet(t, worker.Config{StopTimeout: time.Minute}, s.handle)
	page := p.taskPage(0).put(attempt(0, 1), attempt(1, 1), attempt(2, 1), attempt(3, 1))
	runs := p.started(4)
	require.Zero(t, runs[0].StopDeadline())

	before := time.Now()
	page.put(preempted(0, time.Hour), preempted(1, time.Millisecond), preempted(2, 0), withdrawn(attempt(3, 1), model.StopMoved))
	for i, timeout := range []time.Duration{time.Hour, time.Millisecond, time.Minute} {
		requireStopped(t, runs[i], worker.ErrPreempted)
		require.WithinRange(t, runs[i].StopDeadline(), before.Add(timeout), time.Now().Add(timeout))
		require.True(t, runs[i].Held(), "so that it can save its work")
	}
	requireStopped(t, runs[3], worker.ErrMoved)
	require.WithinRange(t, runs[3].StopDeadline(), before.Add(time.Minute), time.Now().Add(time.Minute))
	s[2] <- errors.New("interrupted")
	s[3] <- nil
	require.False(t, page.awaitStuck(1, 2)[0].Stuck)
	s[0] <- nil
	s[1] <- errors.New("too late")
	page.expect()
	require.Empty(t, p.runs)
}

func TestTaskThatIsPreemptedPastItsTimeLimitHasStillFailed(t *testing.T) {
	s := newScript()
	p := startPuppet(t, worker.Config{}, s.handle)
	late := attempt(0, 1)
	late.TimeLimit = model.Duration(time.Millisecond)
	page := p.taskPage(0).put(late)
	r := receive(t, p.runs)
	requireStopped(t, r, worker.ErrTimeLimit)
	deadline := r.StopDeadline()
	page.put(preempted(0, time.Hour)).expect(model.Stopping)
	require.Equal(t, deadline, r.StopDeadline())
	s[0] <- nil
	page.expect(model.Failed)
}

func TestTaskFailsAtItsTimeLimit(t *testing.T) {
	s := newScript()
	p := startPuppet(t, worker.Config{}, s.handle)
	g := attempt(0, 1)
	g.TimeLimit = model.Duration(100 * time.Millisecond)
	granted := time.Now()
	page := p.taskPage(0).put(g)
	requireStopped(t, receive(t, p.runs), worker.ErrTimeLimit)
	require.GreaterOrEqual(t, time.Since(granted), 100*time.Millisecond)
	page.expect(model.Stopping)
	s[0] <- nil
	require.Equal(t, "stopped at its time limit of 100ms", page.expect(model.Failed)[0].Error)
}

func TestTokenRunsAtMostOnceAndNeverBesideAnother(t *testing.T) {
	s := newScript()
	p := startPuppet(t, worker.Config{}, s.handle)
	first, second := p.taskPage(0), p.taskPage(1)
	first.put(attempt(0, 10), attempt(0, 10))
	vanished := receive(t, p.runs)
	first.put().expect(model.Stopping)
	requireStopped(t, vanished, worker.ErrLeaseLost)
	require.False(t, vanished.Held())

	second.put(attempt(0, 20)).expect(model.Starting)
	requireQuiet(t, p.runs)
	s[0] <- nil
	require.EqualValues(t, 20, receive(t, p.runs).Token())
	first.expect()
	first.put(attempt(0, 10), attempt(0, 15)).expect(model.Lost, model.Lost)

	// The next attempt may land before the last has been taken off its page.
	s[0] <- errors.New("broken")
	second.expect(model.Failed)
	first.put(attempt(0, 30)).expect(model.Ready)
	require.EqualValues(t, 20, second.put(attempt(0, 20)).expect(model.Failed)[0].Token)
	s[0] <- nil
	first.expect(model.Succeeded)

	first.remove()
	second.remove()
	first.put(attempt(0, 30)).expect(model.Lost)
	require.EqualValues(t, 30, receive(t, p.runs).Token())
	require.Empty(t, p.runs)
}

func TestDoubtStopsOnlyTasksWithoutGrace(t *testing.T) {
	p := startPuppet(t, worker.Config{TTL: 3 * time.Second}, serve)
	page := p.taskPage(0).put(attempt(0, 1), graced(1, time.Hour))
	runs := p.started(2)
	p.link.HoldAnswers()
	requireStopped(t, runs[0], worker.ErrLeaseLost)
	require.False(t, runs[0].StopDeadline().After(time.Now()))
	until, moved := runs[1].HeldUntil()
	require.WithinDuration(t, time.Now().Add(time.Hour), until, 30*time.Second)
	p.link.Mend()
	page.expect(model.Lost, model.Ready)
	receive(t, moved)
	require.Empty(t, p.runs)
}

func TestTasksWithGraceAreCarriedOverAndAdopted(t *testing.T) {
	s := newScript()
	p := startPuppet(t, worker.Config{TTL: 2 * time.Second}, s.handle)
	kept, done, unwanted, unknown := graced(0, time.Hour), graced(1, time.Hour), graced(2, time.Hour), graced(3, time.Hour)
	p.taskPage(0).put(kept, done, unwanted)
	runs := p.started(3)
	p.expire()
	s[1] <- nil
	before, _ := runs[0].HeldUntil()

	page := p.taskPage(1).put(adrift(kept), adrift(done), adrift(unwanted), adrift(unknown))
	page.expect(model.Ready, model.Succeeded, model.Ready)
	still, moved := runs[0].HeldUntil()
	require.Equal(t, before, still)

	// To leave out one that is adrift would say that another process may have it.
	page.put(adrift(kept), adrift(withdrawn(unwanted, model.StopCancelled)))
	requireStopped(t, runs[2], worker.ErrCancelled)
	s[2] <- nil
	page.expect(model.Ready, model.Lost)

	page.put(kept, adrift(unknown)).expect(model.Ready)
	for range 2 { // by the adoption, and by a renewal of the new lease
		receive(t, moved)
		before = still
		still, moved = runs[0].HeldUntil()
		require.True(t, still.After(before))
	}
	s[0] <- nil
	page.expect(model.Succeeded)
	require.Empty(t, p.runs)
}

func TestWorkerThatJoinedAgainAnswersForGrantsItNeverSawBeforeItExits(t *testing.T) {
	p := startPuppet(t, worker.Config{TTL: 2 * time.Second}, serve)
	p.store(keys.Named(records.Candidate, "1"), &records.CoordinatorRecord{Name: "the test"})
	missed, anothers := adrift(graced(0, time.Hour)), adrift(graced(1, time.Hour))
	missed.From = model.Incarnation(p.registration().Created)
	anothers.From = missed.From + 1000
	p.link.Freeze()
	page := p.taskPage(0).put(missed)
	p.expire()
	p.exit(nil)
	p.awaitRegistration(func(w model.Worker) bool { return w.Leaving })
	time.Sleep(moment)

	require.Zero(t, page.put(missed, anothers).expect(model.Lost)[0].Index)
	page.put(anothers)
	p.awaitGone(keys.Named(records.Registration, pageID.Worker))
	require.Empty(t, p.runs)
}

func TestTaskThatIsNotAdoptedStopsWhenItsGraceEnds(t *testing.T) {
	p := startPuppet(t, worker.Config{TTL: 2 * time.Second}, serve)
	g := graced(0, 3*time.Second)
	p.taskPage(0).put(g)
	r := receive(t, p.runs)
	earliest, _ := r.HeldUntil()
	p.expire()
	page := p.taskPage(0).put(adrift(g))
	requireStopped(t, r, worker.ErrLeaseLost)
	require.True(t, time.Now().After(earliest))
	require.False(t, r.Held())
	page.expect(model.Lost)
	page.put(g).expect(model.Lost)
	require.Empty(t, p.runs)
}

func TestGraceEndsNoLaterThanTheLeaderWaitsForARegistrationThatWasTakenAway(t *testing.T) {
	p := startPuppet(t, worker.Config{TTL: time.Minute}, serve)
	p.taskPage(0).put(graced(0, time.Hour))
	r := receive(t, p.runs)
	_, err := p.Client.Revoke(t.Context(), p.registration().Lease)
	require.NoError(t, err)
	gone := time.Now()
	p.registration()
	until, _ := r.HeldUntil()
	require.WithinRange(t, until, gone, gone.Add(time.Hour))

	p.exit(nil)
	requireStopped(t, r, worker.ErrShutdown)
}

func TestExitBetweenTwoIncarnationsStopsTasksThatAreWithinTheirGrace(t *testing.T) {
	p := startPuppet(t, worker.Config{TTL: 2 * time.Second}, serve)
	p.taskPage(0).put(attempt(0, 1), graced(1, time.Hour))
	runs := p.started(2)
	name := keys.Named(records.Registration, pageID.Worker)
	p.link.Freeze()
	p.awaitGone(name)
	p.store(name, &records.WorkerRecord{Worker: model.Worker{Name: pageID.Worker}})
	p.link.Mend()
	require.Eventually(t, func() bool {
		leases, err := p.Client.Leases(t.Context())
		return err == nil && len(leases.Leases) == 1
	}, 30*time.Second, 10*time.Millisecond, "it gets a lease, and waits for its name")
	require.True(t, runs[1].Held())
	p.exit(nil)
	requireStopped(t, runs[0], worker.ErrLeaseLost)
	requireStopped(t, runs[1], worker.ErrShutdown)
}

func TestExitWaitsUntilOutcomesAreRecorded(t *testing.T) {
	s := newScript()
	p := startPuppet(t, worker.Config{HandoverTimeout: time.Hour}, s.handle)
	p.store(keys.Named(records.Candidate, "1"), &records.CoordinatorRecord{Name: "the test"})
	page := p.taskPage(0).put(attempt(0, 1), attempt(1, 1))
	runs := p.started(2)
	s[0] <- nil
	page.expect(model.Succeeded, model.Ready)
	p.exit(nil)
	p.awaitRegistration(func(w model.Worker) bool { return w.Leaving })
	page.put(attempt(0, 1), withdrawn(attempt(1, 1), model.StopMoved))
	requireStopped(t, runs[1], worker.ErrShutdown)
	s[1] <- nil
	page.expect(model.Succeeded)
	time.Sleep(moment)
	p.registration()
	page.put(adrift(graced(2, time.Hour))) // another process's, which it need not wait for
	p.awaitGone(keys.Named(records.Registration, pageID.Worker))
}

func TestTaskThatIsNotWithdrawnInTimeForAnExitIsLost(t *testing.T) {
	p := startPuppet(t, worker.Config{HandoverTimeout: time.Millisecond}, serve)
	p.store(keys.Named(records.Candidate, "1"), &records.CoordinatorRecord{Name: "the test"})
	page := p.taskPage(0).put(graced(0, time.Hour))
	r := receive(t, p.runs)
	p.exit(nil)
	requireStopped(t, r, worker.ErrShutdown)
	page.expect(model.Lost)
	page.remove()
}

func TestGangSharesOneReadingOfItsPeers(t *testing.T) {
	p := startPuppet(t, worker.Config{}, serve)
	write := func(group string, block int, run model.Incarnation, addresses ...string) {
		id := model.BlockID{GroupID: model.GroupID{JobID: groupID.JobID, Group: group}, Number: block}
		p.store(keys.Block(records.Peers, id), &records.PeersRecord{Peers: model.Peers{Run: run, Addresses: addresses}})
	}
	peersOf := func(r run) *worker.Peers {
		peers, err := r.Peers(t.Context())
		require.NoError(t, err)
		return peers
	}
	write("parse", 0, 1, "a:1", "", "b:1")
	write("index", 10, 1, "d:1")
	write("index", 2, 1, "c:1")
	write("of-another-run", 0, 2, "e:1")
	grants := []model.TaskGrant{attempt(0, 1), attempt(1, 1), attempt(2, 1), attempt(3, 2)}
	grants[1].Gang, grants[2].Gang, grants[3].Gang = true, true, true
	page := p.taskPage(0).put(grants[:3]...)
	runs := p.started(3)
	require.Empty(t, peersOf(runs[0]).Groups())

	asked := time.Now()
	peers, again := peersOf(runs[1]), peersOf(runs[2])
	require.True(t, peers == again || time.Since(asked) > time.Second)
	require.Equal(t, []string{"index", "parse"}, peers.Groups())
	require.Equal(t, []string{"a:1", "", "b:1"}, peers.Of("parse"))
	index := make([]string, 10*model.BlockSize+1)
	index[2*model.BlockSize], index[10*model.BlockSize] = "c:1", "d:1"
	require.Equal(t, index, peers.Of("index"))

	write("parse", 0, 1, "a:1", "", "b:1", "f:1")
	page.put(grants...)
	require.Len(t, peersOf(receive(t, p.runs)).Of("parse"), 4, "a reading from before its grant will not do")
	write("parse", 0, 1, "g:1")
	require.Eventually(t, func() bool { return peersOf(runs[1]).Of("parse")[0] == "g:1" }, 30*time.Second, 10*time.Millisecond)
}
