package model

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

// Defaults of a PartitionSet.
const (
	DefaultMoveTimeout   = Duration(10 * time.Minute)
	DefaultLoadTolerance = 0.05
	DefaultLoadCoolDown  = Duration(30 * time.Second)
)

// A PartitionSet is a group of long-lived partitions, each with one primary and any number of standbys.
// A field that is zero has its default.
type PartitionSet struct {
	Name       string     `json:"name"`
	Partitions Partitions `json:"partitions"`
	// Replicas counts the primary and the standbys of each partition. The default is 1.
	Replicas int `json:"replicas,omitempty"`

	Selector Selector `json:"selector,omitempty"`
	Pool     string   `json:"pool,omitempty"`
	// Spread is a label over whose values each partition's replicas are as even as can be.
	Spread string `json:"spread,omitempty"`
	// Resources are what each replica takes of its worker's capacity.
	Resources Resources `json:"resources,omitempty"`
	Params    Params    `json:"params,omitzero"`

	// Grace is how long a vanished worker's replicas wait for it to come back.
	Grace Duration `json:"grace,omitempty"`
	// MaxMoving is how many voluntary moves and restarts may be under way. The default is a tenth of the replicas.
	MaxMoving int `json:"maxMoving,omitempty"`
	// MoveTimeout is how long a move's target has to become ready.
	MoveTimeout Duration `json:"moveTimeout,omitempty"`
	// WarmUp moves a partition of one replica by way of a standby.
	WarmUp bool `json:"warmUp,omitempty"`
	// KeepServing lets handlers run on while etcd is unreachable, so a partition may have two primaries.
	KeepServing bool `json:"keepServing,omitempty"`
	// RequireState promotes only a replica that is ready, or whose worker has the partition on disk.
	RequireState bool `json:"requireState,omitempty"`

	// LoadTolerance is how far a worker's load may be from its share, as a fraction, before anything moves.
	LoadTolerance float64 `json:"loadTolerance,omitempty"`
	// LoadCoolDown is the least time between two looks at reported loads.
	LoadCoolDown Duration `json:"loadCoolDown,omitempty"`
}

// WithDefaults fills in the replicas, so that equal sets are stored alike.
func (s PartitionSet) WithDefaults() PartitionSet {
	s.Replicas = cmp.Or(s.Replicas, 1)
	return s
}

// PoolName is the set's pool, with the default filled in.
func (s PartitionSet) PoolName() string { return cmp.Or(s.Pool, DefaultPool) }

// ReplicasOf is the number of replicas that one of the set's partitions asks for.
func (s PartitionSet) ReplicasOf(p Partition) int { return cmp.Or(p.Replicas, s.Replicas, 1) }

// TotalReplicas is the number of replicas that the partitions in the spec ask for.
func (s PartitionSet) TotalReplicas() int {
	total := s.Partitions.Count * max(s.Replicas, 1)
	for _, p := range s.Partitions.Named {
		total += s.ReplicasOf(p)
	}
	return total
}

// Validate returns a *FieldError for the first invalid field.
func (s PartitionSet) Validate() error {
	err := cmp.Or(
		invalid(ValidateName(s.Name), "name"),
		invalid(validateReplicas(s.Replicas), "replicas"),
		s.Partitions.validate(),
		s.Selector.validate(),
		invalid(ValidateName(s.PoolName()), "pool"),
		invalid(validateOptionalText(s.Spread), "spread"),
		s.Resources.validate("resources"),
		s.Params.validate(),
		invalid(s.Grace.validate(), "grace"),
		invalid(validateRange(s.MaxMoving, 0, math.MaxInt32), "maxMoving"),
		invalid(s.MoveTimeout.validate(), "moveTimeout"),
		invalid(validateNumber(s.LoadTolerance, 0, 1), "loadTolerance"),
		invalid(s.LoadCoolDown.validate(), "loadCoolDown"),
	)
	if total := s.TotalReplicas(); err == nil && total > MaxReplicasPerSet {
		return invalid(fmt.Errorf("come to %d replicas; the limit for a set is %d", total, MaxReplicasPerSet), "partitions")
	}
	return err
}

func validateReplicas(replicas int) error {
	return validateRange(cmp.Or(replicas, 1), 1, MaxReplicasPerPartition)
}
