// Package search places the tasks that a quick pass could not: all of them, or none and the reason why.
//
// A Problem is numeric and self-contained, so Solve may run on a goroutine of its own. Workers, jobs, groups,
// resources and labels are known by their positions in its lists, and names serve only to word proofs.
package search

import (
	"math"

	"github.com/coordinator/coordinator/model"
)

// A Problem is tasks to place, and the rules that bind them. Solve does not change it.
//
// Held tasks never move, and count toward every rule. Where they already break one, new tasks may not make it worse.
type Problem struct {
	// Resources names the positions of Worker.Room and Group.Size.
	Resources []string
	// Workers are in order of preference. They include any that merely hold tasks which a rule counts.
	Workers []Worker
	// Labels are those that rules name as their Scope.
	Labels []Label
	// Eligible are sets of workers, each in ascending order. Groups that may use the same workers should share one.
	Eligible [][]int
	// Groups include any that only hold tasks, if a rule names them.
	Groups []Group
	// Apart rules keep the tasks of two different entries from sharing a value. A group listed twice is apart from itself.
	Apart []Rule
	// Together rules keep new tasks to the values that the groups' held tasks use or, if there are none, to any one value.
	Together []Rule
}

// Unlimited is the Slots of a worker that has no limit on them.
const Unlimited = math.MaxInt32

// A Worker is a place for tasks.
type Worker struct {
	// Room is what is free of each resource. An amount that is below zero, or left off the end, is none.
	Room []model.Amount
	// Slots is how many it has, taken or not. They are numbered from 0.
	Slots int
	// Taken lists, once each, the slots that serve a job already.
	Taken []TakenSlot
}

// A TakenSlot serves one job, and is closed to the others. A job uses one slot on each worker, and one that it
// has already if there is any, unless one of its groups has a rule over SlotScope.
type TakenSlot struct {
	Slot int
	// Job is as in Group. It is negative, or any number that no group has, for a job outside the problem.
	Job int
}

// A Label sorts workers into values.
type Label struct {
	Name string
	// Values has an entry for each worker: a number below len(Workers), or Missing.
	// A worker that lacks the label takes no task of a group that has a rule over it.
	Values []int
}

// Missing is the value of a label that a worker does not have.
const Missing = -1

// A Scope is what a rule counts tasks over: a position in Problem.Labels, or one of the constants.
type Scope int

// The scopes that are not labels.
const (
	WorkerScope Scope = -1
	SlotScope   Scope = -2
)

// A Group is tasks that are alike.
type Group struct {
	// Name is how proofs refer to it.
	Name string
	// Job is the same number, from 0, for the groups that may share a slot.
	Job int
	// Count is the number of tasks to place. It may be zero, and then only Name, Job and Held matter.
	Count int
	// Size is what each task takes of each resource. An amount left off the end is none.
	Size []model.Amount
	// Eligible is the position in Problem.Eligible of the workers that it may use.
	Eligible int
	// Held has an entry for each task that is on a worker already, whose room and slot are accounted for in Workers.
	// It may be left out if no rule binds the group.
	Held []Spot
	// MaxPer lets a new task into a value only if that leaves at most N of the group's tasks there.
	MaxPer []Limit
	// MinDomains makes the held and the new tasks use N values or, if there are too few new tasks for that,
	// makes each of them open a new value.
	MinDomains []Limit
	// Strict asks, which share no worker, must all be met or, if there are too few new tasks for that,
	// each task must lower the number that are owed.
	Strict []Ask
}

// A Limit is a number of tasks or of values, in a scope.
type Limit struct {
	Scope Scope
	N     int
}

// An Ask owes some workers a number of new tasks: Count, or what its inner asks owe, whichever is more.
type Ask struct {
	// Name is how proofs refer to it, such as "rack r1".
	Name string
	// Workers may be none, for a place that does not exist.
	Workers []int
	// Count is what is outstanding.
	Count int
	// Inner asks are for some of Workers, share none of them, and have no inner asks themselves.
	Inner []Ask
}

// A Rule keeps groups apart or together.
type Rule struct {
	Scope  Scope
	Groups []int
}

// A Spot is where a task is.
type Spot struct{ Worker, Slot int }

// A Verdict is what a search found out.
type Verdict string

// The verdicts.
const (
	Placed     Verdict = "placed"
	Infeasible Verdict = "infeasible"
	// Unknown means that the search was stopped first.
	Unknown Verdict = "unknown"
)

// A Result is the outcome of a search.
type Result struct {
	Verdict Verdict
	// Spots has, for each group, a spot for each new task, by worker and then slot. It is nil unless they are Placed.
	Spots [][]Spot
	// Proof says why the problem is Infeasible.
	Proof string
	// Steps measures the work done, and Backtracks counts the choices that were undone.
	Steps, Backtracks int64
}
