package fairshare

import (
	"slices"
	"strings"
	"unique"

	"github.com/coordinator/coordinator/model"
)

type resource = unique.Handle[string]

// sums has a total for each of a few resources, by name.
type sums []sum

type sum struct {
	resource resource
	total    model.Total
}

// sumsOf keeps the amounts of none.
func sumsOf(resources model.Resources) (s sums) {
	for name, amount := range resources {
		s.at(unique.Make(name)).Add(amount, 1)
	}
	return s
}

func (s sums) find(r resource) *model.Total {
	for i := range s {
		if s[i].resource == r {
			return &s[i].total
		}
	}
	return nil
}

func (s sums) of(r resource) model.Total {
	if total := s.find(r); total != nil {
		return *total
	}
	return model.Total{}
}

// at lists the resource, if it is not listed.
func (s *sums) at(r resource) *model.Total {
	if total := s.find(r); total != nil {
		return total
	}
	at, _ := slices.BinarySearchFunc(*s, r.Value(), func(s sum, name string) int { return strings.Compare(s.resource.Value(), name) })
	*s = slices.Insert(*s, at, sum{resource: r})
	return &(*s)[at].total
}

func (s *sums) add(size model.Size, times int) {
	for _, need := range size {
		s.at(need.Name).Add(need.Amount, times)
	}
}

// merge adds other sums, or takes them off.
func (s *sums) merge(other sums, sign int) {
	for _, o := range other {
		if total := s.at(o.resource); sign > 0 {
			*total = total.Plus(o.total)
		} else {
			*total = total.Less(o.total)
		}
	}
}

func (s sums) isZero() bool {
	return !slices.ContainsFunc(s, func(s sum) bool { return !s.total.IsZero() })
}

// overlap reports whether both have more than none of some resource.
func (s sums) overlap(other sums) bool {
	return slices.ContainsFunc(other, func(o sum) bool { return !o.total.IsZero() && !s.of(o.resource).IsZero() })
}

// room is how many tasks of a size, up to some number, would keep what is used within these sums.
// A resource that they do not list has no bound. It also returns the last that lowered the number.
func (s sums) room(used sums, size model.Size, most int) (tasks int, short resource) {
	for _, need := range size {
		if bound := s.find(need.Name); bound != nil {
			if fit := bound.Less(used.of(need.Name)).Holds(need.Amount, most); fit < most {
				most, short = fit, need.Name
			}
		}
	}
	return most, short
}

// totals lists the resources that are more than none here, or in any of some others.
func (s sums) totals(others ...sums) model.Totals {
	totals := model.Totals{}
	for _, listed := range append(others, s) {
		for _, l := range listed {
			if !l.total.IsZero() {
				totals[l.resource.Value()] = s.of(l.resource)
			}
		}
	}
	return totals
}
