package history_test

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/internal/history"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func messages(events []model.Event) (all []string) {
	for _, e := range events {
		all = append(all, e.Message)
	}
	return all
}

func ExampleJournal() {
	wave := model.Decision{
		Subject: model.KindSet.Named("orders"), Action: model.ActionReplicasMoved, Count: 100,
		Cause: model.CauseWorkerDraining, By: model.KindWorker.Named("w7"),
	}
	var journal history.Journal
	for i := range 13 {
		now, settled := noon.Add(time.Duration(i)*100*time.Millisecond), i == 12
		journal.Add(now, wave)
		for _, event := range journal.Take(now, settled) {
			fmt.Println(event.Message)
		}
	}
	// Output:
	// 100 replicas of partition set orders move because worker w7 was told to drain
	// 1,200 replicas of partition set orders move because worker w7 was told to drain
}

func TestFloodIsCountedInFullAndHidesNothingElse(t *testing.T) {
	var (
		journal history.Journal
		events  []model.Event
		now     = noon
	)
	const jobs = 60_000 // in a minute
	for i := range jobs {
		now = now.Add(time.Millisecond)
		journal.Add(now, model.Decision{Subject: model.JobID{User: "ana", Name: fmt.Sprint("j", i)}.Ref(), Action: model.ActionStarted})
		if i == jobs/2 {
			journal.Add(now, model.Decision{Subject: model.KindWorker.Named("w"), Action: model.ActionLost})
			require.Contains(t, messages(journal.Take(now, false)), "worker w was lost")
		}
		events = append(events, journal.Take(now, false)...)
	}
	require.WithinRange(t, journal.Due(), now, now.Add(5*time.Second))
	events = append(events, journal.Take(now, true)...)
	require.Zero(t, journal.Due())

	counted := 0
	for _, e := range events {
		counted += e.Count
	}
	require.Equal(t, jobs, counted)
	require.Less(t, len(events), 100)
	require.Equal(t, "job ana/j19 started", events[19].Message)
	require.Equal(t, "ana/j19", events[19].Subject())
	require.Equal(t, "5,001 jobs started, such as ana/j20", events[20].Message)
	require.True(t, events[20].Partial)
	require.Empty(t, events[20].Subject())
}

func TestSummaryNamesOnlyACauseThatAllShare(t *testing.T) {
	var journal history.Journal
	for i := range 23 {
		journal.Add(noon, model.Decision{
			Subject: model.KindSet.Named(fmt.Sprint("s", i)), Action: model.ActionReplicasMoved, Count: 2,
			Cause: model.CauseWorkerLost, By: model.KindWorker.Named(fmt.Sprint("w", i)),
		}, model.Decision{Subject: model.KindWorker.Named("w"), Action: model.ActionJoined})
	}
	require.Len(t, journal.Take(noon, false), 40)
	require.Equal(t, []string{
		"6 replicas of 3 partition sets move because workers were lost, such as s20", "worker w joined (3 times)",
	}, messages(journal.Take(noon, true)))
}

// A store is the pages as etcd would hold them.
type store map[string]mirror.Record

// put gives revisions in no order, as if any page could have been repaired last.
func (s store) put(key string, value []byte) {
	s[key] = mirror.Record{Key: key, Value: value, Created: 1, Modified: 1 + int64(crc32.ChecksumIEEE(value))}
}

func (s store) all() []mirror.Record { return slices.Collect(maps.Values(s)) }

func TestHistoryIsBoundedAndGoesOnFromLeaderToLeader(t *testing.T) {
	for name, text := range map[string]string{"short": "x", "long": strings.Repeat("\u2028\"😀\x1b\n", 2000)} {
		t.Run(name, func(t *testing.T) {
			keys, pages, total := records.Under(""), store{}, int64(0)
			for term := int64(1); len(pages) < records.EventPages || keys.EventsIn(pages.all())[0].Sequence == 1; term++ {
				ring, damaged := history.OpenRing(keys, pages.all())
				require.Empty(t, damaged)
				require.True(t, ring.Begin(term))
				for i := range 5000/len(text) + 50 {
					var journal history.Journal
					for n := range 1 + i%3 {
						key := model.KindRecord.Named(fmt.Sprintf("%d%.1024s", n, text))
						journal.Add(noon, model.Decision{Subject: key, Action: model.ActionIgnored, Detail: text, Others: []model.Ref{{Name: fmt.Sprintf("%.1024s", text)}}})
						total++
					}
					ring.Append(journal.Take(noon, true), pages.put)
				}
				again, _ := history.OpenRing(keys, pages.all())
				require.False(t, again.Begin(term))
			}

			require.Len(t, pages, records.EventPages)
			for _, page := range pages {
				require.LessOrEqual(t, len(page.Value), records.EventPageBytes)
			}
			events := keys.EventsIn(pages.all())
			require.LessOrEqual(t, len(events), records.EventPages*records.EventsPerPage)
			for i, e := range events {
				require.Equal(t, total-int64(len(events)-1-i), e.Sequence)
				require.False(t, strings.ContainsAny(e.Message, "\x1b\n"))
			}
		})
	}
}
