package place

import (
	"cmp"
	"slices"
	"unique"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/internal/search"
)

// A name is a resource's or a scope's, and compares in one step.
type name = unique.Handle[string]

const unlimited = search.Unlimited

// A node is a worker and what is on it.
type node struct {
	id      Worker
	spec    *model.Worker // nil while the number is not in use
	edition stamp
	pool    *pool
	offer   size // what the queues have been told of
	stocks  []stock
	domains []*domain
	slots   int32
	tenants []tenant // by slot
	tasks   int

	changed, freed mark
}

// A stock is one resource of a worker.
type stock struct {
	name                  name
	capacity, aside, used model.Amount
	promised              model.Amount // of what is used
}

func (s *stock) free() model.Amount {
	if s.used < 0 || s.used > s.capacity { // tasks that are held unchecked may even overflow
		return 0
	}
	return max(0, s.capacity-s.used-s.aside)
}

// A tenant is a job in a slot. Only tasks that were held unchecked can make two jobs share one.
type tenant struct {
	slot, tasks int32
	job         *Job
}

func newNode(id Worker) *node {
	n := &node{id: id}
	n.changed.node, n.freed.node = n, n
	return n
}

// closure says why a worker takes no new tasks, or is empty.
func closure(w *model.Worker) refusal {
	switch {
	case !w.Accepts.Tasks():
		return refusal{kind: noJobs}
	case !w.TakesTasks():
		return refusal{kind: closed}
	}
	return refusal{}
}

func slotsOf(w *model.Worker) int32 {
	if w.Slots == nil {
		return unlimited
	}
	return int32(*w.Slots)
}

// equip takes the node's capacity from its spec.
func (n *node) equip() {
	n.slots = slotsOf(n.spec)
	for i := range n.stocks {
		n.stocks[i].capacity = 0
	}
	for resource, amount := range n.spec.WithDefaults().Capacity {
		n.stock(unique.Make(resource)).capacity = amount
	}
}

// find returns the stock of a resource, which is empty if the node has none.
func (n *node) find(resource name) stock {
	for i := range n.stocks {
		if n.stocks[i].name == resource {
			return n.stocks[i]
		}
	}
	return stock{}
}

// stock returns the stock of a resource, which it adds if the node has none.
func (n *node) stock(resource name) *stock {
	for i := range n.stocks {
		if n.stocks[i].name == resource {
			return &n.stocks[i]
		}
	}
	at, _ := slices.BinarySearchFunc(n.stocks, resource.Value(), func(s stock, name string) int { return cmp.Compare(s.name.Value(), name) })
	n.stocks = slices.Insert(n.stocks, at, stock{name: resource})
	return &n.stocks[at]
}

func (n *node) free(resource name) model.Amount {
	s := n.find(resource)
	return s.free()
}

// room is how many tasks of a size the node has the resources for, up to some number.
func (n *node) room(s size, most int) int {
	for _, need := range s {
		free := n.free(need.Name)
		if free < need.Amount {
			return 0
		} else if most > 1 {
			most = int(min(model.Amount(most), free/need.Amount))
		}
	}
	return most
}

// roomIfEmpty is room on a node that has nothing.
func (n *node) roomIfEmpty(s size, most int) int {
	for _, need := range s {
		most = int(min(model.Amount(most), n.find(need.Name).capacity/need.Amount))
	}
	return most * int(min(1, n.slots))
}

// isOverfull reports whether more is on the node than it has, of a resource that is in a size.
func (n *node) isOverfull(s size) bool {
	return slices.ContainsFunc(s, func(need model.Need) bool {
		s := n.find(need.Name)
		return s.used > s.capacity-s.aside
	})
}

// firstFreeSlot may be beyond those that the node has.
func (n *node) firstFreeSlot() (slot int32) {
	for _, t := range n.tenants {
		if t.slot > slot {
			break
		}
		slot = t.slot + 1
	}
	return slot
}

func (n *node) hasFreeSlot() bool {
	return len(n.tenants) < int(n.slots) || n.firstFreeSlot() < n.slots
}

func (n *node) freeSlots() int {
	free := int(n.slots)
	for i, t := range n.tenants {
		if t.slot < n.slots && (i == 0 || n.tenants[i-1].slot != t.slot) {
			free--
		}
	}
	return free
}

// alone reports whether a tenant has its slot to itself.
func (n *node) alone(i int) bool {
	slot := n.tenants[i].slot
	return (i == 0 || n.tenants[i-1].slot != slot) && (i+1 == len(n.tenants) || n.tenants[i+1].slot != slot)
}

// lodge adds tasks of a job to a slot, or takes them off.
func (n *node) lodge(j *Job, slot int32, s size, count int) {
	for _, need := range s {
		n.stock(need.Name).used += need.Amount * model.Amount(count)
	}
	n.tasks += count
	i, _ := slices.BinarySearchFunc(n.tenants, slot, func(t tenant, slot int32) int { return cmp.Compare(t.slot, slot) })
	for ; i < len(n.tenants) && n.tenants[i].slot == slot; i++ {
		if t := &n.tenants[i]; t.job == j {
			if t.tasks += int32(count); t.tasks == 0 {
				n.tenants = slices.Delete(n.tenants, i, i+1)
			}
			return
		}
	}
	n.tenants = slices.Insert(n.tenants, i, tenant{slot, int32(count), j})
}

// holdings lists the node's tasks by group and slot.
func (n *node) holdings() (held []run) {
	for _, t := range n.tenants {
		for _, g := range t.job.groups {
			if count := g.spots.counts[spot(n, t.slot)]; count > 0 {
				held = append(held, run{g, n, t.slot, int(count)})
			}
		}
	}
	return held
}
