package manifest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

func TestReservationsReadAsTyped(t *testing.T) {
	for _, arrival := range []string{"2030-01-10T22:00:00Z", `"2030-01-10t22:00:00z"`, "2030-01-10 23:00:00+01:00"} {
		m, err := manifest.ParseAs("ana", manifest.File{Name: "f", Data: []byte(`kind: reservation
name: nightly
queue: root.data
arrival: ` + arrival + `
deadline: 2030-01-11T06:00:00Z
order: noGap
every: 24h
timeZone: Europe/Berlin
onExpiry: stop
stages: [{resources: {cpu: 1}, count: 40, gang: 10, duration: 1h, pools: gpu}]
---
{kind: Job, name: etl, reservation: ana/nightly, perOccurrence: true, groups: [{name: g, stage: 0}]}
`)})
		require.NoError(t, err)
		require.Equal(t, []model.Reservation{{
			Name: "nightly", User: "ana", Queue: "root.data", Order: model.NoGap, OnExpiry: model.StopOnExpiry,
			Arrival: time.Date(2030, 1, 10, 22, 0, 0, 0, time.UTC), Deadline: time.Date(2030, 1, 11, 6, 0, 0, 0, time.UTC),
			Every: model.Duration(24 * time.Hour), TimeZone: "Europe/Berlin",
			Stages: []model.Stage{{Resources: model.Resources{"cpu": model.Unit}, Count: 40, Gang: 10, Duration: model.Duration(time.Hour), Pools: []string{"gpu"}}},
		}}, m.Reservations)
		require.Equal(t, m.Reservations[0].ID(), m.Jobs[0].ReservationID())
	}
}

func TestInvalidReservationsNameTheLineAndField(t *testing.T) {
	const (
		window = "kind: Reservation\nname: r\narrival: 2030-01-10T22:00:00Z\ndeadline: 2030-01-11T06:00:00Z\n"
		valid  = window + "stages: [{duration: 1h}]\n"
	)
	for text, want := range map[string]string{
		window:                                           "1: stages: is required",
		window + "stages: []":                            "5: stages: must list at least one",
		window + "stages: [{count: 2}]":                  "5: stages[0].duration: is required",
		window + "stages: [{duration: 0s}]":              "5: stages[0].duration: must be more than 0s",
		window + "stages: [{duration: 1h, gang: 2}]":     "5: stages[0].gang: the count of 1 is not a whole number of gangs of 2",
		valid + "order: serial":                          `6: order: must be all, any, sequence or noGap, not "serial"`,
		valid + "until: 2030-02-01T00:00:00Z":            "6: until: has no meaning without every",
		valid + "until: 2030-02-01":                      `6: until: "2030-02-01" is not a time with seconds and an offset`,
		valid + "every: 1m\nuntil: 2030-02-01T00:00:00Z": "7: until: makes 30360 occurrences, and the limit is 2000",
		valid + "timeZone: Local":                        `6: timeZone: "Local" is not the name of a time zone`,
		valid + "timeZone: Berlin":                       `6: timeZone: "Berlin" is not the name of a time zone`,
		"{kind: Reservation, name: r, arrival: 2030-01-02T00:00:00Z, deadline: 2030-01-01T00:00:00Z, stages: []}": "1: deadline: must be after the arrival",
		"{kind: Reservation, name: r, every: 1h, deadline: 2030-01-01T00:00:00Z, stages: []}":                     "1: every: needs an arrival",
		"{kind: Queue, name: root.a, reservable: {capacity: {cpu: 1}, userMax: 50}}":                              "1: reservable.userMax: must be from 0 to 1, not 50",
	} {
		_, err := manifest.Parse(manifest.File{Name: "f", Data: []byte(text)})
		require.ErrorContains(t, err, "f:"+want)
	}
}
