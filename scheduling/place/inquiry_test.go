package place_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// tricky fits two workers of 7 cpus, but not if its largest tasks are packed first.
func tricky(name string, gang bool) model.Job {
	return model.Job{Name: name, Gang: gang, Groups: []model.Group{group("threes", 2, 3), group("twos", 4, 2)}}
}

// ring is an odd number of tasks, each apart from the next, which two workers cannot take.
func ring(gang bool) model.Job {
	j := model.Job{Name: "ring", Gang: gang}
	for i := range 5 {
		j.Groups = append(j.Groups, group(fmt.Sprint("g", i), 1, 1))
		j.Apart = append(j.Apart, rule("", fmt.Sprint("g", i), fmt.Sprint("g", (i+1)%5))...)
	}
	return j
}

// giveUp answers the next search as one that has run out of time.
func (w *world) giveUp() {
	w.Helper()
	s := w.place().Search
	require.NotNil(w, s)
	w.cluster.Take(s.GiveUp())
}

func TestJobsWaitBehindAFirstSearchForAShortWhile(t *testing.T) {
	w := newWorld(t, fleet(7, 7)...)
	first, behind := w.submit(tricky("a", true)), w.submitGroups("b", group("x", 1, 0))
	s := w.place().Search
	require.Equal(t, first.ID(), s.Job())
	require.False(t, s.Last)
	require.True(t, first.Searching())
	require.Empty(t, first.cause())
	require.Equal(t, "has yet to have its turn", behind.Why())
	require.Equal(t, w.now.Add(250*time.Millisecond), w.round.Wake)

	w.after(250 * time.Millisecond)
	require.Len(t, behind.tasks, 1)
	w.answer(s)
	w.settle()
	require.Zero(t, first.waiting())
	require.False(t, first.Searching())
}

func TestSearchesGoOneAtATimeAndInOrder(t *testing.T) {
	w := newWorld(t, fleet(7, 7)...)
	a, b := w.submit(tricky("a", true)), w.submit(tricky("b", true))
	s := w.place().Search
	w.after(time.Second)
	require.True(t, b.Searching())
	require.Zero(t, w.searches)
	w.answer(s)
	w.settle()
	require.Zero(t, a.waiting())
	require.Equal(t, model.Infeasible, b.cause())
}

func TestAStaleAnswerIsSeatedOnOtherWorkers(t *testing.T) {
	w := newWorld(t, fleet(7, 7)...)
	j := w.submit(tricky("a", true))
	s := w.place().Search
	require.True(t, s.Last)
	w.putWorker(model.Worker{Name: "w-2", Capacity: cpus(7)})
	w.removeWorker("w-0")
	w.answer(s)
	w.settle()
	require.Equal(t, []string{"w-1", "w-2"}, j.where("threes"))
	require.Equal(t, 1, w.searches)
}

func TestASearchIsRepeatedOnlyIfItHasMoreToWorkWith(t *testing.T) {
	w := newWorld(t, fleet(4, 4)...)
	j := w.submit(ring(true))
	w.settle()
	cause, stats := j.Verdict()
	require.Equal(t, model.Infeasible, cause)
	require.NotNil(t, stats)

	passing := w.submitGroups("passing", group("x", 1, 1))
	w.settle()
	w.remove(passing)
	w.putWorker(model.Worker{Name: "w-0", Capacity: cpus(4), Address: "elsewhere"})
	w.after(time.Hour)
	require.Equal(t, 1, w.searches)
	require.Equal(t, model.Infeasible, j.cause())

	w.putWorker(model.Worker{Name: "w-0", Capacity: cpus(5)})
	w.settle()
	require.Equal(t, 2, w.searches)
}

func TestThePauseAfterUnknownGrows(t *testing.T) {
	w := newWorld(t, fleet(7, 7)...)
	j := w.submit(tricky("a", true))
	for i, pause := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
		w.giveUp()
		require.Nil(t, w.place().Search)
		require.Equal(t, model.Unknown, j.cause())
		require.Contains(t, j.Why(), "the search reached its limit")
		require.Zero(t, w.round.Wake, "nothing has changed")

		w.putWorker(model.Worker{Name: fmt.Sprint("small-", i), Capacity: cpus(1)})
		require.Nil(t, w.place().Search)
		require.Equal(t, w.now.Add(pause), w.round.Wake)
		w.now = w.round.Wake
	}
	w.settle()
	require.Zero(t, j.waiting())
}

func TestAJobThatIsNoGangTakesWhatItCanAfterItsSearch(t *testing.T) {
	w := newWorld(t, fleet(4, 4)...)
	j := w.submit(ring(false))
	w.settle()
	require.Len(t, j.tasks, 4)
	require.Equal(t, model.Infeasible, j.cause())

	w = newWorld(t, fleet(7, 7)...)
	j = w.submit(tricky("a", false))
	w.giveUp()
	require.Empty(t, j.tasks)
	w.after(time.Hour)
	require.Len(t, j.tasks, 5)
	require.Equal(t, model.Unknown, j.cause())
}
