package model

import (
	"maps"
	"slices"
)

// A Pool says how the workers of one pool are used. A pool exists without being declared.
type Pool struct {
	Name string `json:"name"`
	// Lend offers its idle room to jobs that did not ask for it.
	Lend bool `json:"lend"`
}

// Validate returns a *FieldError if the name is invalid.
func (p Pool) Validate() error { return invalid(ValidateName(p.Name), "name") }

// PoolsOf puts the default pool first, and the others by name.
func PoolsOf[V any](values map[string]V) []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(pool string) bool { return pool == DefaultPool })
	return slices.Insert(others, 0, DefaultPool)
}
