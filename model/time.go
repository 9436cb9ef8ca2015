package model

import (
	"errors"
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

// A Wait is a Duration, or Never.
type Wait Duration

// Never is a wait that does not end.
const Never Wait = -1

const neverText = "never"

func (w Wait) String() string {
	if w == Never {
		return neverText
	}
	return Duration(w).String()
}

// MarshalText writes the wait as String does.
func (w Wait) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// UnmarshalText reads "never", or a duration that is not negative.
func (w *Wait) UnmarshalText(text []byte) error {
	if *w = Never; string(text) == neverText {
		return nil
	}
	var d Duration
	if err := d.UnmarshalText(text); err != nil {
		return fmt.Errorf("%w, nor %s", err, neverText)
	}
	*w = Wait(d)
	return d.validate()
}

func (w Wait) validate() error {
	if w == Never {
		return nil
	}
	return Duration(w).validate()
}

// ValidateTime checks that a time is one that can be planned for, and written.
func ValidateTime(t time.Time) error {
	if year := t.UTC().Year(); year < FirstYear || year > LastYear {
		return fmt.Errorf("must be in a year from %d to %d, not %d", FirstYear, LastYear, year)
	} else if _, offset := t.Zone(); max(offset, -offset) >= 24*60*60 {
		return errors.New("must be less than a day ahead of UTC, or behind")
	}
	return nil
}

func validateTime(t time.Time) error {
	if t.IsZero() {
		return nil
	}
	return ValidateTime(t)
}
