package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"unique"
)

// Params are text that a set or a group hands to its handlers. They never change, and can be compared with ==.
// The zero value is empty.
type Params struct{ encoded unique.Handle[string] }

// NewParams copies a map.
func NewParams(values map[string]string) Params {
	if len(values) == 0 {
		return Params{}
	}
	encoded, _ := json.Marshal(values) // text always encodes, and in key order
	return Params{unique.Make(string(encoded))}
}

// IsZero reports whether there are none.
func (p Params) IsZero() bool { return p == Params{} }

// Map returns a copy, or nil if there are none.
func (p Params) Map() (values map[string]string) {
	if !p.IsZero() {
		_ = json.Unmarshal([]byte(p.encoded.Value()), &values) // NewParams wrote it
	}
	return values
}

// Bytes is the size as stored.
func (p Params) Bytes() int {
	if p.IsZero() {
		return 0
	}
	return len(p.encoded.Value())
}

// With lays other params over these. One takes the place of any that would reach a command in the same variable.
func (p Params) With(over Params) Params {
	if over.IsZero() {
		return p
	} else if p.IsZero() {
		return over
	}
	values, above, taken := p.Map(), over.Map(), map[string]bool{}
	for name := range above {
		taken[VariableName(name)] = true
	}
	maps.DeleteFunc(values, func(name, _ string) bool { return taken[VariableName(name)] })
	maps.Copy(values, above)
	return NewParams(values)
}

// MarshalJSON writes an object.
func (p Params) MarshalJSON() ([]byte, error) {
	if p.IsZero() {
		return []byte("{}"), nil
	}
	return []byte(p.encoded.Value()), nil
}

// UnmarshalJSON reads an object of strings.
func (p *Params) UnmarshalJSON(data []byte) error {
	var values map[string]string
	err := json.Unmarshal(data, &values)
	*p = NewParams(values)
	return err
}

func (p Params) validate() error {
	if p.IsZero() {
		return nil
	}
	if p.Bytes() > MaxParamsBytes {
		return invalid(fmt.Errorf("take %d bytes to store; the limit is %d", p.Bytes(), MaxParamsBytes), "params")
	}
	values, variables := p.Map(), map[string]string{}
	return validateEntries("params", values, MaxParamsBytes, func(name, value string) error {
		variable := ParamVariable(name)
		if strings.ContainsRune(value, 0) {
			return fmt.Errorf("holds a zero byte, which %s could not carry", variable)
		}
		return claimVariable(variables, name, variable)
	})
}
