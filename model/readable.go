package model

import (
	"strconv"
	"strings"
)

// Readable spells a total for people. A share of memory is rounded, to 3.3Gi say, where its exact spelling has a dozen digits.
func (t Total) Readable() string {
	const longestExact, leastRounded = 5, 1 << 20
	units, exact := t.Float(), t.String()
	if units < leastRounded {
		return strconv.FormatFloat(units, 'f', -1, 64)
	} else if len(exact) <= longestExact {
		return exact
	}
	prefixes := "MGTPE"
	for units /= leastRounded; units >= 1024 && len(prefixes) > 1; units /= 1024 {
		prefixes = prefixes[1:]
	}
	return strings.TrimSuffix(strconv.FormatFloat(units, 'f', 1, 64), ".0") + prefixes[:1] + "i"
}
