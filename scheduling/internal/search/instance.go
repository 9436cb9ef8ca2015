package search

import (
	"math"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// An instance is a problem in the form that the methods work on. What cannot bind is left out,
// and groups that nothing tells apart are one.
type instance struct {
	*Problem
	// groups match Problem.Groups, and active are those that have tasks to place.
	groups []group
	active []int
	// groupOf gives each task's group. A group's tasks are numbered in a run.
	groupOf []int
	domains []*domain
	// usable are the workers that are in some domain.
	usable []int
	amounts
	laws []law
	slotting
}

type group struct {
	count, firstTask int
	// merged are the later groups whose tasks this one stands for.
	merged []int
	domain *domain
	// laws are positions in instance.laws.
	laws []int
	// slotted groups have a rule over slots.
	slotted bool
}

// A domain is the workers that some groups may use.
type domain struct {
	id      int
	workers []int
	bitset
	// largest is the most room that any of them has, by resource.
	largest []int64
}

// amounts are those of the resources that may run short, each in the largest unit that divides every size.
type amounts struct {
	resources []resource
	// sizes and rooms have a run of len(resources) for each group, and for each worker.
	sizes, rooms []int64
}

type resource struct {
	name string
	unit int64
	// demand is that of all tasks.
	demand float64
}

func (a *amounts) run(all []int64, i int) []int64 {
	n := len(a.resources)
	return all[i*n : i*n+n]
}

func (a *amounts) size(g int) []int64 { return a.run(a.sizes, g) }
func (a *amounts) room(w int) []int64 { return a.run(a.rooms, w) }

func fits(size, room []int64) bool {
	for r, need := range size {
		if need > room[r] {
			return false
		}
	}
	return true
}

// timesFitting is how many tasks of a size fit in a room, up to a limit.
func timesFitting(size, room []int64, limit int) int {
	for r, need := range size {
		if need > 0 {
			limit = int(min(int64(limit), room[r]/need))
		}
	}
	return limit
}

func compile(p *Problem, m *meter) *instance {
	in := &instance{Problem: p, groups: make([]group, len(p.Groups))}
	for g := range p.Groups {
		if in.groups[g].count = p.Groups[g].Count; in.groups[g].count > 0 {
			in.active = append(in.active, g)
		}
	}
	in.findDomains(in.draftLaws(m), m)
	in.measure(m)
	in.countSlots(m)
	in.mergeGroups(m)
	for _, g := range in.active {
		m.spend(in.groups[g].count)
		in.groups[g].firstTask = len(in.groupOf)
		in.groupOf = append(in.groupOf, slices.Repeat([]int{g}, in.groups[g].count)...)
	}
	return in
}

// findDomains narrows each group's eligible workers to those that have the labels that it needs.
func (in *instance) findDomains(labels [][]Scope, m *meter) {
	known, usable := map[string]*domain{}, newBitset(len(in.Workers))
	for _, g := range in.active {
		slices.Sort(labels[g])
		eligible := in.Groups[g].Eligible
		k := string(appendKey(appendKey(nil, eligible), labels[g]...))
		if m.spend(32); known[k] == nil {
			m.spend(len(in.Eligible[eligible]) * (2 + len(labels[g])))
			lacks := func(w int) bool {
				return slices.ContainsFunc(labels[g], func(l Scope) bool { return in.Labels[l].Values[w] == Missing })
			}
			d := &domain{id: len(in.domains), workers: in.Eligible[eligible], bitset: newBitset(len(in.Workers))}
			if slices.ContainsFunc(d.workers, lacks) {
				d.workers = slices.DeleteFunc(slices.Clone(d.workers), lacks)
			}
			for _, w := range d.workers {
				d.add(w)
				usable.add(w)
			}
			known[k], in.domains = d, append(in.domains, d)
		}
		in.groups[g].domain = known[k]
	}
	in.usable = slices.Collect(usable.all())
}

func amountAt(amounts []model.Amount, r int) int64 {
	if r >= len(amounts) {
		return 0
	}
	return int64(max(amounts[r], 0))
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// exact is where sums of whole numbers in a float64 start to be rounded.
const exact = 1 << 53

// exceeds compares two sums, and says no if rounding could have made the difference.
func exceeds(a, b float64) bool { return a > b && (a < exact || a > b*(1+1e-9)) }

func (in *instance) measure(m *meter) {
	var kept []int
	for r, name := range in.Resources {
		m.spend(8*len(in.active) + len(in.usable))
		res, least := resource{name: name}, int64(math.MaxInt64)
		for _, g := range in.active {
			res.unit = gcd(amountAt(in.Groups[g].Size, r), res.unit)
		}
		if res.unit == 0 {
			continue
		}
		for _, g := range in.active {
			res.demand += float64(amountAt(in.Groups[g].Size, r)/res.unit) * float64(in.groups[g].count)
		}
		for _, w := range in.usable {
			least = min(least, amountAt(in.Workers[w].Room, r))
		}
		if res.demand >= exact || int64(res.demand) > least/res.unit {
			kept, in.resources = append(kept, r), append(in.resources, res)
		}
	}
	inUnits := func(all []int64, amounts []model.Amount) []int64 {
		m.spend(4 * len(kept))
		for i, r := range kept {
			all = append(all, amountAt(amounts, r)/in.resources[i].unit)
		}
		return all
	}
	for g := range in.Groups {
		in.sizes = inUnits(in.sizes, in.Groups[g].Size)
	}
	for w := range in.Workers {
		in.rooms = inUnits(in.rooms, in.Workers[w].Room)
	}
	for _, d := range in.domains {
		m.spend(len(d.workers) * len(kept))
		d.largest = make([]int64, len(kept))
		for _, w := range d.workers {
			for r, room := range in.room(w) {
				d.largest[r] = max(d.largest[r], room)
			}
		}
	}
}
