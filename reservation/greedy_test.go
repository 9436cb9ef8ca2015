package reservation_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// plainGreedy places stages backward from the deadline and the last stage, each with as many gangs as fit at the latest time.
// It is for tasks of one cpu, and reports whether it has found a valid booking.
func plainGreedy(free []int, spec *model.Reservation) bool {
	var holds []*hold
	free, end := slices.Clone(free), secondOf(spec.Deadline)
	for i, stage := range slices.Backward(spec.Stages) {
		left, length := stage.Tasks(), inSeconds(stage.Duration)
		for start := end - length; left > 0 && start >= secondOf(spec.Arrival); start-- {
			if count := min(left, slices.Min(free[start:start+length])/stage.Gang*stage.Gang); count > 0 {
				holds, left = append(holds, &hold{stage: i, start: start, end: start + length, count: count}), left-count
				take(free, holds[len(holds)-1])
			}
		}
		if left > 0 {
			return false
		} else if spec.Order != model.AllStages {
			end = holds[len(holds)-1].start
		}
	}
	return checkOrder(spec.Order, holds, true) == nil
}

func take(free []int, h *hold) {
	for t := h.start; t < h.end; t++ {
		free[t] -= h.count
	}
}

func (d dice) crowding(i int) model.Reservation {
	arrival := d.IntN(1500)
	spec := ask(fmt.Sprint("r", i), arrival, arrival+d.between(200, 500))
	spec.Order, spec.Prefer = pick(d, model.AllStages, model.Sequence, model.NoGap), pick(d, model.Late, model.Early)
	for range d.between(2, 4) {
		gang := d.between(1, 8)
		spec.Stages = append(spec.Stages, tasks(gang*d.between(1, 3), gang, d.between(10, 90)))
	}
	return spec
}

// These plans are too large for the complete search.
func TestAcceptsWhateverAPlainGreedyPlannerDoes(t *testing.T) {
	eachSeed(t, 2, func(t *testing.T, d dice) {
		w, free, refused := longCluster(t, 8, 8, 8, 8), slices.Repeat([]int{32}, 2000), 0
		for i := range 70 {
			spec := d.crowding(i)
			if s := w.submit(spec); s.Refusal != nil {
				refused++
				require.False(t, plainGreedy(free, &spec), s.Refusal.Reason)
			} else {
				for _, h := range holdsOf(s, s.Occurrences[0]) {
					take(free, h)
				}
			}
		}
		require.Positive(t, refused)
		require.NoError(t, w.check())
	})
}

func TestAllGivesOneVerdictInAnyOrderOfStagesBeyondTheCompleteSearch(t *testing.T) {
	run := func(t *testing.T, d dice) {
		w, refused := longCluster(t, 8, 8, 8, 8), 0
		for i := range 70 {
			spec := d.crowding(i)
			spec.Order = model.AllStages
			for i := range spec.Stages {
				gang := d.between(1, 3)
				spec.Stages[i].Resources = cpus(pick(d, 1, 2, 3, 5))
				spec.Stages[i].Count, spec.Stages[i].Gang = gang*d.between(1, 3), gang
			}
			shuffled := w.successor()
			refusal := w.submit(spec).Refusal
			spec.Stages = slices.Clone(spec.Stages)
			d.Shuffle(len(spec.Stages), func(i, j int) { spec.Stages[i], spec.Stages[j] = spec.Stages[j], spec.Stages[i] })
			require.Equal(t, refusal == nil, shuffled.submit(spec).Refusal == nil, spec.Name)
			if refusal != nil {
				refused++
			}
		}
		require.Positive(t, refused)
	}
	eachSeed(t, 1, run)
	t.Run("where the last resort decides", func(t *testing.T) { run(t, dice{rand.New(rand.NewPCG(32, 0))}) })
}
