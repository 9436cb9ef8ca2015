package model

import (
	"cmp"
	"maps"
	"slices"
)

// AnyUser stands for every user: as a User's name, and in a queue's Users.
const AnyUser = "*"

// A Cap is the most that a user may have of a pool.
type Cap struct {
	Max Resources `json:"max,omitempty"`
}

// A User carries limits across queues. What it leaves out is taken from the one named AnyUser.
type User struct {
	Name           string `json:"name"`
	MaxRunningJobs *int   `json:"maxRunningJobs,omitempty"`
	// Cap is for the default pool, and Pools has those for others.
	Cap
	Pools map[string]Cap `json:"pools,omitempty"`
}

// In returns the user's cap in a pool.
func (u *User) In(pool string) Resources { return boundsIn(pool, u.Cap, u.Pools).Max }

// Validate returns a *FieldError for the first invalid field.
func (u *User) Validate() error {
	return cmp.Or(
		invalid(validateUserName(u.Name), "name"),
		validateRunningLimit(u.MaxRunningJobs),
		u.validate(),
		validatePools(u.Pools, len(u.Max) > 0, Cap.validate),
	)
}

func (c Cap) validate() error { return c.Max.validate("max") }

func validateUserName(name string) error {
	if name == AnyUser {
		return nil
	}
	return ValidateName(name)
}

// Or fills in from another the limits that this leaves out, each resource of each pool by itself.
func (u *User) Or(other *User) User {
	merged := User{Name: u.Name, MaxRunningJobs: cmp.Or(u.MaxRunningJobs, other.MaxRunningJobs), Pools: map[string]Cap{}}
	for _, pool := range slices.Concat([]string{DefaultPool}, slices.Collect(maps.Keys(u.Pools)), slices.Collect(maps.Keys(other.Pools))) {
		most := Resources{}
		maps.Copy(most, other.In(pool))
		maps.Copy(most, u.In(pool))
		merged.Pools[pool] = Cap{Max: most}
	}
	merged.Cap = merged.Pools[DefaultPool]
	delete(merged.Pools, DefaultPool)
	return merged
}

// Users are those that are declared, by name.
type Users map[string]*User

// Resolved gives one's limits, with those of AnyUser for what it leaves out.
func (us Users) Resolved(name string) User {
	own := cmp.Or(us[name], &User{})
	if common := us[AnyUser]; common != nil {
		return own.Or(common)
	}
	return *own
}
