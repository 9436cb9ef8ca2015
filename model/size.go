package model

import (
	"cmp"
	"slices"
	"unique"
)

// A Size is what something needs more than none of, by name. It is quicker to go through than Resources.
type Size []Need

// A Need is an amount of one resource.
type Need struct {
	Name   unique.Handle[string]
	Amount Amount
}

// Size leaves out the resources of which there is none.
func (r Resources) Size() Size {
	s := make(Size, 0, len(r))
	for resource, amount := range r {
		if amount > 0 {
			s = append(s, Need{unique.Make(resource), amount})
		}
	}
	slices.SortFunc(s, func(a, b Need) int { return cmp.Compare(a.Name.Value(), b.Name.Value()) })
	return s
}

// Is may say no to resources that list an amount of none.
func (s Size) Is(resources Resources) bool {
	return len(s) == len(resources) && !slices.ContainsFunc(s, func(n Need) bool { return resources[n.Name.Value()] != n.Amount })
}

// Resources is the same as a map.
func (s Size) Resources() Resources {
	r := make(Resources, len(s))
	for _, need := range s {
		r[need.Name.Value()] = need.Amount
	}
	return r
}

// Of is the amount of one resource.
func (s Size) Of(resource unique.Handle[string]) Amount {
	for _, need := range s {
		if need.Name == resource {
			return need.Amount
		}
	}
	return 0
}
