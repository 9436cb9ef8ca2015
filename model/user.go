package model

import "cmp"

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
