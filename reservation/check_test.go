package reservation_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

// This checker shares nothing with the book. It reads statuses, and looks at every second.

// A hold is a booking as the checker sees it.
type hold struct {
	spec              *model.Reservation
	stage             int
	start, end, count int
	seats             map[string]int
}

func (h *hold) needs() model.Resources { return h.spec.Stages[h.stage].Resources }

func (h *hold) covers(t int) bool { return h.start <= t && t < h.end }

func (w *world) terms(spec *model.Reservation) model.Reservable {
	if terms := w.queues[spec.QueueName()].Reservable; terms != nil {
		return terms.WithDefaults()
	}
	return model.Reservable{}.WithDefaults()
}

func inSeconds(d model.Duration) int { return int(d / seconds(1)) }

func roundUp(n, step int) int { return (n + step - 1) / step * step }

func holdsOf(s *model.ReservationStatus, o model.Occurrence) (holds []*hold) {
	for _, k := range o.Bookings {
		h := &hold{&s.InForce.Reservation, k.Stage, secondOf(k.Start), secondOf(k.End), k.Count, map[string]int{}}
		for _, workers := range s.Seatings[k.Seating] {
			for name, count := range workers {
				h.seats[name] += count
			}
		}
		holds = append(holds, h)
	}
	return holds
}

// holds leaves out the reservations that say that they are short.
func (w *world) holds() (holds []*hold) {
	for _, s := range w.statuses {
		for _, o := range s.Occurrences {
			if s.ShortSince.IsZero() {
				holds = append(holds, holdsOf(s, o)...)
			}
		}
	}
	return holds
}

func (w *world) check() error {
	for name, s := range w.statuses {
		for _, o := range s.Occurrences {
			if err := w.checkShape(s, o); err != nil {
				return fmt.Errorf("%s, occurrence %d: %w", name, o.Number, err)
			}
		}
	}
	holds := w.holds()
	for _, h := range holds {
		if err := cmp.Or(w.checkQueue(holds, h), w.checkSeats(h), w.checkWorkers(holds, h), w.checkPools(holds, h)); h.end > w.now && err != nil {
			return fmt.Errorf("%s, from %d to %d: %w", h.spec.Name, h.start, h.end, err)
		}
	}
	return nil
}

func (w *world) checkShape(s *model.ReservationStatus, o model.Occurrence) error {
	spec, holds := &s.InForce.Reservation, holdsOf(s, o)
	step, counts := inSeconds(w.terms(spec).Step), map[int]int{}
	for _, h := range holds {
		stage := &spec.Stages[h.stage]
		switch counts[h.stage] += h.count; {
		case at(h.start).Before(o.Arrival) || at(h.end).After(o.Deadline):
			return errors.New("a booking is outside its window")
		case h.count <= 0 || h.count%stage.GangSize() != 0 || counts[h.stage] > stage.Tasks():
			return errors.New("a booking is not some of its stage's gangs")
		case w.queues[spec.QueueName()].Reservable != nil && (at(h.start).Unix()%int64(step) != 0 || h.end-h.start != roundUp(inSeconds(stage.Duration), step)):
			return errors.New("a booking is off the step, or of the wrong length")
		}
	}
	wanted := len(spec.Stages)
	if spec.Order == model.AnyStage {
		wanted = 1
	}
	for stage, count := range counts {
		if count == spec.Stages[stage].Tasks() {
			wanted--
		}
	}
	if o.Lost == "" && wanted != 0 || spec.Order == model.AnyStage && len(counts) > 1 {
		return errors.New("its bookings don't add up")
	}
	return checkOrder(spec.Order, holds, o.Lost == "")
}

func checkOrder(order model.StageOrder, holds []*hold, whole bool) error {
	if order != model.Sequence && order != model.NoGap {
		return nil
	}
	for _, h := range holds {
		if slices.ContainsFunc(holds, func(other *hold) bool { return other.stage > h.stage && other.start < h.end }) {
			return errors.New("stages overlap")
		}
		later := slices.ContainsFunc(holds, func(other *hold) bool { return other.start > h.end })
		if whole && order == model.NoGap && later && !slices.ContainsFunc(holds, func(other *hold) bool { return other.covers(h.end) }) {
			return errors.New("there is a gap")
		}
	}
	return nil
}

