// Package moment compares times at which something is due. A zero time means that nothing is.
package moment

import "time"

// Earliest ignores times that are zero.
func Earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

// Latest is the later of two.
func Latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
