package replay

import (
	"fmt"
	"math"
)

// Each of these is a plain number in JSON, and is rounded for people by its String.
type (
	// Seconds are of virtual time.
	Seconds float64
	// CPUHours measure work.
	CPUHours float64
	// A Fraction is from 0 to 1.
	Fraction float64
	// A Ratio may be any size.
	Ratio float64
)

// String gives the two largest units: 45s, 12m05s, 3h20m, 2d04h.
func (s Seconds) String() string {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	switch n := int64(math.Round(float64(s))); {
	case n < minute:
		return fmt.Sprintf("%ds", n)
	case n < hour:
		return fmt.Sprintf("%dm%02ds", n/minute, n%minute)
	case n < day:
		return fmt.Sprintf("%dh%02dm", n/hour, n%hour/minute)
	default:
		return fmt.Sprintf("%dd%02dh", n/day, n%day/hour)
	}
}

func (h CPUHours) String() string { return Ratio(h).String() }

func (f Fraction) String() string { return fmt.Sprintf("%.1f%%", 100*f) }

func (r Ratio) String() string {
	if r == 0 || r >= 100 {
		return fmt.Sprintf("%.0f", float64(r))
	}
	return fmt.Sprintf("%.1f", float64(r))
}
