package model

import (
	"errors"
	"fmt"
	"math"
)

// Resources gives amounts by resource name.
type Resources map[string]Amount

// IsNone reports whether there is none of each.
func (r Resources) IsNone() bool {
	for _, amount := range r {
		if amount > 0 {
			return false
		}
	}
	return true
}

// Add adds a number of times some other resources, or takes them off. Sums stop at the largest amount.
func (r Resources) Add(other Resources, times int) {
	for name, amount := range other {
		if times > 0 && amount > (math.MaxInt64-r[name])/Amount(times) {
			r[name] = math.MaxInt64
		} else {
			r[name] = max(0, r[name]+amount*Amount(times))
		}
	}
}

func (r Resources) validate(field string) error {
	return validateEntries(field, r, MaxResources, func(_ string, amount Amount) error {
		if amount < 0 {
			return errors.New("must not be negative")
		} else if amount > MaxAmount {
			return fmt.Errorf("is above the limit of %v", MaxAmount)
		}
		return nil
	})
}
