package manifest_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

var (
	fullGroup = model.Group{
		Name: "parse", Count: new(300), Resources: model.Resources{"cpu": 100}, Selector: model.Selector{"disk": {"ssd"}},
		Pools: []string{"default", "gpu"}, MaxPer: map[model.Scope]int{"worker": 10, "rack": 100}, MinDomains: map[model.Scope]int{"zone": 2},
		Prefer: []string{"w-1"}, Avoid: []string{"w-2"}, Locality: []model.Ask{{Worker: "w-3"}, {Rack: "r1", Count: 5, Strict: true}},
		Params: model.NewParams(map[string]string{"input": "s3://bucket/day-1"}), TimeLimit: model.Duration(2 * time.Hour), After: []string{"fetch"}, Stage: new(1),
	}
	// It cannot be long-running as well, since it has retries and an order.
	fullJob = model.Job{
		Name: "etl", User: "ana", Queue: "root.data", Priority: -3, Gang: true, Policy: model.Spread, Groups: []model.Group{{Name: "fetch"}, fullGroup},
		Reservation: "nightly", PerOccurrence: true,
		Apart: []model.Rule{
			{Groups: []model.GroupRef{{Group: "parse"}, {Group: "fetch"}}, Scope: model.SlotScope},
			{Groups: []model.GroupRef{{Group: "parse"}, {Job: "web", Group: "front"}, {User: "bo", Job: "web", Group: "front"}}},
		},
		Together: []model.Rule{{Groups: []model.GroupRef{{Group: "parse"}, {Group: "fetch"}}, Scope: "zone"}},
		Retries:  new(0), Backoff: model.Duration(5 * time.Second), Grace: model.Duration(time.Minute), Retention: model.Duration(time.Hour),
		LocalityWait: model.LocalityWait{Worker: new(model.Duration(0)), Rack: new(model.Duration(10 * time.Second))},
		Search:       model.SearchLimit{Steps: 5_000_000_000, Time: model.Duration(2 * time.Second)},
	}
	fullPool = model.Pool{Name: "gpu", Lend: true}
)

func parseAs(user, text string) (*manifest.Manifest, error) {
	return manifest.ParseAs(user, manifest.File{Name: "f.yaml", Data: []byte(text)})
}

func TestJobsKeepTheirOrderAndBelongToTheReader(t *testing.T) {
	const jobs = `- {kind: Job, name: web, longRunning: true, groups: [{name: g, count: 0}]}
- {kind: Job, name: web, user: bo, groups: [{name: g}]}
- {kind: Job, name: api, groups: [{name: g}]}`
	m, err := parseAs("ana", jobs)
	require.NoError(t, err)
	require.Equal(t, []model.Job{
		{Name: "web", User: "ana", LongRunning: true, Groups: []model.Group{{Name: "g", Count: new(0)}}},
		{Name: "web", User: "bo", Groups: []model.Group{{Name: "g"}}},
		{Name: "api", User: "ana", Groups: []model.Group{{Name: "g"}}},
	}, m.Jobs)

	_, err = parseAs("bo", jobs)
	require.EqualError(t, err, `f.yaml:2: name: Job "bo/web" is already declared at f.yaml:1`)
	_, err = parseAs(`CORP\ana`, jobs)
	require.ErrorContains(t, err, "f.yaml:1: user: is required, since your own name cannot stand in")
}

func TestPrintedTasksCanBeFedBack(t *testing.T) {
	task := model.Task{User: "bo", Job: "web", Group: "g", Index: 3, Slot: 2, Devices: model.Devices{"gpu": {"1"}}}
	live := task
	live.Attempt = 2
	printed, err := json.Marshal(model.Assignment{Worker: "w", Task: &live, Token: 7, State: model.Ready})
	require.NoError(t, err)
	m, err := parseAs("ana", `- {kind: Assignments, name: a, items: [`+string(printed)+`,
    {worker: w, job: web, group: g, index: 0}, {worker: w, job: theirs, group: g, index: 1}]}
- {kind: Job, name: web, groups: [{name: g}]}`)
	require.NoError(t, err)
	require.Equal(t, []model.Assignment{
		{Worker: "w", Task: &task},
		{Worker: "w", Task: &model.Task{User: "ana", Job: "web", Group: "g", Slot: model.AnySlot}},
		{Worker: "w", Task: &model.Task{Job: "theirs", Group: "g", Index: 1, Slot: model.AnySlot}},
	}, m.Assignments)
}