// load sums a resource at an instant, given how many tasks of each hold count.
func load(holds []*hold, resource string, t int, counted func(*hold) int) (sum model.Amount) {
	for _, h := range holds {
		if h.covers(t) {
			sum += h.needs()[resource] * model.Amount(counted(h))
		}
	}
	return sum
}

func countIf(condition bool, count int) int {
	if condition {
		return count
	}
	return 0
}

func (w *world) checkQueue(holds []*hold, h *hold) error {
	const slack = 1e-6
	terms := w.terms(h.spec)
	inQueue := func(other *hold) int { return countIf(other.spec.Queue == h.spec.Queue, other.count) }
	own := func(other *hold) int { return countIf(other.spec.User == h.spec.User, inQueue(other)) }
	for resource := range h.needs() {
		capacity, window := terms.Capacity[resource], inSeconds(terms.Window)
		for t := max(w.now, h.start); t < h.end; t++ {
			if load(holds, resource, t, inQueue) > capacity || float64(load(holds, resource, t, own)) > terms.UserMax*float64(capacity)+slack {
				return fmt.Errorf("%s is over capacity or userMax at %d", resource, t)
			}
		}
		for from := h.start - window + 1; terms.UserAverage < terms.UserMax && h.start >= w.now && from < h.end; from++ {
			area := 0.0
			for _, other := range holds {
				area += float64(other.needs()[resource]) * float64(own(other)*max(0, min(other.end, from+window)-max(other.start, from)))
			}
			if area > terms.UserAverage*float64(capacity)*float64(window)+slack {
				return fmt.Errorf("%s is over userAverage from %d", resource, from)
			}
		}
	}
	return nil
}

func (w *world) suits(name string, h *hold) bool {
	worker, stage := w.workers[name], &h.spec.Stages[h.stage]
	if worker == nil || !worker.TakesTasks() || !slices.Contains(stage.PoolNames(), worker.PoolName()) || !stage.Selector.Matches(worker.Labels) {
		return false
	}
	for resource := range worker.Devices {
		if stage.Resources[resource]%model.Unit != 0 {
			return false
		}
	}
	return true
}

func (w *world) checkSeats(h *hold) error {
	seated := 0
	for name, count := range h.seats {
		if seated += count; !w.suits(name, h) {
			return fmt.Errorf("worker %s does not suit it", name)
		}
	}
	if seated != h.count {
		return fmt.Errorf("it has %d seats", seated)
	}
	return nil
}

func (w *world) checkWorkers(holds []*hold, h *hold) error {
	for name := range h.seats {
		for t := max(w.now, h.start); t < h.end && w.workers[name] != nil; t++ {
			if !w.withinWorker(holds, w.workers[name], h, t) {
				return fmt.Errorf("worker %s is overbooked at %d", name, t)
			}
		}
	}
	return nil
}

func (w *world) withinWorker(holds []*hold, worker *model.Worker, h *hold, t int) bool {
	for resource := range h.needs() {
		if load(holds, resource, t, func(other *hold) int { return other.seats[worker.Name] }) > worker.Capacity[resource] {
			return false
		}
	}
	slots := 0
	for _, other := range holds {
		slots += countIf(other.covers(t) && other.seats[worker.Name] > 0, 1)
	}
	return worker.Slots == nil || slots <= *worker.Slots
}

func (w *world) inPool(h *hold, pool string) (count int) {
	for name, seats := range h.seats {
		count += countIf(w.workers[name] != nil && w.workers[name].PoolName() == pool, seats)
	}
	return count
}

func (w *world) checkPools(holds []*hold, h *hold) error {
	for _, pool := range h.spec.Stages[h.stage].PoolNames() {
		for resource := range h.needs() {
			for t := max(w.now, h.start); t < h.end && w.inPool(h, pool) > 0; t++ {
				if err := cmp.Or(w.checkMax(holds, h, pool, resource, t), w.checkMin(holds, h, pool, resource, t)); err != nil {
					return fmt.Errorf("%s of pool %s at %d: %w", resource, pool, t, err)
				}
			}
		}
	}
	return nil
}

