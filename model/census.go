package model

import (
	"cmp"
	"slices"
)

// A Census sorts all workers by the first rule that keeps each from taking one more replica or task.
// Fit and the counts in TurnedAway add up to Workers.
type Census struct {
	// Of names a job's group or a reservation's stage.
	Of         string       `json:"of,omitempty"`
	Workers    int          `json:"workers"`
	Fit        int          `json:"fit"`
	TurnedAway []TurnedAway `json:"turnedAway"`
}

// TurnedAway counts the workers that have one objection.
type TurnedAway struct {
	Objection
	Workers int `json:"workers"`
}

// An Objection says why a worker cannot take something. The zero value means that it can.
type Objection struct {
	Rule RuleName `json:"rule"`
	// Reason is worded to follow a count of workers.
	Reason string `json:"reason"`
}

// A RuleName says which rule it is. Where a manifest has a field for the rule, it is that field's name.
type RuleName string

// The rules.
const (
	RulePool         RuleName = "pool"
	RuleSelector     RuleName = "selector"
	RuleLabel        RuleName = "label" // the worker lacks one that a job's rule or selector names
	RuleAccepts      RuleName = "accepts"
	RuleState        RuleName = "state" // the worker is cordoned, draining, leaving, restarting or joining
	RuleResources    RuleName = "resources"
	RuleMaxReplicas  RuleName = "maxReplicas"
	RuleOnePerWorker RuleName = "onePerWorker"
	RuleSpread       RuleName = "spread"
	RuleFailures     RuleName = "failures"
	RuleDevices      RuleName = "devices"
	RuleSlots        RuleName = "slots"
	RuleLocality     RuleName = "locality"
	RuleMaxPer       RuleName = "maxPer"
	RuleMinDomains   RuleName = "minDomains"
	RuleApart        RuleName = "apart"
	RuleTogether     RuleName = "together"
)

// CensusOf is made from the number of workers that have each objection, or none. It lists the commonest first.
func CensusOf(workers map[Objection]int) Census {
	census := Census{Fit: workers[Objection{}], TurnedAway: []TurnedAway{}}
	for objection, n := range workers {
		if census.Workers += n; objection != (Objection{}) && n > 0 {
			census.TurnedAway = append(census.TurnedAway, TurnedAway{objection, n})
		}
	}
	slices.SortFunc(census.TurnedAway, func(x, y TurnedAway) int { return cmp.Or(y.Workers-x.Workers, cmp.Compare(x.Reason, y.Reason)) })
	return census
}
