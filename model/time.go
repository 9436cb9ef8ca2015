package model

import (
	"fmt"
	"time"
)

// A Duration is written as Go writes one: 90s, 1h30m.
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText writes the duration as String does.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what time.ParseDuration does.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("%.32q is not a duration with a unit, such as 90s or 1h30m", text)
	}
	*d = Duration(parsed)
	return nil
}

func (d Duration) validate() error {
	if d < 0 || d > MaxDuration {
		return fmt.Errorf("must be from 0s to %v, not %v", MaxDuration, d)
	}
	return nil
}

func (d Duration) validatePositive() error {
	if d == 0 {
		return fmt.Errorf("must be more than %v", d)
	}
	return d.validate()
}
