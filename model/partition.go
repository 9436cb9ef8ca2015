package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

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
	// Load is what each replica weighs, in any unit, until a handler reports the real one. Zero means 1.
	Load float64 `json:"load,omitempty"`
	// Params are laid over the set's.
	Params Params `json:"params,omitzero"`
	// Pin names a worker that is to have the primary whenever it can.
	Pin string `json:"pin,omitempty"`
}

// Validate returns a *FieldError for the first invalid field.
func (p Partition) Validate() error {
	var pin error
	if p.Pin != "" {
		pin = ValidateName(p.Pin)
	}
	return cmp.Or(
		invalid(ValidatePartitionName(p.Name), "name"),
		invalid(validateReplicas(p.Replicas), "replicas"),
		invalid(ValidateLoad(p.Load), "load"),
		p.Params.validate(),
		invalid(pin, "pin"),
	)
}

// ValidatePartitionName checks a partition's name, which is any text without control characters.
func ValidatePartitionName(name string) error { return validateText(name) }

// IdleLoad stands for a load of zero, since a zero in a spec or a report means that none is given.
const IdleLoad = 1e-9

// ValidateLoad checks a declared or reported load.
func ValidateLoad(load float64) error { return validateNumber(load, 0, MaxLoad) }

// Len is the number of partitions.
func (p Partitions) Len() int { return p.Count + len(p.Named) }

// At is the i-th partition.
func (p Partitions) At(i int) Partition {
	if len(p.Named) > 0 {
		return p.Named[i]
	}
	return Partition{Name: strconv.Itoa(i)}
}

// Number gives the position of a name among numbered partitions.
func (p Partitions) Number(name string) (i int, ok bool) {
	if name == "" || name[0] < '0' || name[0] > '9' || name[0] == '0' && len(name) > 1 {
		return 0, false
	}
	i, err := strconv.Atoi(name)
	return i, err == nil && i < p.Count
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

func (p Partitions) validate() error {
	if p.Count != 0 && len(p.Named) > 0 {
		return invalid(errors.New("must be a count or a list, not both"), "partitions")
	}
	if err := cmp.Or(validateRange(p.Count, 0, MaxReplicasPerSet), validateLength(len(p.Named), MaxEntries)); err != nil {
		return invalid(err, "partitions")
	}
	seen := make(map[string]bool, len(p.Named))
	for i, partition := range p.Named {
		if err := partition.Validate(); err != nil {
			return invalid(err, "partitions", strconv.Itoa(i))
		}
		if seen[partition.Name] {
			return invalid(fmt.Errorf("%q is listed twice", partition.Name), "partitions", strconv.Itoa(i), "name")
		}
		seen[partition.Name] = true
	}
	return nil
}
