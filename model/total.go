package model

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/holiman/uint256"
	"gopkg.in/inf.v0"
	"k8s.io/apimachinery/pkg/api/resource"
)

// A Total is a sum of amounts, in thousandths. Those of a large cluster are beyond an Amount. It is never negative.
type Total struct{ thousandths uint256.Int }

// Totals gives totals by resource name.
type Totals map[string]Total

// TotalOf is a number of times an amount.
func TotalOf(amount Amount, times int) (t Total) {
	t.Add(amount, times)
	return t
}

// Add adds a number of times an amount, or takes it off.
func (t *Total) Add(amount Amount, times int) {
	var change uint256.Int
	if change.SetUint64(uint64(amount)); times > 1 || times < -1 {
		change.Mul(&change, uint256.NewInt(uint64(max(times, -times))))
	}
	if times > 0 {
		t.thousandths.Add(&t.thousandths, &change)
	} else if times < 0 {
		t.thousandths.Sub(&t.thousandths, &change)
	}
}

// Plus is the sum of two.
func (t Total) Plus(other Total) Total {
	t.thousandths.Add(&t.thousandths, &other.thousandths)
	return t
}

// Less is what is left of the total without another, if anything.
func (t Total) Less(other Total) Total {
	if _, negative := t.thousandths.SubOverflow(&t.thousandths, &other.thousandths); negative {
		return Total{}
	}
	return t
}

// Times is the product of two, which is only for comparing ratios.
func (t Total) Times(other Total) Total {
	t.thousandths.Mul(&t.thousandths, &other.thousandths)
	return t
}

// Scaled is the total times a ratio, rounded down. It is zero if the denominator is.
func (t Total) Scaled(numerator, denominator Total) Total {
	t.thousandths.Div(t.thousandths.Mul(&t.thousandths, &numerator.thousandths), &denominator.thousandths)
	return t
}

// Holds is how many times the total holds an amount that is not zero, up to some number.
func (t Total) Holds(amount Amount, most int) int {
	return int(min(Amount(most), t.Scaled(TotalOf(1, 1), TotalOf(amount, 1)).Amount()))
}

// Compare orders by size.
func (t Total) Compare(other Total) int { return t.thousandths.Cmp(&other.thousandths) }

// AtMost is the lesser of two.
func (t Total) AtMost(other Total) Total {
	if other.thousandths.Lt(&t.thousandths) {
		return other
	}
	return t
}

// IsZero reports whether it is nothing.
func (t Total) IsZero() bool { return t.thousandths.IsZero() }

// Amount is the total, or the largest amount if it is more.
func (t Total) Amount() Amount {
	if !t.thousandths.IsUint64() {
		return math.MaxInt64
	}
	return Amount(min(t.thousandths.Uint64(), math.MaxInt64))
}

// Float is about the total, in units.
func (t Total) Float() float64 { return t.thousandths.Float64() / float64(Unit) }

// String spells it as an Amount is spelled.
func (t Total) String() string {
	if amount := t.Amount(); amount < math.MaxInt64 {
		return amount.String()
	}
	quantity := resource.MustParse(t.thousandths.Dec() + "m")
	return resource.NewDecimalQuantity(*quantity.AsDec(), resource.DecimalSI).String()
}

// MarshalText writes the total as String does.
func (t Total) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (t *Total) UnmarshalText(text []byte) error {
	quantity, err := parseQuantity(string(text))
	if err != nil {
		return err
	}
	quantity.Mul(int64(Unit))
	if t.thousandths.SetFromDecimal(new(inf.Dec).Round(quantity.AsDec(), 0, inf.RoundDown).String()) != nil {
		return fmt.Errorf("%q is out of range", text)
	}
	return nil
}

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