func TestBadJobFields(t *testing.T) {
	const job, group = "kind: Job\nname: j\ngroups: [{name: g}]\n", "kind: Job\nname: j\ngroups:\n- name: g\n  "
	const items = "kind: Assignments\nname: a\nitems:\n- "
	for _, test := range [][2]string{
		{"kind: Job\nname: j", "1: groups: is required"},
		{"kind: Job\nname: j\ngroups: []", "3: groups: must list at least one"},
		{"kind: Job\nname: j\ngroups: {name: g}", "3: groups: must be a list"},
		{job + "queue: data", `4: queue: "data" must be a whole path from the root, such as "root.data" or "root.PARENT.data"`},
		{job + "user: bo\nreservation: ana/nightly", `5: reservation: is "ana"'s, and only its owner's jobs can use it; this job is bo's`},
		{job + "perOccurrence: true", "4: perOccurrence: has no meaning in a job that names no reservation"},
		{job + "user: a/b", `4: user: "a/b" must start with`},
		{job + "priority: high", "4: priority: must be a whole number from -2147483648"},
		{job + "policy: Pack", `4: policy: must be pack or spread, not "Pack"`},
		{job + "backoff: 0s", "4: backoff: must be above 0"},
		{job + "retention: 0s", "4: retention: must be above 0"},
		{job + "localityWait: 3s", "4: localityWait: must be a mapping"},
		{job + "localityWait: {rack: -1s}", "4: localityWait.rack: must be from 0s"},
		{job + "search: {steps: 0}", "4: search.steps: must be above 0"},
		{job + "search: {time: 0s}", "4: search.time: must be above 0"},
		{job + "apart:\n- {scope: rack}", "5: apart[0].groups: is required"},
		{job + "apart:\n- groups:\n  - g\n  - a//b", `7: apart[0].groups[1]: "a//b" is not group, job/group or user/job/group`},
		{job + "together:\n- groups: [g]\n- groups: [g, h]", `6: together[1].groups[1]: the job has no group "h"`},
		{job + "apart: [{groups: [g], scope: Slot}]", `4: apart[0].scope: "Slot" would be a label's name; did you mean "slot"?`},
		{group + "maxPer: {WORKER: 1}", `5: groups[0].maxPer.WORKER: "WORKER" would be a label's name`},
		{group + "stage: 1", "5: groups[0].stage: has no meaning in a job that names no reservation"},
		{group + "cuont: 1", `5: groups[0].cuont: unknown field "cuont"; did you mean "count"?`},
		{group + "count: 1000001", "5: groups[0].count: must be a whole number from 0 to 1000000"},
		{group + "pools: []", "5: groups[0].pools: must list at least one"},
		{group + "maxPer: {worker: 0}", "5: groups[0].maxPer.worker: must be from 1"},
		{group + "timeLimit: 0s", "5: groups[0].timeLimit: must be above 0"},
		{group + "locality: [{rack: r, count: 0}]", "5: groups[0].locality[0].count: must be above 0"},
		{group + "after: g", `5: groups[0].after: "g" cannot succeed before`},
		{"kind: Pool\nname: a b", `2: name: "a b" must start with`},
		{"kind: Pool\nname: p\n---\nkind: Pool\nname: p", `5: name: Pool "p" is already declared`},
		{"kind: Worker\nname: w\ndevices: {gpu: 2}", "3: devices.gpu: must be a list"},
		{"kind: Worker\nname: w\ncapacity: {gpu: 2}\ndevices: {gpu: [a]}", "4: devices.gpu: lists 1, but the capacity is 2"},
		{items + "{worker: w, job: j, group: g}", "4: items[0].index: is required"},
		{items + "{worker: w, group: g, index: 0}", "4: items[0].job: is required"},
		{items + "{worker: w, job: j, group: g, index: 0, role: primary}", "4: items[0].role: unknown field"},
	} {
		_, err := parse(test[0])
		require.ErrorContains(t, err, "f.yaml:"+test[1])
	}
}
