package balance_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
)

func (y *yard) requireWithinRules(t *testing.T, before, after seating, seed uint64) {
	t.Helper()
	used := make([]load, len(y.workers))
	for i, seats := range after {
		for number, w := range seats {
			if w != balance.Nobody {
				used[w] = used[w].plus(y.sets[i].size, 1)
				require.True(t, used[w].within(y.workers[w].room) && y.allows(i, w, before) && slices.Index(seats, w) == number, "seed %d", seed)
			}
		}
	}
}

func TestShiftsMatchBruteForce(t *testing.T) {
	t.Parallel()
	byMoves := map[int]int{}
	for seed := range uint64(1200) {
		y, before := randomYard(seed, 2+int(seed%3), 3+int(seed%5), 1)
		running, newcomer := len(before)-1, y.sets[len(before)-1]
		copy(before, y.solve(before[:running])) // spread and pins have their way first
		if before.vacancies() > 1 || slices.ContainsFunc(y.sets[:running], func(s yardSet) bool { return s.size == newcomer.size }) {
			continue // sets of one size are the flow's to move, and it has a twin of its own
		}
		var best []int
		y.everySeating(before, func(after seating) {
			if toll := y.toll(before, after); (best == nil || slices.Compare(toll, best) < 0) && y.canBeCarriedOut(before, after) {
				best = toll
			}
		})
		after := y.stages(before)[0]
		y.requireWithinRules(t, before, after, seed)
		require.True(t, y.canBeCarriedOut(before, after), "seed %d", seed)
		if best != nil {
			require.Zero(t, after.vacancies(), "seed %d", seed)
			require.Equal(t, best, y.toll(before, after), "seed %d", seed)
			byMoves[best[1]]++
		}
	}
	for moves := range 5 {
		require.Positive(t, byMoves[moves], "no case took %d moves", moves)
	}
}

func TestManyNewcomersSettleInStagesThatCanBeCarriedOut(t *testing.T) {
	t.Parallel()
	staged := 0
	for seed := range uint64(300) {
		y, before := randomYard(seed, 3+int(seed%4), 4+int(seed%7), 3)
		y.balanced = true
		copy(before, y.solve(before[:len(before)-3]))
		for stage, after := range y.stages(before) {
			y.requireWithinRules(t, before, after, seed)
			require.True(t, y.canBeCarriedOut(before, after), "seed %d", seed)
			staged += int(yes(stage > 0 && after.vacancies() < before.vacancies()))
			before = after
		}
		require.Equal(t, before, y.solve(before), "seed %d: a settled answer changed", seed)
	}
	require.Positive(t, staged)
}

// cpuYard has workers of 100 that hold sets of some sizes, and then a set that has no seat.
func cpuYard(newcomer int, held ...[]int) (*yard, seating) {
	y, seats := &yard{}, seating{}
	for w, sizes := range held {
		y.workers = append(y.workers, yardWorker{room: load{100, 0, 1000}})
		for _, size := range sizes {
			y.sets, seats = append(y.sets, yardSet{size: load{size, 0, 1}}), append(seats, []balance.Worker{balance.Worker(w)})
		}
	}
	y.sets = append(y.sets, yardSet{size: load{newcomer, 0, 1}})
	return y, append(seats, []balance.Worker{balance.Nobody})
}

func TestWhatMovesToMakeRoom(t *testing.T) {
	twos := slices.Repeat([]int{2}, 15)
	for name, test := range map[string]struct {
		newcomer int
		held     [][]int
		moved    []int
	}{
		"the smaller":                  {60, [][]int{{50}, {40, 10}}, []int{10}},
		"one large before two small":   {60, [][]int{{30, 6, 6, 8}, {70}}, []int{30}},
		"many small beside a fixed":    {45, [][]int{append([]int{55}, twos...), {70}}, twos},
		"a chain":                      {40, [][]int{{60, 30}, {70, 15}, {85}}, []int{30, 15}},
		"a swap that has room to pass": {35, [][]int{{45, 33}, {67, 20}}, []int{33, 20}},
		"no swap without it":           {20, [][]int{{55, 35}, {65, 25}}, nil},
	} {
		y, before := cpuYard(test.newcomer, test.held...)
		after := y.solve(before)
		var moved []int
		for i, s := range y.sets[:len(before)-1] {
			if after[i][0] != before[i][0] {
				moved = append(moved, s.size[0])
			}
		}
		require.Equal(t, test.moved, moved, name)
		require.Equal(t, test.moved == nil, after.vacancies() > 0, name)
	}
}

// Small replicas are even over 300 workers, so that none has room for a large one until some have gone.
func TestLargeFleetGathersItsRoom(t *testing.T) {
	t.Parallel()
	const workers, smallEach, large = 300, 16, 120
	solve := func(small, big []balance.Worker) (_, _ []balance.Worker) {
		b := balance.New()
		for w := range balance.Worker(workers) {
			b.PutWorker(w, &model.Worker{Name: workerName(w), Capacity: model.Resources{"cpu": 20}})
		}
		add := func(size model.Amount, seats []balance.Worker) *balance.Set {
			s := b.AddSet(size.String(), balance.Rules{Key: size.String(), Resources: model.Resources{"cpu": size}}, len(seats), 1)
			for p, w := range seats {
				s.Put(p, balance.Partition{Replicas: 1, Seats: []balance.Worker{w}, Primary: w})
			}
			return s
		}
		read := func(s *balance.Set) (seats []balance.Worker) {
			for p := range s.Wanted() {
				seats = append(seats, s.Primary(p))
			}
			return seats
		}
		smalls, bigs := add(1, small), add(11, big)
		b.Solve()
		return read(smalls), read(bigs)
	}
	nobody := []balance.Worker{balance.Nobody}
	before, _ := solve(slices.Repeat(nobody, workers*smallEach), nil)
	small, big := solve(before, slices.Repeat(nobody, large))

	const placed = workers * (20 - smallEach) / 11
	require.Len(t, seated(big...), placed)
	moves := 0
	for p, w := range small {
		require.NotEqual(t, balance.Nobody, w)
		moves += int(yes(w != before[p]))
	}
	require.Equal(t, placed*(smallEach+11-20), moves)

	smallAgain, bigAgain := solve(small, big)
	require.Equal(t, small, smallAgain)
	require.Equal(t, big, bigAgain)
}
