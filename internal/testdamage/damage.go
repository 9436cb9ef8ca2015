// Package testdamage spoils JSON records one field at a time, for tests.
package testdamage

import (
	"regexp"
	"strings"
)

// A Damage is a record with a bad value in one place.
type Damage struct {
	Before, Bad, After string
}

// Value is the whole record.
func (d Damage) Value() string { return d.Before + d.Bad + d.After }

func (d Damage) String() string { return d.Bad + " after " + d.Before[max(0, len(d.Before)-40):] }

var (
	// The first finds scalars and keys, and the second the lists and objects that hold no others.
	patterns = []*regexp.Regexp{regexp.MustCompile(`"(?:[^"\\]|\\.)*":?|-?\d[\d.e]*|true|false`), regexp.MustCompile(`\[[^\[\]]*\]|\{[^{}]*\}`)}
	isTime   = regexp.MustCompile(`^"\d{4}-`).MatchString

	numbers = []string{"null", "-1", "0", "1", "255", "999", "9999", "2147483647", "4294967296", "9223372036854775807", "-9223372036854775808", "1e18", "1e-300"}
	texts   = []string{
		"null", `""`, `"b"`, `"a"`, `"\u001b/"`, `"0"`, `"1m"`, `"8Pi"`, `"-1s"`, `"1ns"`, `"8760h"`, `"2562047h"`,
		`"primary"`, `"standby"`, `"succeeded"`, `"stopping"`, `"atRisk"`, `"lost"`,
	}
	times = []string{
		"null", `"0001-01-01T00:00:01Z"`, `"1970-01-01T00:00:00Z"`, `"2199-12-31T23:59:59Z"`, `"9999-12-31T23:59:59Z"`, `"2030-01-01T12:00:00+24:00"`,
	}
)

// All lists each bad value in each field of a compact record but its format.
func All(record []byte) (all []Damage) {
	value := string(record)
	for _, pattern := range patterns {
		for _, at := range pattern.FindAllStringIndex(value, -1) {
			for _, bad := range badValuesFor(value[at[0]:at[1]]) {
				if !strings.HasSuffix(value[:at[0]], `"format":`) {
					all = append(all, Damage{value[:at[0]], bad, value[at[1]:]})
				}
			}
		}
	}
	return all
}

func badValuesFor(field string) []string {
	switch last := len(field) - 1; {
	case field[last] == ':':
		return nil
	case field[0] == '[' || field[0] == '{':
		return []string{"null", "{}", "[]", "[null]", "[{}]", field[:last] + "," + field[1:], field + "," + field}
	case isTime(field):
		return times
	case field[0] == '"':
		return texts
	case field == "true" || field == "false":
		return []string{"true", "false"}
	default:
		return numbers
	}
}
