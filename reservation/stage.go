package reservation

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A stage is a model.Stage, ready to be worked with.
type stage struct {
	*model.Stage
	index int
	size  model.Size
	// selectorKey is the same for selectors that are the same.
	selectorKey string
}

func stagesOf(spec *model.Reservation) []stage {
	stages := make([]stage, len(spec.Stages))
	for i := range stages {
		s := &spec.Stages[i]
		if stages[i] = (stage{Stage: s, index: i, size: s.Resources.Size()}); len(s.Selector) > 0 {
			stages[i].selectorKey = fmt.Sprintf("%q", s.Selector)
		}
	}
	return stages
}

func (s *stage) wholeGangs(tasks int) int { return tasks - tasks%s.GangSize() }

// roves reports whether its tasks can go from one pool to another.
func (s *stage) roves() bool { return len(s.Pools) > 1 }

// compareStages orders by what they ask for, and not by where they are listed.
func compareStages(a, b *stage) int {
	return cmp.Or(cmp.Compare(a.Duration, b.Duration), cmp.Compare(a.GangSize(), b.GangSize()), compareTasks(a, b), cmp.Compare(a.Tasks(), b.Tasks()))
}

// compareTasks orders by what one task needs of a worker.
func compareTasks(a, b *stage) int {
	return cmp.Or(compareSizes(a.size, b.size), slices.Compare(a.PoolNames(), b.PoolNames()), cmp.Compare(a.selectorKey, b.selectorKey))
}

func compareSizes(a, b model.Size) int {
	return slices.CompareFunc(a, b, func(x, y model.Need) int {
		return cmp.Or(cmp.Compare(x.Name.Value(), y.Name.Value()), cmp.Compare(x.Amount, y.Amount))
	})
}
