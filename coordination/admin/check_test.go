package admin_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/internal/audit"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
	"github.com/coordinator/coordinator/scheduling/check"
)

// A forgery is a copy of a cluster's records, which is changed as if it had always been so.
type forgery struct {
	t      *testing.T
	stored map[string]mirror.Record
}

var defaultKeys = records.Under("")

func (f forgery) put(key string, value []byte) {
	r := f.stored[key]
	r.Key, r.Value, r.Created, r.Modified = key, value, max(r.Created, 1), max(r.Modified, 1)
	f.stored[key] = r
}

// replace changes the first such text in each record under a path.
func (f forgery) replace(path, old, with string) {
	replaced := false
	for key, r := range f.stored {
		if strings.HasPrefix(key, defaultKeys.Prefix()+path) && strings.Contains(string(r.Value), old) {
			f.put(key, []byte(strings.Replace(string(r.Value), old, with, 1)))
			replaced = true
		}
	}
	require.True(f.t, replaced, "nothing under %s has %s", path, old)
}

func (f forgery) incarnation(worker string) model.Incarnation {
	return model.Incarnation(f.stored[defaultKeys.Named(records.Registration, worker)].Created)
}

// grant gives a worker partition 0 of a set, on a page of its own.
func (f forgery) grant(worker, set string, replica int, role model.Role) {
	terms := model.Terms{Set: set, SetIncarnation: model.Incarnation(f.stored[defaultKeys.Named(records.SetSpec, set)].Created), Replica: replica, Role: role, Token: 1}
	page := model.Page{Incarnation: max(1, f.incarnation(worker)), Grants: []model.Grant{{Terms: terms, Partition: "0"}}}
	f.put(defaultKeys.Page(records.GrantPage, model.PageID{Worker: worker, Number: 9}), records.EncodePage(page))
}

// grantTasks gives c0 some tasks of the first group of some jobs, in slot 0.
func (f forgery) grantTasks(index int, devices model.Devices, jobs ...string) {
	const worker = "c0"
	page := model.TaskPage{Incarnation: f.incarnation(worker)}
	for _, name := range jobs {
		id := model.JobID{User: manifest.Anonymous, Name: name}
		work := &model.Work{GroupID: model.GroupID{JobID: id, Group: "g"}, Run: model.Incarnation(max(1, f.stored[defaultKeys.Job(records.JobSpec, id)].Created)), GroupSize: 9}
		page.Grants = append(page.Grants, model.TaskGrant{TaskTerms: model.TaskTerms{Work: work, Token: 1, Attempt: 1}, Index: index, Devices: devices})
	}
	f.put(defaultKeys.Page(records.TaskPage, model.PageID{Worker: worker, Number: 9}), records.EncodeTaskPage(page))
}

func rulesOf(breaches check.Breaches) (rules []model.RuleName) {
	for _, b := range breaches.Listed {
		rules = append(rules, b.Rule)
	}
	return slices.Compact(rules)
}

