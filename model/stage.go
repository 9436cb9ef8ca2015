package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/coordinator/coordinator/internal/words"
)

// A Stage is Count tasks that are started Gang at a time, each for Duration.
type Stage struct {
	Resources Resources `json:"resources,omitempty"`
	// Count and Gang are 1 if they are zero.
	Count    int      `json:"count,omitempty"`
	Gang     int      `json:"gang,omitempty"`
	Duration Duration `json:"duration"`
	// Pools are those that it may be booked in. None means the default pool.
	Pools    []string `json:"pools,omitempty"`
	Selector Selector `json:"selector,omitempty"`
}

// Tasks is Count, with the default filled in.
func (s *Stage) Tasks() int { return cmp.Or(s.Count, 1) }

// GangSize is Gang, with the default filled in.
func (s *Stage) GangSize() int { return cmp.Or(s.Gang, 1) }

// PoolNames is Pools, with the default filled in. It must not be changed.
func (s *Stage) PoolNames() []string { return poolsOr(s.Pools) }

// Covers reports whether it books some of each resource that a task needs.
func (s *Stage) Covers(task Resources) bool {
	for name, amount := range task {
		if amount > 0 && s.Resources[name] == 0 {
			return false
		}
	}
	return true
}

func (s *Stage) validate() error {
	gang := validateRange(s.GangSize(), 1, math.MaxInt32)
	if gang == nil && s.Tasks()%s.GangSize() != 0 {
		gang = fmt.Errorf("the count of %d is not a whole number of gangs of %d", s.Tasks(), s.Gang)
	}
	return cmp.Or(
		s.Resources.validate("resources"),
		invalid(validateRange(s.Tasks(), 1, MaxTasksPerJob), "count"),
		invalid(gang, "gang"),
		invalid(s.Duration.validatePositive(), "duration"),
		validateList("pools", s.Pools, MaxLabels, ValidateName),
		s.Selector.validate(),
	)
}

// StagesFor lists, for each of a job's groups, those that it draws on: the one that it names, else those of just its size, else all that book
// its resources in one of its pools. If as many groups would share some stages of their size as there are of those, they take one each, in order.
func (r *Reservation) StagesFor(job *Job) [][]int {
	stages, sharers := make([][]int, len(job.Groups)), map[int][]int{}
	for i := range job.Groups {
		var alike bool
		if stages[i], alike = r.suited(&job.Groups[i]); alike && len(stages[i]) > 1 && r.Order != AnyStage {
			sharers[stages[i][0]] = append(sharers[stages[i][0]], i)
		}
	}
	for _, groups := range sharers {
		shared := stages[groups[0]]
		if len(groups) == len(shared) && !slices.ContainsFunc(groups, func(g int) bool { return !slices.Equal(stages[g], shared) }) {
			for k, g := range groups {
				stages[g] = shared[k : k+1]
			}
		}
	}
	return stages
}

func (r *Reservation) suited(g *Group) (stages []int, alike bool) {
	var ofItsSize []int
	for i := range r.Stages {
		s := &r.Stages[i]
		inPool := func(pool string) bool { return slices.Contains(s.PoolNames(), pool) }
		if valueOr(g.Stage, i) != i || !s.Covers(g.Resources) || !slices.ContainsFunc(g.PoolNames(), inPool) {
			continue
		}
		if stages = append(stages, i); slices.Equal(s.Resources.Size(), g.Resources.Size()) {
			ofItsSize = append(ofItsSize, i)
		}
	}
	if len(ofItsSize) > 0 {
		return ofItsSize, true
	}
	return stages, false
}

// WhyNoStage is for a group for which StagesFor has none.
func (r *Reservation) WhyNoStage(g *Group) string {
	switch {
	case g.Stage == nil:
		return "no stage books all of the resources that it needs, in one of its pools"
	case *g.Stage >= len(r.Stages):
		return fmt.Sprintf("it names stage %d, and the reservation has %s, numbered from 0", *g.Stage, words.Count(len(r.Stages), "stage"))
	default:
		return fmt.Sprintf("stage %d does not book all of the resources that it needs, in one of its pools", *g.Stage)
	}
}