func (w *world) checkMax(holds []*hold, h *hold, pool, resource string, t int) error {
	for name, q := range w.queues {
		beneath := func(other *hold) int {
			return countIf(strings.HasPrefix(other.spec.Queue+".", name+"."), w.inPool(other, pool))
		}
		if most, capped := q.In(pool).Max[resource]; capped && beneath(h) > 0 && load(holds, resource, t, beneath) > most {
			return fmt.Errorf("over the max of %s", name)
		}
	}
	for _, name := range []string{h.spec.User, model.AnyUser} {
		u := w.users[name]
		if most, capped := u.In(pool)[resource]; capped {
			if load(holds, resource, t, func(other *hold) int { return countIf(other.spec.User == h.spec.User, w.inPool(other, pool)) }) > most {
				return errors.New("over the user's max")
			}
			break
		}
	}
	return nil
}

// checkMin blames a hold only if the guarantees would be better off without it.
func (w *world) checkMin(holds []*hold, h *hold, pool, resource string, t int) error {
	var room model.Amount
	for _, worker := range w.workers {
		room += worker.Capacity[resource] * model.Amount(countIf(worker.TakesTasks() && worker.PoolName() == pool, 1))
	}
	var need func(name string, without *hold) model.Amount
	need = func(name string, without *hold) model.Amount {
		sum := load(holds, resource, t, func(other *hold) int {
			return countIf(other != without && other.spec.Queue == name, w.inPool(other, pool))
		})
		for _, child := range w.childrenOf(name) {
			sum += need(child, without)
		}
		q := w.queues[name]
		return max(sum, q.In(pool).Min[resource])
	}
	if all := need(model.RootQueue, nil); all > room && all > need(model.RootQueue, h) {
		return errors.New("in the way of a min")
	}
	return nil
}

func (w *world) childrenOf(parent string) (children []string) {
	for declared := range w.queues {
		for name := range model.Lineage(declared) {
			if model.ParentQueue(name) == parent && !slices.Contains(children, name) {
				children = append(children, name)
			}
		}
	}
	return children
}

func TestTheCheckerFindsFault(t *testing.T) {
	move := func(by int) func(*world) {
		return func(w *world) {
			k := &w.statuses["x"].Occurrences[0].Bookings[1]
			k.Start, k.End = at(secondOf(k.Start)+by), at(secondOf(k.End)+by)
		}
	}
	for fault, spoil := range map[string]func(*world){
		"outside its window": move(1),
		"stages overlap":     move(-1),
		"don't add up":       func(w *world) { w.statuses["x"].Occurrences[0].Bookings[0].Count-- },
		"does not suit":      func(w *world) { w.workers["a"].Cordoned = true },
		"overbooked":         func(w *world) { w.workers["a"].Capacity = cpus(1) },
		"over capacity":      func(w *world) { w.reservable(model.Reservable{Capacity: cpus(4), UserMax: 0.25}) },
		"over userAverage": func(w *world) {
			w.reservable(model.Reservable{Capacity: cpus(4), UserAverage: 0.25, Window: seconds(4)})
		},
		"the max of root": func(w *world) { w.putQueue(model.Queue{Name: "root", Bounds: model.Bounds{Max: cpus(1)}}) },
		"the user's max":  func(w *world) { w.putUser(model.User{Name: "*", Cap: model.Cap{Max: cpus(1)}}) },
		"way of a min":    func(w *world) { w.putQueue(model.Queue{Name: "root.other", Bounds: model.Bounds{Min: cpus(3)}}) },
	} {
		w := cluster(t, 4)
		w.accept(with(ask("x", 0, 10, tasks(2, 1, 2), tasks(2, 1, 2)), func(r *model.Reservation) { r.Order = model.NoGap }))
		spoil(w)
		require.ErrorContains(t, w.check(), fault)
	}
}
