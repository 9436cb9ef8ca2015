package model_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func plainJob() *model.Job {
	return &model.Job{Name: "etl", User: "ana", Groups: []model.Group{{Name: "a", Count: new(3)}, {Name: "b"}}}
}

func rule(t *testing.T, scope model.Scope, groups ...string) []model.Rule {
	t.Helper()
	refs := make([]model.GroupRef, len(groups))
	for i, group := range groups {
		require.NoError(t, refs[i].UnmarshalText([]byte(group)))
		require.Equal(t, group, refs[i].String())
	}
	return []model.Rule{{Groups: refs, Scope: scope}}
}

func requireInvalid(t *testing.T, err error, want string) {
	t.Helper()
	var invalid *model.FieldError
	require.ErrorAs(t, err, &invalid, want)
	require.True(t, strings.HasPrefix(invalid.Error(), want), "%q should begin with %q", invalid, want)
}

func TestJobValidationNamesTheField(t *testing.T) {
	for want, spoil := range map[string]func(*model.Job){
		"name: ":                          func(j *model.Job) { j.Name = "a/b" },
		"user: must not be empty":         func(j *model.Job) { j.User = "" },
		"priority: ":                      func(j *model.Job) { j.Priority = math.MaxInt32 + 1 },
		"policy: must be pack or spread":  func(j *model.Job) { j.Policy = "random" },
		"retries: must be from 0":         func(j *model.Job) { j.Retries = new(-1) },
		"retries: has no meaning":         func(j *model.Job) { j.LongRunning, j.Retries = true, new(0) },
		"backoff: ":                       func(j *model.Job) { j.Backoff = -1 },
		"grace: ":                         func(j *model.Job) { j.Grace = model.MaxDuration + 1 },
		"retention: ":                     func(j *model.Job) { j.Retention = -1 },
		"localityWait.worker: ":           func(j *model.Job) { j.LocalityWait.Worker = new(model.Duration(-1)) },
		"localityWait.rack: ":             func(j *model.Job) { j.LocalityWait.Rack = new(model.Duration(-1)) },
		"search.steps: ":                  func(j *model.Job) { j.Search.Steps = -1 },
		"search.time: ":                   func(j *model.Job) { j.Search.Time = -1 },
		"groups: must list at least one":  func(j *model.Job) { j.Groups = nil },
		"groups: has 50001 entries":       func(j *model.Job) { j.Groups = make([]model.Group, model.MaxGroups+1) },
		"groups: come to 1000003 tasks":   func(j *model.Job) { j.Groups[1].Count = new(model.MaxTasksPerJob) },
		`groups.1.name: "a" is listed tw`: func(j *model.Job) { j.Groups[1].Name = "a" },
		"groups.1.after.0: would wait":    func(j *model.Job) { j.LongRunning, j.Groups[1].After = true, []string{"a"} },

		`apart.0.groups.1: the job has no group "c"`: func(j *model.Job) { j.Apart = rule(t, "", "a", "c") },
		`apart.0.groups.0: the job has no group "c"`: func(j *model.Job) { j.Apart = rule(t, "", "ana/etl/c", "a") },
		"apart.0.groups: must name at least one of":  func(j *model.Job) { j.Apart = rule(t, "", "web/a", "bo/etl/a") },
		`apart.0.groups.1: "a b"`:                    func(j *model.Job) { j.Apart = rule(t, "", "a", "a b/web/g") },
		"apart.0.scope: ":                            func(j *model.Job) { j.Apart = rule(t, "\n", "a", "b") },
		"together.0.groups: must name at least one":  func(j *model.Job) { j.Together = rule(t, "zone") },
		"together.0.groups.1: is another job's":      func(j *model.Job) { j.Together = rule(t, model.SlotScope, "a", "web/g") },
	} {
		job := plainJob()
		spoil(job)
		requireInvalid(t, job.Validate(), want)
	}
}

