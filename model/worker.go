package model

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// DefaultPool is the pool of a worker or set that names none.
const DefaultPool = "default"

// A Worker is a process that holds a lease and runs what it is assigned.
type Worker struct {
	Name string `json:"name"`
	// Address is where clients reach it. Only workers that have one are in routes.
	Address  string            `json:"address,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	Pool     string            `json:"pool,omitempty"`
	Capacity Resources         `json:"capacity,omitempty"`
	// Devices are handed to tasks, whole. A resource that has no capacity of its own has one for each.
	Devices Devices `json:"devices,omitempty"`
	// Slots is how many it has for tasks. A slot serves one job. Nil means no limit.
	Slots *int `json:"slots,omitempty"`
	// Weight is its share of each set, to a thousandth. Zero means 1.
	Weight float64 `json:"weight,omitempty"`
	// MaxReplicas counts over all sets. Nil means no limit.
	MaxReplicas *int `json:"maxReplicas,omitempty"`
	// MaxMoving is how many replicas may be on their way to it at once. Zero means no limit.
	MaxMoving int     `json:"maxMoving,omitempty"`
	Accepts   Accepts `json:"accepts,omitzero"`
	// OnDisk lists, by set, the partitions whose state it has.
	OnDisk map[string][]string `json:"onDisk,omitempty"`

	// Cordoned keeps new work off it, and Draining also clears it.
	Cordoned bool `json:"cordoned,omitempty"`
	Draining bool `json:"draining,omitempty"`
	// Leaving marks a worker that is handing its work over before it exits.
	Leaving bool `json:"leaving,omitempty"`
	// Restarting marks a leaving worker that means to come back, so that sets with a grace wait for it.
	Restarting bool `json:"restarting,omitempty"`
	// AwaitsWelcome asks the leader to say when it has granted the worker its share.
	AwaitsWelcome bool `json:"awaitsWelcome,omitempty"`
}

// Accepts limits what a worker is given. The zero value accepts everything.
type Accepts struct {
	// Sets are names, in which * stands for any text. Nil accepts every set, and an empty list none.
	Sets []string `json:"sets,omitzero"`
	Jobs *bool    `json:"jobs,omitempty"`
}

// Set reports whether a set is accepted.
func (a Accepts) Set(name string) bool {
	return a.Sets == nil || slices.ContainsFunc(a.Sets, func(pattern string) bool { return MatchName(pattern, name) })
}

// Tasks reports whether jobs are accepted.
func (a Accepts) Tasks() bool { return a.Jobs == nil || *a.Jobs }

// TakesTasks reports whether it is open to new ones.
func (w *Worker) TakesTasks() bool {
	return w.Accepts.Tasks() && !w.Cordoned && !w.Draining && !w.Leaving
}

// MatchName reports whether a name fits a pattern of Accepts.
func MatchName(pattern, name string) bool {
	matches, _ := path.Match(pattern, name) // * is the only special character that a valid pattern can hold
	return matches
}

// PoolName is the worker's pool, with the default filled in.
func (w Worker) PoolName() string { return cmp.Or(w.Pool, DefaultPool) }

// WithDefaults fills in the capacity that devices imply.
func (w Worker) WithDefaults() Worker {
	if len(w.Devices) > 0 {
		capacity := Resources{}
		for name, ids := range w.Devices {
			capacity[name] = Amount(len(ids)) * Unit
		}
		maps.Copy(capacity, w.Capacity)
		w.Capacity = capacity
	}
	return w
}

// Under adds what an operator has said of the worker.
func (w Worker) Under(r Restriction) Worker {
	w.Cordoned, w.Draining = w.Cordoned || r.Cordoned, w.Draining || r.Draining
	return w
}

// Share is the worker's weight, with the default filled in.
func (w Worker) Share() Amount { return Amount(math.Round(cmp.Or(w.Weight, 1) * 1000)) }

// Validate returns a *FieldError for the first invalid field.
func (w Worker) Validate() error {
	return cmp.Or(
		invalid(ValidateName(w.Name), "name"),
		invalid(validateOptionalText(w.Address), "address"),
		validateEntries("labels", w.Labels, MaxLabels, func(_, value string) error { return validateOptionalText(value) }),
		invalid(ValidateName(w.PoolName()), "pool"),
		w.Capacity.validate("capacity"),
		w.Devices.validate(w.Capacity),
		invalid(validateRange(valueOr(w.Slots, 0), 0, math.MaxInt32), "slots"),
		invalid(validateNumber(cmp.Or(w.Weight, 1), MinWeight, MaxWeight), "weight"),
		invalid(validateRange(valueOr(w.MaxReplicas, 0), 0, math.MaxInt32), "maxReplicas"),
		invalid(validateRange(w.MaxMoving, 0, math.MaxInt32), "maxMoving"),
		w.Accepts.validate(),
		validateOnDisk(w.OnDisk),
	)
}

func (a Accepts) validate() error {
	return invalid(validateList("sets", a.Sets, MaxLabels, func(pattern string) error {
		if ValidateName(strings.ReplaceAll(pattern, "*", "x")) != nil {
			return fmt.Errorf("%.64q is not a set's name, in which * may stand for any text", pattern)
		}
		return nil
	}), "accepts")
}

func validateOnDisk(onDisk map[string][]string) error {
	bytes := 0
	for _, set := range slices.Sorted(maps.Keys(onDisk)) {
		if err := ValidateName(set); err != nil {
			return invalid(fmt.Errorf("a set's name %w", err), "onDisk")
		}
		bytes += len(set) + len(`"":[],`)
		for i, partition := range onDisk[set] {
			if err := ValidatePartitionName(partition); err != nil {
				return invalid(err, "onDisk", set, strconv.Itoa(i))
			}
			bytes += len(partition) + len(`"",`)
		}
	}
	if bytes > MaxOnDiskBytes {
		return invalid(fmt.Errorf("takes %d bytes to store; the limit is %d", bytes, MaxOnDiskBytes), "onDisk")
	}
	return nil
}
