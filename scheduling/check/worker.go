package check

import (
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// A worker that has no spec is in the books only for the tasks that it still has.
type worker struct {
	name     string
	spec     *model.Worker
	labels   map[string]string
	capacity model.Resources

	used    map[string]sum
	devices counts[device]
	// tenants counts tasks, and leases the groups that a job has in a slot.
	tenants counts[tenant]
	leases  counts[lease]
	jobsIn  counts[int]
	slotsOf counts[*job]
}

type device struct{ resource, id string }

type tenant struct {
	group *group
	slot  int
}

type lease struct {
	job  *job
	slot int
}

func newWorker(name string) *worker {
	return &worker{
		name: name, used: map[string]sum{}, devices: counts[device]{},
		tenants: counts[tenant]{}, leases: counts[lease]{}, jobsIn: counts[int]{}, slotsOf: counts[*job]{},
	}
}

// hold adds a task if n is 1, and takes it off if n is -1.
func (w *worker) hold(g *group, task Task, n int) {
	g.count(seat{w, task.Slot}, n)
	firstOrLast := max(n, 0)
	if w.tenants.add(tenant{g, task.Slot}, n) == firstOrLast && w.leases.add(lease{g.job, task.Slot}, n) == firstOrLast {
		w.jobsIn.add(task.Slot, n)
		w.slotsOf.add(g.job, n)
	}
	for resource, amount := range task.Resources {
		if w.used[resource] = w.used[resource].plus(amount * model.Amount(n)); w.used[resource] == (sum{}) {
			delete(w.used, resource)
		}
	}
	for resource, ids := range task.Devices {
		for _, id := range ids {
			w.devices.add(device{resource, id}, n)
		}
	}
}

// relabel counts the worker's tasks under new labels.
func (w *worker) relabel(labels map[string]string) {
	if maps.Equal(w.labels, labels) {
		return
	}
	for t, n := range w.tenants {
		t.group.count(seat{w, t.slot}, -n)
	}
	w.labels = labels
	for t, n := range w.tenants {
		t.group.count(seat{w, t.slot}, n)
	}
}

func (w *worker) slots() int {
	if w.spec.Slots == nil {
		return math.MaxInt32
	}
	return *w.spec.Slots
}

func (w *worker) checkSlot(j *job, slot int) error {
	if slot < 0 || slot >= w.slots() {
		return fmt.Errorf("%w: it has no slot %d among its %d", ErrSlot, slot, w.slots())
	}
	own := min(1, w.leases[lease{j, slot}])
	if w.jobsIn[slot] > own {
		return fmt.Errorf("%w: slot %d serves another job", ErrSlot, slot)
	}
	if own == 0 && j.slotRules == 0 && w.slotsOf[j] > 0 {
		for l := range w.leases {
			if l.job == j && l.slot < w.slots() {
				return fmt.Errorf("%w: the job takes slot %d beside the one it has, with no rule over slots", ErrSlot, slot)
			}
		}
	}
	return nil
}

func (w *worker) checkRoom(needs []need, aside model.Resources) error {
	for _, n := range needs {
		if held := w.used[n.resource]; held.plus(aside[n.resource]).plus(n.amount).above(w.capacity[n.resource]) {
			return fmt.Errorf("%w: it needs %v of %q; the capacity is %v, of which tasks hold %v and replicas %v",
				ErrRoom, n.amount, n.resource, w.capacity[n.resource], held, aside[n.resource])
		}
	}
	return nil
}

func (w *worker) checkDevices(needs []need, given model.Devices) error {
	if len(given) == 0 && len(w.spec.Devices) == 0 {
		return nil
	}
	extra := 0
	for _, ids := range given {
		extra += len(ids)
	}
	for _, n := range needs {
		listed, ids := w.spec.Devices[n.resource], given[n.resource]
		if len(listed) > 0 && len(ids) != int(n.amount/model.Unit) {
			return fmt.Errorf("%w: it needs %v of %q, and has %d ids", ErrDevices, n.amount, n.resource, len(ids))
		}
		for i, id := range ids {
			if !slices.Contains(listed, id) {
				return fmt.Errorf("%w: the worker lists no %q %q", ErrDevices, n.resource, id)
			} else if w.devices[device{n.resource, id}] > 0 || slices.Contains(ids[:i], id) {
				return fmt.Errorf("%w: %q %q is held twice", ErrDevices, n.resource, id)
			}
		}
		extra -= len(ids)
	}
	if extra > 0 {
		return fmt.Errorf("%w: it has %d ids of resources that it does not need", ErrDevices, extra)
	}
	return nil
}

// A sum of amounts has 128 bits, since two amounts can overflow 64.
type sum struct {
	high int64
	low  uint64
}

func (s sum) plus(a model.Amount) sum {
	low, carry := bits.Add64(s.low, uint64(a), 0)
	return sum{s.high + int64(a>>63) + int64(carry), low}
}

func (s sum) above(a model.Amount) bool { return s.high > 0 || s.high == 0 && s.low > uint64(a) }

func (s sum) String() string {
	if s.above(math.MaxInt64) {
		return "over 8Pi"
	}
	return model.Amount(s.low).String()
}