func TestCheckFindsEachPlantedFault(t *testing.T) {
	t.Parallel()
	c := startZones(t, fmt.Sprintf(`
- {kind: PartitionSet, name: s, partitions: 2, replicas: 2, selector: {zone: [a]}, resources: {cpu: 1}}
- {kind: Queue, name: root.q, reservable: {capacity: {cpu: 20}}}
- {kind: Reservation, name: r, queue: root.q, deadline: %s, stages: [{resources: {cpu: 2}, count: 2, gang: 2, duration: 1h, selector: {zone: a}}]}
- {kind: Job, name: pair, gang: true, groups: [{name: g, count: 2, selector: {zone: b}, maxPer: {worker: 1}}]}
- {kind: Job, name: two, groups: [{name: g, resources: {cpu: 1}, selector: {zone: b}}, {name: h, selector: {zone: b}}], apart: [{groups: [g, h]}]}`,
		time.Now().Add(48*time.Hour).Format(time.RFC3339)))
	report := must[check.Report](t)(c.Admin.Check(t.Context()))
	none := check.Breaches{Listed: []check.Breach{}}
	require.Equal(t, check.Report{Workers: 6, Replicas: 4, Tasks: 4, Bookings: 1, Violations: none, Pending: none, Tolerated: none}, report)
	sound := map[string]mirror.Record{}
	for _, r := range mirror.Records(must[*clientv3.GetResponse](t)(c.Client.Get(t.Context(), defaultKeys.Prefix(), clientv3.WithPrefix())).Kvs) {
		sound[r.Key] = r
	}

	const (
		pair, two = "specs/jobs/anonymous/pair", "specs/jobs/anonymous/two"
		booked    = "results/status/reservations/"
	)
	replacing := func(path, old, with string) func(forgery) { return func(f forgery) { f.replace(path, old, with) } }
	gpu := model.Devices{"gpu": {"0"}}
	for _, test := range []struct {
		rule  model.RuleName
		says  string
		plant func(forgery)
	}{
		{check.RuleOnePrimary, "may be its primary", replacing("results/grants/", `"standby"`, `"primary"`)},
		{check.RuleOnePrimary, "may be its primary", replacing("reports/", `"standby"`, `"primary"`)},
		{model.RuleOnePerWorker, "a0 has it twice", func(f forgery) { f.grant("a0", "s", 1, model.Standby) }},
		{model.RuleSelector, "on c0, which does not match", func(f forgery) { f.grant("c0", "s", 1, model.Standby) }},
		{check.RuleLiveWorker, "ghost, which has gone", func(f forgery) { f.grant("ghost", "s", 1, model.Standby) }},
		{check.RuleAskedFor, "its set has been deleted", func(f forgery) { f.grant("c0", "unknown", 0, model.Primary) }},
		{check.RuleAskedFor, "the set asks for 1", replacing("specs/sets/", `"replicas":2`, `"replicas":1`)},
		{model.RulePool, "in another pool", replacing("workers/a0", `"name"`, `"pool":"other","name"`)},
		{model.RuleAccepts, "does not accept", replacing("workers/a0", `"name"`, `"accepts":{"sets":["t"]},"name"`)},
		{model.RuleState, "a0, which is draining", replacing("workers/a0", `"name"`, `"draining":true,"name"`)},
		{model.RuleMaxReplicas, "2 replicas, and takes at most 1", replacing("workers/a0", `"maxReplicas":20`, `"maxReplicas":1`)},
		{model.RuleResources, "take 6 cpu, and it has 4", replacing("specs/sets/", `"cpu":"1"`, `"cpu":"3"`)},
		{model.RuleResources, "take 1 cpu, and it has 500m", replacing("workers/b", `"cpu":"4"`, `"cpu":"500m"`)},
		{model.RuleResources, "its group asks for", replacing(two, `"cpu":"1"`, `"cpu":"2"`)},
		{check.RuleTokens, "above the last", func(f forgery) {
			f.put(defaultKeys.Of(records.LastToken), records.Encode(&records.TokenRecord{Last: 5}))
		}},
		{check.RuleReadable, "not a valid record", replacing("results/grants/a0/", "{", "")},

		{check.RuleOneAttempt, "may be running it", func(f forgery) { f.grantTasks(0, nil, "pair") }},
		{model.RuleSelector, "fails the selector", func(f forgery) { f.grantTasks(0, nil, "pair") }},
		{check.RuleAskedFor, "does not ask for it", func(f forgery) { f.grantTasks(2, nil, "pair") }},
		{check.RuleAskedFor, "has ended or been deleted", func(f forgery) { f.grantTasks(0, nil, "unknown") }},
		{model.RuleSlots, "slot 0 serves 2 jobs", func(f forgery) { f.grantTasks(0, nil, "pair", "two") }},
		{model.RuleSlots, "which has 0", replacing("workers/b0", `"name"`, `"slots":0,"name"`)},
		{model.RuleDevices, `2 tasks have gpu "0"`, func(f forgery) { f.grantTasks(0, gpu, "pair", "two") }},
		{model.RuleDevices, "c0 does not list", func(f forgery) { f.grantTasks(0, gpu, "pair") }},
		{model.RuleMaxPer, `2 tasks in zone "b"`, replacing(pair, `"worker":1`, `"zone":1`)},
		{model.RuleMinDomains, "use 1 values", replacing(pair, `"maxPer":{"worker":1}`, `"minDomains":{"zone":2}`)},
		{model.RuleLocality, "lack 1", replacing(pair, `"maxPer":{"worker":1}`, `"locality":[{"worker":"c0","strict":true}]`)},
		{model.RuleApart, `share zone "b"`, replacing(two, `["g","h"]`, `["g","h"],"scope":"zone"`)},
		{model.RuleApart, "share worker", replacing(two, `["g","h"]`, `["g","pair/g"]`)},
		{model.RuleApart, `share zone "b"`, replacing(pair, `"gang":true`, `"apart":[{"groups":["g","g"],"scope":"zone"}]`)},
		{model.RuleTogether, "are in 2 values", replacing(two, `"apart"`, `"together"`)},
		{check.RuleGang, "1 of the 2 tasks", func(f forgery) { delete(f.stored, defaultKeys.Page(records.TaskPage, model.PageID{Worker: "b0"})) }},
		{check.RuleRunsOnce, "recorded as having succeeded", func(f forgery) {
			id := model.JobID{User: manifest.Anonymous, Name: "pair"}
			progress := model.Progress{Run: model.Incarnation(f.stored[defaultKeys.Job(records.JobSpec, id)].Created), Succeeded: [][2]int{{1, 1}}, Attempts: 1}
			f.put(defaultKeys.Block(records.Progress, model.BlockID{GroupID: model.GroupID{JobID: id, Group: "g"}}), records.Encode(&records.ProgressRecord{Progress: progress}))
		}},

		{check.RuleBooking, "bookings take 6 cpu", replacing(booked, `"a0":1`, `"a0":2`)},
		{check.RuleBooking, "seats for 3 of the 2", replacing(booked, `"a0":1`, `"a0":2`)},
		{check.RuleBooking, "seats on c0", replacing(booked, `"a0"`, `"c0"`)},
		{check.RuleBooking, "outside its window", replacing(booked, `"end":"2`, `"end":"3`)},
		{check.RuleBooking, "3 is reservable", replacing("specs/queues/", `"cpu":"20"`, `"cpu":"3"`)},
	} {
		f := forgery{t, maps.Clone(sound)}
		test.plant(f)
		report := audit.Check(defaultKeys, slices.Collect(maps.Values(f.stored)), time.Now())
		assert.True(t, slices.ContainsFunc(report.Violations.Listed, func(b check.Breach) bool { return b.Rule == test.rule && strings.Contains(b.Reason, test.says) }),
			"no violation of %s says %q: %+v", test.rule, test.says, report)
	}
}

func TestCheckTellsAChangeFromAFault(t *testing.T) {
	t.Parallel()
	specs := func(zone string) string {
		return fmt.Sprintf(`[{kind: PartitionSet, name: s, partitions: 2, selector: {zone: %s}}, {kind: Job, name: j, groups: [{name: g, selector: {zone: %[1]s}}]}]`, zone)
	}
	c := startZones(t, specs("a"))
	requireRules := func(pending, tolerated []model.RuleName) {
		report := must[check.Report](t)(c.Admin.Check(t.Context()))
		require.Equal(t, [][]model.RuleName{nil, pending, tolerated}, [][]model.RuleName{rulesOf(report.Violations), rulesOf(report.Pending), rulesOf(report.Tolerated)})
	}
	selector := []model.RuleName{model.RuleSelector}
	c.stopLeader()
	c.Apply(specs("b"))
	requireRules(selector, selector)

	must[admin.Outcome](t)(c.Admin.Pause(t.Context()))
	c.StartCoordinator(leader.Config{Name: "next"})
	c.Wait()
	requireRules(selector, selector)

	must[admin.Outcome](t)(c.Admin.Resume(t.Context()))
	c.Wait()
	requireRules(nil, selector) // a running task stays where it is
}
