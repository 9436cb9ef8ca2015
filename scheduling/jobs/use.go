package jobs

import (
	"maps"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
)

// SetAside says how much of a worker is for replicas.
func (b *Book) SetAside(name string, resources model.Resources) {
	if h := b.hosts[name]; h != nil && !maps.Equal(h.aside, resources) {
		h.aside = resources
		b.cluster.SetAside(h.id, resources)
		b.retryBookings()
		b.stir()
	}
}

// Used is what a worker's tasks take of it.
func (b *Book) Used(name string) model.Resources {
	if h := b.hosts[name]; h != nil && h.held > 0 {
		return b.cluster.Used(h.id)
	}
	return nil
}

// Lasting is the part of Used that long-running tasks take.
func (b *Book) Lasting(name string) model.Resources {
	lasting := model.Resources{}
	if h := b.hosts[name]; h != nil {
		for t := range h.tasks() {
			lasting.Add(t.Resources, one(t.group.job.isLongRunning()))
		}
	}
	return lasting
}

// TakeChangedUse names the workers whose tasks' resources have changed since it was last called.
func (b *Book) TakeChangedUse() (names []string) {
	for _, h := range lists.Take(&b.changedUse) {
		h.useChanged, names = false, append(names, h.spec.Name)
	}
	return names
}

// account adds a task to its host, or takes it off.
func (b *Book) account(h *host, t *task, sign int) {
	b.tasks += sign
	if h.held += sign; len(t.Resources) > 0 && !h.useChanged {
		h.useChanged, b.changedUse = true, append(b.changedUse, h)
	}
	for resource, ids := range t.Devices {
		if h.devices == nil {
			h.devices = map[device]int{}
		}
		for _, id := range ids {
			h.devices[device{resource, id}] += sign
		}
	}
	if h.held == 0 && (h.gone || h.deadline != nil) {
		b.touchHost(h)
	}
}

// pickDevices chooses the first that are free, for each resource that the worker has ids for.
func (h *host) pickDevices(size model.Resources) (picked model.Devices) {
	for resource, ids := range h.spec.Devices {
		for _, id := range ids {
			if model.Amount(len(picked[resource]))*model.Unit < size[resource] && h.devices[device{resource, id}] == 0 {
				if picked == nil {
					picked = model.Devices{}
				}
				picked[resource] = append(picked[resource], id)
			}
		}
	}
	return picked
}
