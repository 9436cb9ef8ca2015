package bench_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// hours books some tasks of a stage from one hour until another.
func hours(stage, count int, from, to float64) model.Booking {
	at := func(hour float64) time.Time { return origin.Add(time.Duration(hour * float64(time.Hour))) }
	return model.Booking{Stage: stage, Count: count, Start: at(from), End: at(to)}
}

// requireSharpAuditor shows it a breach of each rule, since a row is only as good as its judge.
func requireSharpAuditor(t testing.TB) {
	v := venue{workers: 4, span: day, step: time.Hour, window: 4 * time.Hour, userMax: 0.5, userAverage: 0.25}
	stage := model.Stage{Resources: bulk{10, 16}.resources(), Count: 4, Gang: 2, Duration: model.Duration(time.Hour)}
	small := model.Stage{Resources: bulk{1, 4}.resources(), Duration: stage.Duration}
	request := func(name, user string) *model.Reservation {
		return &model.Reservation{Name: name, User: user, Order: model.NoGap, Arrival: origin, Deadline: origin.Add(day), Stages: []model.Stage{stage, small}}
	}
	plan := promises{
		"others": {request("others", "bo"), []model.Booking{hours(0, 3, 5, 6), hours(0, 4, 10, 11), hours(1, 8, 10, 11)}},
		"own":    {request("own", "ana"), []model.Booking{hours(0, 3, 20, 21)}},
	}
	chain := func(from float64) []model.Booking {
		return []model.Booking{hours(0, 2, from, from+1), hours(0, 2, from+1, from+2), hours(1, 1, from+2, from+3)}
	}
	for want, bookings := range map[flaw][]model.Booking{
		"": chain(0), "window": chain(22), "step": chain(0.5), "workers": chain(4), "capacity": chain(9), "userAverage": chain(17),
		"gang":    {hours(0, 1, 0, 1), hours(0, 3, 1, 2), hours(1, 1, 2, 3)},
		"count":   chain(0)[1:],
		"stages":  chain(0)[:2],
		"order":   append(chain(0)[:2], hours(1, 1, 1, 2)),
		"gap":     append(chain(0)[:2], hours(1, 1, 3, 4)),
		"userMax": {hours(0, 4, 0, 1), hours(1, 1, 1, 2)},
	} {
		require.Equal(t, want, newAuditor(v, oddSizes).audit(promise{request("new", "ana"), bookings}, plan))
	}

	p := packer{menu: []bulk{{7, 1}, {5, 1}, {4, 1}}, known: map[packing]bool{}}
	require.True(t, p.fits(tally{2, 2, 2}, 2), "the largest first would put 7 with 7")
	require.False(t, p.fits(tally{1, 5, 0}, 2))
}
