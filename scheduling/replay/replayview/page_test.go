package replayview_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/scheduling/replay"
	"github.com/coordinator/coordinator/scheduling/replay/replayview"
)

func ExampleTable() {
	fmt.Println(replayview.Table("USER", []replay.Row{{Name: "ana", Share: 1, Figures: replay.Figures{Jobs: 2, Work: 1.5}}})[1][:4])
	// Output: [ana 2 1.5 100.0%]
}

// pageOf has a job for each name, which is its user's and its queue's.
func pageOf(t *testing.T, lasts time.Duration, names ...string) string {
	t.Helper()
	h := &replay.History{Workers: 1, CPU: float64(len(names)), Queues: names, Skipped: replay.Skips{{Kind: replay.Refused, Reason: names[0]}}}
	for _, name := range names {
		h.Outcomes = append(h.Outcomes, replay.Outcome{
			Job:    &replay.Job{User: name, Queue: name, Tasks: 1, RunTime: lasts},
			Stints: []replay.Stint{{Span: replay.Span{To: lasts}, Tasks: 1}},
		})
	}
	var page strings.Builder
	require.NoError(t, replayview.Page(&page, replayview.About{Log: names[0], Manifests: names, Speed: 1}, h, h.Report()))
	return page.String()
}

func TestTextStaysText(t *testing.T) {
	page := pageOf(t, time.Hour, `</text><script>"&`)
	require.NotContains(t, page, "<script")
	require.Contains(t, page, "<h1>Replay of &lt;/text&gt;&lt;script&gt;")
	require.Regexp(t, `<text[^>]*>&lt;/text&gt;&lt;script&gt;`, page)
	require.NotRegexp(t, `src=|href=|url\(|@import`, page)
}

func TestAnySpanHasItsCharts(t *testing.T) {
	for lasts, lastTick := range map[time.Duration]string{time.Millisecond: "1s", 59 * time.Minute: "60m", 99 * 365 * 24 * time.Hour: "40000d"} {
		page := pageOf(t, lasts, "a")
		require.Equal(t, 4, strings.Count(page, "<svg"))
		require.Contains(t, page, ">"+lastTick+"</text>")
		require.NotContains(t, page, "NaN")
	}
}

func TestTheSmallestAreDrawnTogether(t *testing.T) {
	var names []string
	for i := range 30 {
		names = append(names, fmt.Sprint("a-long-name-", i))
	}
	page := pageOf(t, time.Hour, names...)
	require.Contains(t, page, "</i>21 others</li>")
	require.Contains(t, page, ">13 others</text>")
	require.Contains(t, page, "<td>a-long-name-29</td>")
}
