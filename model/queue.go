package model

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
)

// These two queues exist without being declared.
const (
	RootQueue    = "root"
	DefaultQueue = "root.default"
)

// Limits on a Queue.
const (
	MaxQueueUsers  = 10_000
	MaxQueueWeight = 1_000_000
	MinQueueWeight = 0.001
)

// An Order says which of a queue's jobs of one priority is served next.
type Order string

// The orders.
const (
	// DRF serves the job that has the least of the resource of which it has the most.
	DRF Order = "drf"
	// FIFO serves the oldest.
	FIFO Order = "fifo"
)

// Bounds are what a queue is guaranteed of a pool, and the most that it may have. A resource that is not listed has no such bound.
type Bounds struct {
	Min Resources `json:"min,omitempty"`
	Max Resources `json:"max,omitempty"`
}

// A Queue is a node of the tree that shares the cluster out among jobs. A field that is zero has its default.
type Queue struct {
	Name   string  `json:"name"`
	Weight float64 `json:"weight,omitempty"`
	// Bounds are for the default pool, and Pools has those for others.
	Bounds
	Pools map[string]Bounds `json:"pools,omitempty"`
	// MaxRunningJobs counts the whole subtree. Nil means no limit.
	MaxRunningJobs *int  `json:"maxRunningJobs,omitempty"`
	Order          Order `json:"order,omitempty"`
	// Users may submit to it, at up to MaxPriority. Each of these, and of Preemption, is inherited unless it is given.
	Users       []string   `json:"users,omitempty"`
	MaxPriority *int       `json:"maxPriority,omitempty"`
	Preemption  Preemption `json:"preemption,omitzero"`
	// Reservable is nil if it takes no reservations. It is not inherited.
	Reservable *Reservable `json:"reservable,omitempty"`
	// Closed keeps new jobs and reservations out of the whole subtree.
	Closed bool `json:"closed,omitempty"`
}

// In returns the queue's bounds in a pool.
func (q *Queue) In(pool string) Bounds { return boundsIn(pool, q.Bounds, q.Pools) }

func boundsIn[B Bounds | Cap](pool string, plain B, pools map[string]B) B {
	if given, listed := pools[pool]; listed || pool != DefaultPool {
		return given
	}
	return plain
}

// Lineage yields a queue's name, and then those of its ancestors up to the root.
func Lineage(queue string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := queue; name != ""; name = ParentQueue(name) {
			if !yield(name) {
				return
			}
		}
	}
}

// ParentQueue is empty for the root.
func ParentQueue(name string) string { return name[:max(0, strings.LastIndexByte(name, '.'))] }

// ValidateQueueName checks that a name is a path from the root.
func ValidateQueueName(name string) error {
	parts := strings.Split(name, ".")
	switch err := ValidateName(name); {
	case err != nil:
		return err
	case slices.Contains(parts, ""):
		return fmt.Errorf("%q has an empty part", name)
	case parts[0] != RootQueue && strings.EqualFold(parts[0], RootQueue):
		return fmt.Errorf("%q must begin with %q, in lower case", name, RootQueue)
	case parts[0] != RootQueue:
		return fmt.Errorf("%q must be a whole path from the root, such as %q or %q", name, RootQueue+"."+name, RootQueue+".PARENT."+name)
	}
	return nil
}

// Validate returns a *FieldError for the first invalid field.
func (q *Queue) Validate() error {
	return cmp.Or(
		invalid(ValidateQueueName(q.Name), "name"),
		invalid(validateNumber(cmp.Or(q.Weight, 1), MinQueueWeight, MaxQueueWeight), "weight"),
		q.validate(),
		validatePools(q.Pools, len(q.Min)+len(q.Max) > 0, Bounds.validate),
		validateRunningLimit(q.MaxRunningJobs),
		invalid(validateChoice(q.Order, DRF, FIFO), "order"),
		validateList("users", q.Users, MaxQueueUsers, validateUserName),
		invalid(validateRange(valueOr(q.MaxPriority, 0), math.MinInt32, math.MaxInt32), "maxPriority"),
		invalid(q.Preemption.validate(), "preemption"),
		invalid(q.Reservable.validate(), "reservable"),
	)
}

func (b Bounds) validate() error {
	return cmp.Or(b.Min.validate("min"), b.Max.validate("max"), validateEntries("min", b.Min, MaxResources, func(name string, least Amount) error {
		if most, capped := b.Max[name]; capped && least > most {
			return fmt.Errorf("%v is above the max of %v", least, most)
		}
		return nil
	}))
}

func validatePools[B Bounds | Cap](pools map[string]B, hasPlain bool, validate func(B) error) error {
	return validateEntries("pools", pools, MaxLabels, func(name string, bounds B) error {
		if name == DefaultPool && hasPlain {
			return errors.New("has its bounds outside pools too; give them in one place")
		}
		return cmp.Or(ValidateName(name), validate(bounds))
	})
}

func validateRunningLimit(limit *int) error {
	return invalid(validateRange(valueOr(limit, 0), 0, math.MaxInt32), "maxRunningJobs")
}
