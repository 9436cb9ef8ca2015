package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// Labels that have a meaning to placement.
const (
	// RackLabel is what an Ask's Rack is compared with.
	RackLabel = "rack"
	// HostLabel may stand for a worker's name in Prefer and Avoid.
	HostLabel = "host"
)

// A Group is some of a job's tasks, which are alike but for their index.
type Group struct {
	Name string `json:"name"`
	// Count is the number of tasks. Nil means 1.
	Count *int `json:"count,omitempty"`
	// Resources are what each task takes of its worker's capacity.
	Resources Resources `json:"resources,omitempty"`
	Selector  Selector  `json:"selector,omitempty"`
	// Pools are those that it may run in. None means the default pool.
	Pools []string `json:"pools,omitempty"`
	// MaxPer limits its tasks in each value of a scope, and MinDomains is how many values they must use.
	MaxPer     map[Scope]int `json:"maxPer,omitempty"`
	MinDomains map[Scope]int `json:"minDomains,omitempty"`
	// Prefer and Avoid name workers or hosts that are tried first and last.
	Prefer   []string `json:"prefer,omitempty"`
	Avoid    []string `json:"avoid,omitempty"`
	Locality []Ask    `json:"locality,omitempty"`
	Params   Params   `json:"params,omitzero"`
	// TimeLimit is how long an attempt may run before it is stopped and has failed. Zero means no limit.
	TimeLimit Duration `json:"timeLimit,omitempty"`
	// After names the groups that must succeed before it starts.
	After []string `json:"after,omitempty"`
	// Stage is the one of the job's reservation that it draws on, from 0. Nil means any that has room for its tasks.
	Stage *int `json:"stage,omitempty"`
}

// An Ask says that some of a group's tasks should run on a worker, or in a rack.
// A task counts toward the asks for both its worker and its rack.
type Ask struct {
	Worker string `json:"worker,omitempty"`
	Rack   string `json:"rack,omitempty"`
	// Count is how many. Zero means 1.
	Count int `json:"count,omitempty"`
	// Strict tasks wait for that place for ever.
	Strict bool `json:"strict,omitempty"`
}

// Tasks is Count, with the default filled in.
func (a Ask) Tasks() int { return cmp.Or(a.Count, 1) }

// Tasks is Count, with the default filled in.
func (g *Group) Tasks() int { return valueOr(g.Count, 1) }

var defaultPools = []string{DefaultPool}

// PoolNames is Pools, with the default filled in. It must not be changed.
func (g *Group) PoolNames() []string { return poolsOr(g.Pools) }

func poolsOr(listed []string) []string {
	if len(listed) == 0 {
		return defaultPools
	}
	return listed
}

func (g *Group) validate() error {
	return cmp.Or(
		invalid(ValidateName(g.Name), "name"),
		invalid(validateRange(g.Tasks(), 0, MaxTasksPerJob), "count"),
		g.Resources.validate("resources"),
		g.Selector.validate(),
		validateList("pools", g.Pools, MaxLabels, ValidateName),
		validateEntries("maxPer", g.MaxPer, MaxLabels, validatePerScope),
		validateEntries("minDomains", g.MinDomains, MaxLabels, validatePerScope),
		validateList("prefer", g.Prefer, MaxAsks, validateText),
		validateList("avoid", g.Avoid, MaxAsks, validateText),
		g.validateLocality(),
		g.Params.validate(),
		invalid(g.TimeLimit.validate(), "timeLimit"),
		invalid(validateLength(len(g.After), MaxGroups), "after"),
		invalid(validateRange(valueOr(g.Stage, 0), 0, MaxStages-1), "stage"),
	)
}

func validatePerScope(scope Scope, n int) error {
	return cmp.Or(scope.validate(), validateRange(n, 1, math.MaxInt32))
}

func (g *Group) validateLocality() error {
	if len(g.Locality) == 0 {
		return nil
	} else if err := validateList("locality", g.Locality, MaxAsks, Ask.validate); err != nil {
		return err
	}
	places, strict := map[Ask]bool{}, map[bool]int{}
	for i, ask := range g.Locality {
		place, byRack := Ask{Worker: ask.Worker, Rack: ask.Rack}, ask.Rack != ""
		if places[place] {
			return invalid(fmt.Errorf("%q is asked for twice; add the counts up", ask.Worker+ask.Rack), "locality", strconv.Itoa(i))
		}
		if places[place] = true; ask.Strict {
			strict[byRack] += ask.Tasks()
		}
		if strict[byRack] > g.Tasks() {
			return invalid(fmt.Errorf("the strict asks come to %d tasks, and the group has %d", strict[byRack], g.Tasks()), "locality", strconv.Itoa(i))
		}
	}
	return nil
}

func (a Ask) validate() error {
	place := invalid(ValidateName(a.Worker), "worker")
	if (a.Worker == "") == (a.Rack == "") {
		return errors.New("must name either a worker or a rack")
	} else if a.Rack != "" {
		place = invalid(validateText(a.Rack), "rack")
	}
	return cmp.Or(place, invalid(validateRange(a.Tasks(), 1, MaxTasksPerJob), "count"))
}
