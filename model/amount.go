package model

import (
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
)

// An Amount is a quantity of a resource, in thousandths.
type Amount int64

// Unit is an amount of 1.
const Unit Amount = 1000

// MaxAmount is 8Pi.
const MaxAmount = 8 << 50 * Unit

// Expanding an exponent such as 1e-999999999 would take minutes.
var hugeExponent = regexp.MustCompile(`[eE][+-]?\d{3}`)

// Kubernetes takes a bare unit, as in ${SIZE}Gi with nothing for SIZE, for none.
var beginsWithNumber = regexp.MustCompile(`^[+-]?\.?\d`)

func parseQuantity(text string) (quantity resource.Quantity, err error) {
	if len(text) > MaxNameBytes || hugeExponent.MatchString(text) {
		return quantity, fmt.Errorf("%.32q is out of range", text)
	}
	if quantity, err = resource.ParseQuantity(text); err != nil || !beginsWithNumber.MatchString(text) {
		return quantity, fmt.Errorf("%q is not an amount such as 2, 0.5, 500m or 4Gi", text)
	} else if quantity.Sign() < 0 {
		return quantity, fmt.Errorf("%q is negative", text)
	}
	return quantity, nil
}

// ParseAmount reads an amount as Kubernetes writes it: 2, 0.5, 500m or 4Gi.
func ParseAmount(text string) (Amount, error) {
	quantity, err := parseQuantity(text)
	if err != nil {
		return 0, err
	} else if quantity.CmpInt64(int64(MaxAmount/Unit)) > 0 {
		return 0, fmt.Errorf("%q is above the limit of %v", text, MaxAmount)
	}
	thousandths := quantity.MilliValue()
	if quantity.Cmp(*resource.NewMilliQuantity(thousandths, resource.DecimalSI)) != 0 {
		return 0, fmt.Errorf("%q is finer than a thousandth", text)
	}
	return Amount(thousandths), nil
}

// String gives the shorter of the decimal and binary spellings.
func (a Amount) String() string {
	decimal := resource.NewMilliQuantity(int64(a), resource.DecimalSI).String()
	if binary := resource.NewMilliQuantity(int64(a), resource.BinarySI).String(); len(binary) < len(decimal) {
		return binary
	}
	return decimal
}

// MarshalText writes the amount as String does.
func (a Amount) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads the amount as ParseAmount does.
func (a *Amount) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAmount(string(text))
	return err
}
