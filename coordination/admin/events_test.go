package admin_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/testproxy"
	"github.com/coordinator/coordinator/model"
)

// followEvents returns a function that waits for so many more.
func followEvents(t *testing.T, c *coordtest.Cluster, client *admin.Client, filter admin.EventFilter) (next func(int) []model.Event) {
	t.Helper()
	followed, done := make(chan model.Event, 100), make(chan error)
	go func() {
		done <- client.FollowEvents(t.Context(), filter, c.Logger, func(events []model.Event) error {
			for _, e := range events {
				followed <- e
			}
			return nil
		})
	}()
	t.Cleanup(func() { require.ErrorIs(t, <-done, context.Canceled) })
	return func(n int) (events []model.Event) {
		t.Helper()
		for range n {
			select {
			case e := <-followed:
				events = append(events, e)
			case <-time.After(time.Minute):
				require.FailNow(t, "an event did not come", "after %v", events)
			}
		}
		return events
	}
}

func TestFollowerGetsEachEventOnceThroughFailoverAndCompaction(t *testing.T) {
	t.Parallel()
	c := coordtest.StartEtcd(t)
	stop := c.StartCoordinator(leader.Config{Name: "first"})
	link := testproxy.Start(t, c.Endpoints[0])
	next := followEvents(t, c, admin.New(c.Connect(link.URL), ""), admin.EventFilter{})
	followed := next(1)

	link.Cut()
	for i := range 40 { // more than a page
		if i == 20 {
			stop()
			c.StartCoordinator(leader.Config{Name: "second"})
		}
		c.Apply(fmt.Sprintf("{kind: Pool, name: p%d}", i))
		c.Wait()
	}
	now, err := c.Client.Get(t.Context(), "any")
	require.NoError(t, err)
	_, err = c.Client.Compact(t.Context(), now.Header.Revision)
	require.NoError(t, err)
	link.Mend()
	followed = append(followed, next(41)...)
	c.Apply("{kind: Queue, name: root.last}")
	followed = append(followed, next(1)...)

	stored, err := c.Admin.Events(t.Context(), admin.EventFilter{})
	require.NoError(t, err)
	require.Equal(t, stored, followed)
	require.Equal(t, "queue root.last was applied", followed[42].Message)
}

// putEvents writes a page in which each event is of the worker named after its number, and as many seconds after a time.
func putEvents(t *testing.T, c *coordtest.Cluster, page int, after time.Time, first, last int64) {
	t.Helper()
	var record records.EventRecord
	for n := first; n <= last; n++ {
		record.Events = append(record.Events, model.Event{
			Sequence: n, Time: after.Add(time.Duration(n) * time.Second), Kind: model.KindWorker, Action: model.ActionJoined, Count: 1,
			Objects: []model.Ref{model.KindWorker.Named(fmt.Sprint("w", n))},
		})
	}
	_, err := c.Client.Put(t.Context(), records.Under("").Events(page), string(records.Encode(&record)))
	require.NoError(t, err)
}

func numbers(events []model.Event) (text string) {
	for _, e := range events {
		if e.Action == model.ActionMissed {
			text += fmt.Sprintf("(missed %d) ", e.Count)
		} else {
			text += fmt.Sprint(e.Sequence, " ")
		}
	}
	return text
}

func TestFollowerSaysWhatItHasMissed(t *testing.T) {
	t.Parallel()
	c, began := coordtest.StartEtcd(t), time.Now()
	putEvents(t, c, 0, began, 5, 6)
	next := followEvents(t, c, c.Admin, admin.EventFilter{})
	require.Equal(t, "5 6 ", numbers(next(2)))

	putEvents(t, c, 0, began, 9000, 9001) // the ring has gone round
	require.Equal(t, "(missed 8993) 9000 9001 ", numbers(next(3)))

	_, err := c.Client.Delete(t.Context(), records.Under("").Of(records.EventPage), clientv3.WithPrefix())
	require.NoError(t, err)
	putEvents(t, c, 0, began.Add(24*time.Hour), 1, 2) // as after a restore
	require.Equal(t, "(missed 0) 1 2 ", numbers(next(3)))
	putEvents(t, c, 0, began.Add(24*time.Hour), 1, 3)
	require.Equal(t, "3 ", numbers(next(1)))
}

func TestEventFilters(t *testing.T) {
	t.Parallel()
	c, began := coordtest.StartEtcd(t), time.Now()
	putEvents(t, c, 255, began, 11, 12)
	putEvents(t, c, 0, began, 13, 14)
	_, err := c.Client.Put(t.Context(), records.Under("").Events(7), "garbage")
	require.NoError(t, err)
	for _, test := range []struct {
		filter admin.EventFilter
		want   string
	}{
		{admin.EventFilter{}, "11 12 13 14 "},
		{admin.EventFilter{Object: model.KindWorker.Named("w12")}, "12 "},
		{admin.EventFilter{Object: model.KindWorker.Named(""), Last: 1}, "14 "},
		{admin.EventFilter{Object: model.KindSet.Named("")}, ""},
		{admin.EventFilter{Since: began.Add(13 * time.Second)}, "13 14 "},
		{admin.EventFilter{After: 12}, "13 14 "},
		{admin.EventFilter{After: 14}, ""},
		{admin.EventFilter{After: 3, Object: model.KindWorker.Named("w14")}, "(missed 7) 14 "},
		{admin.EventFilter{After: 500}, "(missed 0) 11 12 13 14 "},
	} {
		events, err := c.Admin.Events(t.Context(), test.filter)
		require.NoError(t, err)
		require.Equal(t, test.want, numbers(events), "%+v", test.filter)
	}
}
