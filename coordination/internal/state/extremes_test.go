package state_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/searcher"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/scheduling"
)

// Each of these workers has the greatest amount, so any two are beyond 64 bits.
const greatWorkers = `
- {kind: Worker, name: w, count: 12, capacity: {m: 8Pi}, weight: 1000, slots: 2147483647, maxReplicas: 2147483647, maxMoving: 2147483647}`

func TestTotalsOfTheGreatestValuesDoNotOverflow(t *testing.T) {
	const year = "8760h"
	for name, test := range map[string]struct {
		manifests string
		// placed counts the replicas of each set and the tasks of each job, and booked says which reservations are.
		placed map[string]int
		booked map[string]bool
	}{
		"replicas": {
			manifests: `
- {kind: PartitionSet, name: s, partitions: 9, replicas: 3, resources: {m: 4Pi}, spread: zone, grace: ` + year + `, maxMoving: 2147483647}`,
			placed: map[string]int{"s": 24},
		},
		"replicas that ask for far more": {
			manifests: `
- {kind: PartitionSet, name: s, partitions: 2000, resources: {m: 8Pi}}`,
			placed: map[string]int{"s": 12},
		},
		"loads": {
			manifests: `
- {kind: Worker, name: light, weight: 0.01}
- {kind: PartitionSet, name: s, replicas: 12, partitions: [{name: a, load: 1e18}, {name: b, load: 1e18}, {name: c, load: 0}]}`,
			placed: map[string]int{"s": 36},
		},
		"shares": {
			manifests: `
- {kind: Queue, name: root.a, weight: 1000000}
- {kind: Queue, name: root.b, weight: 500000, maxRunningJobs: 2147483647}
- {kind: Job, name: a, queue: root.a, priority: 2147483647, groups: [{name: g, count: 1000000, resources: {m: 8Pi}, timeLimit: ` + year + `}]}
- {kind: Job, name: b, queue: root.b, priority: -2147483648, groups: [{name: g, count: 1000000, resources: {m: 8Pi}}]}`,
			placed: map[string]int{"a": 8, "b": 4},
		},
		"guarantees and caps": {
			manifests: `
- {kind: Queue, name: root.a, weight: 0.001, min: {m: 8Pi}}
- {kind: Queue, name: root.b, weight: 0.001, min: {m: 8Pi}, max: {m: 8Pi}}
- {kind: Queue, name: root.c, weight: 1000000}
- {kind: User, name: capped, max: {m: 8Pi}}
- {kind: Job, name: a, queue: root.a, groups: [{name: g, count: 1000000, resources: {m: 4Pi}}]}
- {kind: Job, name: b, queue: root.b, groups: [{name: g, count: 1000000, resources: {m: 4Pi}}]}
- {kind: Job, name: u, queue: root.c, user: capped, groups: [{name: g, count: 1000000, resources: {m: 4Pi}}]}
- {kind: Job, name: c, queue: root.c, groups: [{name: g, count: 1000000, resources: {m: 4Pi}}]}`,
			placed: map[string]int{"a": 2, "b": 2, "u": 2, "c": 18},
		},
		"gangs": {
			manifests: `
- {kind: Job, name: vast, gang: true, groups: [{name: g, count: 2048, resources: {m: 8Pi}, maxPer: {worker: 2147483647}}]}
- {kind: Job, name: over, gang: true, groups: [{name: g, count: 12, resources: {m: 5Pi}}, {name: h, count: 6, resources: {m: 4Pi}}]}
- {kind: Job, name: full, gang: true, groups: [{name: g, count: 12, resources: {m: 5Pi}}, {name: h, count: 12, resources: {m: 3Pi}}]}`,
			placed: map[string]int{"full": 24},
		},
		"the least of the greatest": {
			manifests: `
- {kind: Job, name: fine, gang: true, groups: [{name: g, count: 300, resources: {m: 1m}}]}
- {kind: PartitionSet, name: s, partitions: 300, resources: {m: 1m}}`,
			placed: map[string]int{"fine": 300, "s": 300},
		},
		"bookings": {
			manifests: `
- {kind: Queue, name: root.default, reservable: {capacity: {m: 8Pi}, step: 1ms, window: ` + year + `}}
- {kind: Queue, name: root.mean, reservable: {capacity: {m: 8Pi}, userAverage: 0.5, window: ` + year + `}}
- {kind: Reservation, name: years, deadline: 2199-12-31T23:59:59Z, stages: [{resources: {m: 8Pi}, count: 160, duration: ` + year + `}]}
- {kind: Reservation, name: more, deadline: 2199-12-31T23:59:59Z, stages: [{resources: {m: 8Pi}, count: 11, duration: ` + year + `}]}
- {kind: Reservation, name: ages, deadline: 2199-12-31T23:59:59Z, stages: [{resources: {m: 8Pi}, count: 1000000, duration: ` + year + `}]}
- {kind: Reservation, name: wide, deadline: 2199-12-31T23:59:59Z, stages: [{resources: {m: 8Pi}, count: 2048, gang: 2048, duration: 1s}]}
- {kind: Reservation, name: half, queue: root.mean, deadline: 2031-01-02T00:00:00Z, stages: [{resources: {m: 4Pi}, duration: ` + year + `}]}
- {kind: Reservation, name: past, queue: root.mean, deadline: 2031-01-02T00:00:00Z, stages: [{resources: {m: 4Pi}, duration: 4000h}]}
- {kind: Reservation, name: again, queue: root.mean, user: bo, arrival: 2031-01-01T00:00:00Z, deadline: 2031-12-01T00:00:00Z, every: ` + year + `,
   until: 2199-01-01T00:00:00Z, stages: [{resources: {m: 2Pi}, duration: 4000h}]}`,
			placed: map[string]int{},
			booked: map[string]bool{"years": true, "more": false, "ages": false, "wide": false, "half": true, "past": false, "again": true},
		},
	} {
		manifests := []byte(greatWorkers + test.manifests)
		t.Run(name+" in a plan", func(t *testing.T) {
			m, err := manifest.Parse(manifest.File{Data: manifests})
			require.NoError(t, err)
			plan, err := scheduling.PlanOffline(scheduling.Proposal{
				Workers: m.Workers, Sets: m.PartitionSets, Queues: m.Queues, Users: m.Users, Jobs: m.Jobs, Reservations: m.Reservations,
			}, nil, start, searcher.Within(t.Context(), time.Minute))
			require.NoError(t, err)
			placed := map[string]int{}
			for _, a := range plan.Assignments {
				if a.Task != nil {
					a.Set = a.Job
				}
				placed[a.Set]++
			}
			require.Equal(t, test.placed, placed)
			for _, v := range plan.Reservations {
				require.Equal(t, test.booked[v.Name], v.Accepted, "%s: %s", v.Name, v.Reason)
			}
			require.NotRegexp(t, `[ "(:]-\d`, fmt.Sprint(plan.Jobs, plan.Queues, plan.PartitionSets))
		})
		t.Run(name+" under leaders", func(t *testing.T) {
			c := newCluster(t, manifests)
			require.NoError(t, c.lead())
			require.NoError(t, c.lead())
			require.Equal(t, test.placed, c.placed(t))
			for name, booked := range test.booked {
				user := map[bool]string{true: "bo", false: manifest.Anonymous}[name == "again"]
				status := c.stored[keys.Reservation(records.ReservationStatus, model.ReservationID{User: user, Name: name})].Value
				require.Equal(t, booked, bytes.Contains(status, []byte(`"state":"accepted"`)), name)
			}
		})
	}
}

func (c *cluster) placed(t *testing.T) map[string]int {
	t.Helper()
	placed := map[string]int{}
	for text, r := range c.stored {
		switch key := keys.Parse(text); key.Kind {
		case records.GrantPage:
			page, err := records.DecodePage(key, r.Value)
			require.NoError(t, err)
			for _, g := range page.Grants {
				placed[g.Set]++
			}
		case records.TaskPage:
			page, err := records.DecodeTaskPage(key, r.Value)
			require.NoError(t, err)
			for _, g := range page.Grants {
				placed[g.Name]++
			}
		default:
		}
	}
	return placed
}
