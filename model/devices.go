package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Devices lists ids by the name of their resource.
type Devices map[string][]string

// Validate checks them as a worker's are checked.
func (d Devices) Validate() error { return d.validate(nil) }

func (d Devices) validate(capacity Resources) error {
	total, variables := 0, map[string]string{}
	return validateEntries("devices", d, MaxResources, func(resource string, ids []string) error {
		if total += len(ids); total > MaxDevices {
			return fmt.Errorf("bring the worker to %d devices; the limit is %d", total, MaxDevices)
		} else if capacity[resource] > Amount(len(ids))*Unit {
			return fmt.Errorf("lists %d, but the capacity is %v", len(ids), capacity[resource])
		} else if err := claimVariable(variables, resource, DevicesVariable(resource)); err != nil {
			return err
		}
		for i, id := range ids {
			if err := validateText(id); err != nil {
				return invalid(err, strconv.Itoa(i))
			} else if strings.Contains(id, ",") || slices.Contains(ids[:i], id) {
				return invalid(fmt.Errorf("%q must be listed once, and hold no comma", id), strconv.Itoa(i))
			}
		}
		return nil
	})
}
