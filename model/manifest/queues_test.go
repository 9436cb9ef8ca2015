package manifest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

var (
	fullQueue = model.Queue{
		Name: "root.data", Weight: 2.5,
		Reservable: &model.Reservable{
			Capacity: model.Resources{"cpu": 100 * model.Unit}, Step: model.Duration(time.Minute), UserMax: 0.5, UserAverage: 0.25,
			Window: model.Duration(time.Hour), Grace: model.Duration(5 * time.Minute),
		},
		Bounds:         model.Bounds{Min: model.Resources{"cpu": 10_000}, Max: model.Resources{"cpu": 100_000, "memory": 1000 << 30}},
		Pools:          map[string]model.Bounds{"gpu": {Min: model.Resources{"gpu": 8000}, Max: model.Resources{"gpu": 16_000}}},
		MaxRunningJobs: new(0), Order: model.FIFO, Users: []string{"ana", "*"}, MaxPriority: new(-1), Closed: true,
		Preemption: model.Preemption{
			BelowMin: new(model.Wait(0)), BelowShare: new(model.Never), Threshold: new(0.8),
			Priority: new(model.Wait(time.Minute)), StopTimeout: new(model.Duration(30 * time.Second)),
		},
	}
	fullUser = model.User{
		Name: "*", MaxRunningJobs: new(3), Cap: model.Cap{Max: model.Resources{"cpu": 20_000}},
		Pools: map[string]model.Cap{"gpu": {Max: model.Resources{"gpu": 0}}},
	}
)

func TestWhatAQueueLeavesOutStaysUnsaid(t *testing.T) {
	m, err := parse("[{kind: Queue, name: root}, {kind: Queue, name: root.a, closed: false}, {kind: User, name: ana}]")
	require.NoError(t, err)
	require.Equal(t, []model.Queue{{Name: "root"}, {Name: "root.a"}}, m.Queues)
	require.Equal(t, []string{"root.a"}, m.Opened)
	require.Equal(t, []model.User{{Name: "ana"}}, m.Users)
}

func TestBadQueueAndUserFields(t *testing.T) {
	const queue, user = "kind: Queue\nname: root.a\n", "kind: User\nname: ana\n"
	const star = `a bare * is not text in YAML; put it in quotes: "*"`
	for _, test := range [][2]string{
		{"kind: Queue\nname: data", `2: name: "data" must be a whole path from the root, such as "root.data" or "root.PARENT.data"`},
		{queue + "---\n" + queue, `5: name: Queue "root.a" is already declared at f.yaml:1`},
		{queue + "weight: 0", "3: weight: must be above 0; for a queue that gets next to nothing"},
		{queue + "weight: 2e6", "3: weight: must be from 0.001 to 1000000, not 2000000"},
		{queue + "weight: NaN", "3: weight: must be from 0.001"},
		{queue + "users: []", "3: users: must list at least one; leave it out for those of the parent"},
		{queue + "users: ana, bo", `3: users: "ana, bo" must start with`},
		{queue + "users: [ana, *]", "3: " + star},
		{queue + "maxRunningJobs: -1", "3: maxRunningJobs: must be a whole number from 0"},
		{queue + "order: fair", `3: order: must be drf or fifo, not "fair"`},
		{queue + "max: {cpu: 1}\nmin:\n  cpu: 2", "5: min.cpu: 2 is above the max of 1"},
		{queue + "pools: {gpu: {gpu: 8}}", `3: pools.gpu.gpu: unknown field "gpu"; expected one of max, min`},
		{queue + "min: {cpu: 1}\npools: {default: {max: {cpu: 2}}}", "4: pools.default: has its bounds outside pools too"},
		{queue + "preemption: {belowMin: 10}", `3: preemption.belowMin: "10" is not a duration with a unit, such as 90s or 1h30m, nor never`},
		{queue + "preemption: {priority: -1ns}", "3: preemption.priority: must be from 0s"},
		{queue + "preemption: {threshold: 50}", "3: preemption.threshold: must be from 0 to 1, not 50"},
		{queue + "preemption: {stopTimeout: 0s}", "3: preemption.stopTimeout: must be more than 0s"},
		{queue + "reservable: {step: 1m}", "3: reservable.capacity: is required"},
		{"kind: User\nname: *\nmaxRunningJobs: 1", "2: " + star},
		{"kind: User\nname: *", "2: " + star},
		{"{kind: User, name: *}", "1: " + star},
		{user + "min: {cpu: 1}", `3: min: unknown field "min"; expected one of`},
		{user + "---\n" + user, `5: name: User "ana" is already declared`},
	} {
		_, err := parse(test[0])
		require.ErrorContains(t, err, "f.yaml:"+test[1])
	}
}

func TestARefusalIsPlacedAtItsField(t *testing.T) {
	m, err := parse(`kind: Job
name: j
queue: root.dta
priority: 5
groups: [{name: g}]
---
{kind: Job, name: k, groups: [{name: g}]}
---
{kind: Queue, name: root.data}`)
	require.NoError(t, err)
	var queues model.Queues
	require.EqualError(t, m.FindQueues(&queues), `f.yaml:3: queue: there is no queue "root.dta"; did you mean "root.data"?`)
	queues.Put(model.Queue{Name: "root.dta.implies"})
	require.NoError(t, m.FindQueues(&queues))

	queues.Put(model.Queue{Name: "root", MaxPriority: new(1), Closed: true})
	require.ErrorContains(t, m.Refusal(0, queues.Admit(&m.Jobs[0], true)), "f.yaml:4: priority: 5 is above")
	require.EqualError(t, m.Refusal(1, queues.Admit(&m.Jobs[1], true)), "f.yaml:7: queue: queue root.default is closed to new jobs")
}
