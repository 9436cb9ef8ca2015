package main

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model"
)

// Summer time begins in Berlin on this night.
var evening = time.Date(2027, 3, 27, 19, 7, 0, 0, time.UTC)

// timelineOf has a pipeline that takes half of the queue and then a quarter, and one booking of a thousandth of it for a millisecond.
func timelineOf(span time.Duration) *admin.Timeline {
	queues := &model.Queues{}
	queues.Put(model.Queue{Name: model.DefaultQueue, Reservable: &model.Reservable{Capacity: model.Resources{"cpu": 1000 * model.Unit}}})
	task := model.Stage{Resources: model.Resources{"cpu": model.Unit}}
	at := func(tenths time.Duration) time.Time { return evening.Add(span / 10 * tenths) }
	calendar := admin.PlannedCalendar(queues, []model.Verdict{
		{User: "ana", Name: "pipeline", Accepted: true, Bookings: []model.Booking{{Start: at(4), End: at(7), Count: 500}, {Stage: 1, Start: at(7), End: at(10), Count: 250}}},
		{User: "bo", Name: "blink", Accepted: true, Bookings: []model.Booking{{Start: at(2), End: at(2).Add(time.Millisecond), Count: 1}}},
	}, []model.Reservation{
		{User: "ana", Name: "pipeline", Stages: []model.Stage{task, task}}, {User: "bo", Name: "blink", Stages: []model.Stage{task}},
	}, nil)
	return &calendar.Timelines(model.RootQueue, evening, time.Time{})[0]
}

func berlin(t *testing.T) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	return zone
}

func TestTimelineIsDrawn(t *testing.T) {
	require.Equal(t, `root.default from 2027-03-27T20:07:00+01:00 to 2027-03-28T07:07:00+02:00
█ booked, · free; a column is 10m, and shows its peak

cpu: at most 500 booked and 500 free, first at 2027-03-28T00:07:00+01:00
        1000 │·····························································
             │·····························································
             │························███████████████████··················
           0 │············▁···········█████████████████████████████████████
             └┬───────────┬───────────┬─────────────────┬───────────┬──────
              20:00       22:00       Mar 28            04:00       06:00
    bo/blink │            ━
ana/pipeline │                        000000000000000000+111111111111111111
`, drawTimeline(timelineOf(10*time.Hour), 80, berlin(t)))
}

func TestTimelineFitsAndLosesNoBooking(t *testing.T) {
	for span := time.Second; span < 170*365*day; span += span / 3 {
		for _, width := range []int{40, 57, 80, 200} {
			chart := drawTimeline(timelineOf(span), width, berlin(t))
			for line := range strings.SplitSeq(chart, "\n") {
				require.LessOrEqual(t, utf8.RuneCountInString(line), width, chart)
			}
			require.Regexp(t, `0 │·+▁+·+█+\n`, chart)
			require.Regexp(t, `bo/blink │ +━+\n`, chart)
		}
	}
}
