package reservation_test

import (
	"cmp"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// A twin tries every start for every gang, and then every worker for every task that has not started.
type twin struct {
	*world
	spec        *model.Reservation
	others, own []*hold
}

// canBook is for a request that has a window for each of some shifts.
func (w *world) canBook(spec model.Reservation, shifts ...int) bool {
	return (&twin{world: w, spec: &spec, others: w.holds()}).book(shifts)
}

func (x *twin) book(shifts []int) bool {
	if len(shifts) == 0 {
		return x.seatAll()
	}
	var choices [][]int
	for i, s := range x.spec.Stages {
		if x.spec.Order == model.AnyStage || i == 0 {
			choices = append(choices, nil)
		}
		choices[len(choices)-1] = append(choices[len(choices)-1], slices.Repeat([]int{i}, s.Tasks()/s.GangSize())...)
	}
	return slices.ContainsFunc(choices, func(gangs []int) bool { return x.start(gangs, shifts) })
}

func (x *twin) start(gangs, shifts []int) bool {
	if len(gangs) == 0 {
		next := &twin{world: x.world, spec: x.spec, others: slices.Concat(x.others, merged(x.own))}
		return checkOrder(x.spec.Order, x.own, true) == nil && next.book(shifts[1:])
	}
	stage, step := &x.spec.Stages[gangs[0]], inSeconds(x.terms(x.spec).Step)
	from, length := max(x.now, secondOf(x.spec.Arrival)+shifts[0]), roundUp(inSeconds(stage.Duration), step)
	if n := len(x.own); n > 0 && x.own[n-1].stage == gangs[0] {
		from = x.own[n-1].start
	}
	for t := roundUp(from, step); t+length <= secondOf(x.spec.Deadline)+shifts[0]; t += step {
		h := &hold{spec: x.spec, stage: gangs[0], start: t, end: t + length, count: stage.GangSize()}
		x.own = append(x.own, h)
		found := checkOrder(x.spec.Order, x.own, false) == nil && x.checkQueue(slices.Concat(x.others, x.own), h) == nil && x.start(gangs[1:], shifts)
		if x.own = x.own[:len(x.own)-1]; found {
			return true
		}
	}
	return false
}

// merged makes one booking of the gangs of a stage that start together, which then need only one slot of a worker.
func merged(gangs []*hold) (holds []*hold) {
	for _, h := range gangs {
		if n := len(holds); n > 0 && holds[n-1].stage == h.stage && holds[n-1].start == h.start {
			holds[n-1].count += h.count
		} else {
			holds = append(holds, new(*h))
		}
	}
	return holds
}

func (x *twin) seatAll() bool {
	var all, open []*hold
	for _, h := range slices.Backward(x.others) {
		if h.start >= x.now {
			h = new(*h)
			h.seats, open = map[string]int{}, append(open, h)
		}
		all = append(all, h)
	}
	slices.SortStableFunc(open, func(a, b *hold) int { return cmp.Compare(a.start, b.start) })
	names := slices.Sorted(maps.Keys(x.workers))
	var seat func(open []*hold, seated, first int) bool
	seat = func(open []*hold, seated, first int) bool {
		if len(open) == 0 {
			return true
		}
		h := open[0]
		if seated == h.count {
			return x.checkPools(all, h) == nil && seat(open[1:], 0, 0)
		}
		for i, name := range names[first:] {
			h.seats[name]++
			if x.suits(name, h) && x.checkWorkers(all, h) == nil && seat(open, seated+1, first+i) {
				return true
			}
			if h.seats[name]--; h.seats[name] == 0 {
				delete(h.seats, name)
			}
		}
		return false
	}
	return seat(open, 0, 0)
}

// loaded has a few small reservations, of which some may have started.
func (d dice) loaded(t *testing.T) (w *world, step int) {
	step = pick(d, 1, 1, 1, 2)
	w = d.world(t, step)
	for _, name := range []string{"p", "q", "r"} {
		w.submit(d.request(name, 0, d.between(1, 2)))
	}
	w.advance(pick(d, 0, 0, 1, 2))
	return w, step
}

func TestAcceptsJustWhenTheTwinFindsAWay(t *testing.T) {
	eachSeed(t, 500, func(t *testing.T, d dice) {
		w, step := d.loaded(t)
		spec, before := d.request("new", w.now, d.between(1, 4)), w.holds()
		possible := w.canBook(spec, 0)
		refusal := w.submit(spec).Refusal
		require.Equal(t, possible, refusal == nil, "%s: %+v", toJSON(t, spec), refusal)
		requireUnmoved(t, before, w.holds())
		if refusal == nil {
			require.GreaterOrEqual(t, w.starts("new")[0], w.now)
			return
		}
		require.NotEqual(t, model.Unknown, refusal.Cause, refusal.Reason)
		if refusal.EarliestDeadline.IsZero() {
			spec.Deadline = spec.Deadline.Add(time.Minute)
			require.NotNil(t, w.submit(spec).Refusal, refusal.Reason)
			return
		}
		spec.Deadline = refusal.EarliestDeadline.Add(-time.Duration(seconds(step)))
		if secondOf(spec.Deadline) < 14 {
			require.False(t, w.canBook(spec, 0), refusal.Reason)
		}
		spec.Deadline = refusal.EarliestDeadline
		w.accept(spec)
	})
}

func requireUnmoved(t *testing.T, before, after []*hold) {
	t.Helper()
	for _, h := range before {
		require.True(t, slices.ContainsFunc(after, func(k *hold) bool {
			return k.spec.Name == h.spec.Name && k.stage == h.stage && k.start == h.start && k.count == h.count
		}), "%s has moved from %d", h.spec.Name, h.start)
	}
}

func TestOverlappingOccurrencesAreAcceptedJustWhenTheTwinFindsAWay(t *testing.T) {
	eachSeed(t, 150, func(t *testing.T, d dice) {
		w, _ := d.loaded(t)
		spec, every := d.request("new", w.now+1, d.between(1, 2)), d.between(1, 3)
		spec.Every, spec.Until = seconds(every), spec.Arrival.Add(time.Duration(seconds(every+1)))
		possible := w.canBook(spec, 0, every)
		refusal := w.submit(spec).Refusal
		require.Equal(t, possible, refusal == nil, "%s: %+v", toJSON(t, spec), refusal)
		if refusal != nil && !refusal.EarliestDeadline.IsZero() {
			spec.Deadline = refusal.EarliestDeadline
			w.accept(spec)
		}
	})
}

func TestAllGivesOneVerdictInAnyOrderOfStages(t *testing.T) {
	eachSeed(t, 100, func(t *testing.T, d dice) {
		w, _ := d.loaded(t)
		spec := d.request("new", w.now, 1)
		spec.Order, spec.Stages = model.AllStages, []model.Stage{d.stage(1), d.stage(2), d.stage(1), d.stage(2)}
		spec.Deadline = spec.Deadline.Add(2 * time.Second)
		other := w.successor()
		accepted := w.submit(spec).Refusal == nil
		spec.Stages = slices.Clone(spec.Stages)
		d.Shuffle(len(spec.Stages), func(i, j int) { spec.Stages[i], spec.Stages[j] = spec.Stages[j], spec.Stages[i] })
		require.Equal(t, accepted, other.submit(spec).Refusal == nil)
	})
}
