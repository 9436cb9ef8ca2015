package balance

import (
	"github.com/coordinator/coordinator/model"
)

func (k *packing) roomByCount(w Worker, held int32) int32 {
	room, m := int32(unlimited), &k.fleet.workers[w]
	if m.most != unlimited {
		room = m.most - (k.replicas.load[w] - held)
	}
	if m.closed {
		return min(room, held)
	}
	return room
}

func (k *packing) measure() {
	if len(k.classes) == 1 && k.classes[0].bulk == 0 {
		return
	}
	k.used = make([]model.Resources, k.fleet.ids())
	for _, c := range k.classes {
		k.charge(c, +1)
	}
}

// charge adds what a class holds to what its workers use, or takes it off.
func (k *packing) charge(c *class, sign int32) {
	if c.bulk == 0 || len(k.classes) == 1 {
		return
	}
	for w, held := range k.replicas.heldIn(c.tables) {
		k.use(Worker(w), c.size, sign*held)
	}
}

func (k *packing) use(w Worker, size model.Resources, replicas int32) {
	if replicas == 0 {
		return
	}
	if k.used[w] == nil {
		k.used[w] = model.Resources{}
	}
	k.used[w].Add(size, int(replicas))
}