func TestGroupValidationNamesTheField(t *testing.T) {
	strictly := func(rack string) model.Ask { return model.Ask{Rack: rack, Strict: true} }
	for want, group := range map[string]model.Group{
		"count: must be from 0":           {Count: new(-1)},
		"resources.cpu: must not be neg":  {Resources: model.Resources{"cpu": -1}},
		"selector.zone: lists no value":   {Selector: model.Selector{"zone": nil}},
		"pools.1: ":                       {Pools: []string{"gpu", "a b"}},
		"maxPer.rack: must be from 1":     {MaxPer: map[model.Scope]int{"rack": 0}},
		"minDomains: a key must not be":   {MinDomains: map[model.Scope]int{"": 1}},
		"prefer.0: must not be empty":     {Prefer: []string{""}},
		"avoid.0: ":                       {Avoid: []string{"\x1b"}},
		"locality.0: must name either":    {Locality: []model.Ask{{Count: 1}}},
		"locality.1: must name either":    {Locality: []model.Ask{{Rack: "r"}, {Worker: "w", Rack: "r"}}},
		"locality.0.worker: ":             {Locality: []model.Ask{{Worker: "a/b"}}},
		"locality.0.count: must be from":  {Locality: []model.Ask{{Rack: "r", Count: -1}}},
		`locality.1: "r" is asked for tw`: {Locality: []model.Ask{{Rack: "r"}, strictly("r")}},
		"locality.1: the strict asks":     {Locality: []model.Ask{strictly("r"), strictly("s")}},
		"params.a: holds a zero byte":     {Params: param("a", "\x00")},
		"timeLimit: ":                     {TimeLimit: -1},
		"after.1: the job has no group":   {After: []string{"a", "c"}},
	} {
		job := plainJob()
		group.Name = "b"
		job.Groups[1] = group
		requireInvalid(t, job.Validate(), "groups.1."+want)
	}
}

func TestUnusualJobsAreValid(t *testing.T) {
	for name, change := range map[string]func(*model.Job){
		"scaled to nothing":       func(j *model.Job) { j.Groups[0].Count = new(0) },
		"apart from itself":       func(j *model.Job) { j.Apart = rule(t, model.SlotScope, "a", "a") },
		"apart from jobs to come": func(j *model.Job) { j.Apart = rule(t, "rack", "etl/a", "web/g", "bo/etl/c") },
		"in a slot by full names": func(j *model.Job) { j.Together = rule(t, model.SlotScope, "etl/a", "ana/etl/b") },
		"more soft asks than fit": func(j *model.Job) { j.Groups[1].Locality = []model.Ask{{Worker: "v"}, {Worker: "w", Count: 2}} },
		"a worker within its rack": func(j *model.Job) {
			j.Groups[1].Locality = []model.Ask{{Worker: "x", Strict: true}, {Rack: "x", Strict: true}}
		},
	} {
		job := plainJob()
		change(job)
		require.NoError(t, job.Validate(), name)
	}
}

func TestOrderIsValidIfEveryGroupCanStart(t *testing.T) {
	for seed := range uint64(500) {
		random, job := rand.New(rand.NewPCG(seed, 0)), plainJob()
		job.Groups = make([]model.Group, 1+random.IntN(6))
		for i := range job.Groups {
			job.Groups[i].Name = fmt.Sprint(i)
			for range random.IntN(2) + random.IntN(2)*random.IntN(2) {
				job.Groups[i].After = append(job.Groups[i].After, fmt.Sprint(random.IntN(len(job.Groups))))
			}
		}
		succeeded := map[string]bool{}
		for range job.Groups {
			for _, g := range job.Groups {
				if !slices.ContainsFunc(g.After, func(name string) bool { return !succeeded[name] }) {
					succeeded[g.Name] = true
				}
			}
		}
		require.Equal(t, len(succeeded) == len(job.Groups), job.Validate() == nil, "seed %d", seed)
	}
}
