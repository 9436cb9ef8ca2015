package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A Worker is a process that holds a lease and runs what it is assigned.
type Worker struct {
	Name     string            `json:"name"`
	Labels   map[string]string `json:"labels,omitempty"`
	Capacity Resources         `json:"capacity,omitempty"`
	// Leaving marks a worker that is handing its work over before it exits.
	Leaving bool `json:"leaving,omitempty"`
}

// Validate returns a *FieldError for the first invalid field.
func (w Worker) Validate() error {
	if err := ValidateName(w.Name); err != nil {
		return invalid(err, "name")
	}
	if err := validateEntries("labels", w.Labels, MaxLabels, validateLabelValue); err != nil {
		return err
	}
	return validateEntries("capacity", w.Capacity, MaxResources, validateAmount)
}

func validateLabelValue(value string) error {
	if value == "" {
		return nil
	}
	return validateText(value)
}

func validateAmount(amount Amount) error {
	if amount < 0 {
		return errors.New("must not be negative")
	}
	return nil
}

func validateEntries[V string | Amount](field string, entries map[string]V, most int, validate func(V) error) error {
	if len(entries) > most {
		return invalid(fmt.Errorf("has %d entries; the limit is %d", len(entries), most), field)
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if err := validateText(key); err != nil {
			return invalid(fmt.Errorf("a key %w", err), field)
		}
		if err := validate(entries[key]); err != nil {
			return invalid(err, field, key)
		}
	}
	return nil
}
