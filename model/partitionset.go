package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

// A PartitionSet is a group of long-lived partitions, each with one primary and any number of standbys.
type PartitionSet struct {
	Name       string     `json:"name"`
	Partitions Partitions `json:"partitions"`
	// Replicas counts the primary and the standbys of each partition. Zero means 1.
	Replicas int `json:"replicas"`
}

// Partitions is either a Count of partitions named "0", "1" and so on, or a list of Named ones.
type Partitions struct {
	Count int
	Named []Partition
}

// A Partition is one named partition of a set.
type Partition struct {
	Name string `json:"name"`
	// Replicas overrides the set's, unless it is zero.
	Replicas int `json:"replicas,omitempty"`
}

// Len is the number of partitions.
func (p Partitions) Len() int { return p.Count + len(p.Named) }

// Name is the name of the i-th partition.
func (p Partitions) Name(i int) string {
	if len(p.Named) > 0 {
		return p.Named[i].Name
	}
	return strconv.Itoa(i)
}

// MarshalJSON writes a number or a list, as manifests do.
func (p Partitions) MarshalJSON() ([]byte, error) {
	if len(p.Named) > 0 {
		return json.Marshal(p.Named)
	}
	return json.Marshal(p.Count)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (p *Partitions) UnmarshalJSON(data []byte) error {
	*p = Partitions{}
	if bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, &p.Named)
	}
	return json.Unmarshal(data, &p.Count)
}

// WithDefaults fills in what was left out, so that equal sets are stored alike.
func (s PartitionSet) WithDefaults() PartitionSet {
	s.Replicas = cmp.Or(s.Replicas, 1)
	return s
}

// ReplicasOf is the number of replicas that the i-th partition asks for.
func (s PartitionSet) ReplicasOf(i int) int {
	if named := s.Partitions.Named; len(named) > 0 && named[i].Replicas > 0 {
		return named[i].Replicas
	}
	return max(s.Replicas, 1)
}

// TotalReplicas is the number of replicas that the whole set asks for.
func (s PartitionSet) TotalReplicas() int {
	total := s.Partitions.Count * max(s.Replicas, 1)
	for i := range s.Partitions.Named {
		total += s.ReplicasOf(i)
	}
	return total
}

// Validate returns a *FieldError for the first invalid field.
func (s PartitionSet) Validate() error {
	if err := ValidateName(s.Name); err != nil {
		return invalid(err, "name")
	}
	if err := validateReplicas(s.Replicas); err != nil {
		return invalid(err, "replicas")
	}
	if err := s.Partitions.validate(); err != nil {
		return err
	}
	if total := s.TotalReplicas(); total > MaxReplicasPerSet {
		return invalid(fmt.Errorf("come to %d replicas; the limit for a set is %d", total, MaxReplicasPerSet), "partitions")
	}
	return nil
}

func (p Partitions) validate() error {
	if p.Count != 0 && len(p.Named) > 0 {
		return invalid(errors.New("must be a count or a list, not both"), "partitions")
	}
	if err := validateRange(p.Count, 0, MaxReplicasPerSet); err != nil {
		return invalid(err, "partitions")
	}
	seen := make(map[string]bool, len(p.Named))
	for i, partition := range p.Named {
		if err := validateText(partition.Name); err != nil {
			return invalid(err, "partitions", strconv.Itoa(i), "name")
		}
		if seen[partition.Name] {
			return invalid(fmt.Errorf("%q is listed twice", partition.Name), "partitions", strconv.Itoa(i), "name")
		}
		seen[partition.Name] = true
		if err := validateReplicas(partition.Replicas); err != nil {
			return invalid(err, "partitions", strconv.Itoa(i), "replicas")
		}
	}
	return nil
}

func validateReplicas(replicas int) error {
	return validateRange(cmp.Or(replicas, 1), 1, MaxReplicasPerPartition)
}
