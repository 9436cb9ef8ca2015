package model

import (
	"fmt"
	"strings"
)

// ParamVariable is the environment variable that a command finds a param in.
func ParamVariable(name string) string { return "COORD_PARAM_" + VariableName(name) }

// DevicesVariable is the environment variable that a command finds its devices of a resource in.
func DevicesVariable(resource string) string { return "COORD_DEVICES_" + VariableName(resource) }

// VariableName spells a name as part of an environment variable's.
func VariableName(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(name))
}

func claimVariable(owners map[string]string, name, variable string) error {
	if other, taken := owners[variable]; taken {
		return fmt.Errorf("and %q would both reach a command as %s", other, variable)
	}
	owners[variable] = name
	return nil
}
