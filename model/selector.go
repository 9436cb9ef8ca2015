package model

import (
	"errors"
	"slices"
)

// A Selector gives, for each label that a worker must have, the values that will do.
type Selector map[string][]string

// Matches reports whether labels pass.
func (s Selector) Matches(labels map[string]string) bool {
	for name, values := range s {
		if value, has := labels[name]; !has || !slices.Contains(values, value) {
			return false
		}
	}
	return true
}

func (s Selector) validate() error {
	return validateEntries("selector", s, MaxLabels, func(_ string, values []string) (err error) {
		if len(values) == 0 {
			return errors.New("lists no value, so no worker could match")
		}
		err = validateLength(len(values), MaxEntries)
		for i := 0; i < len(values) && err == nil; i++ {
			err = validateOptionalText(values[i])
		}
		return err
	})
}
