package place

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
)

type size = model.Size

// A shape is shared by the groups that may use the same workers and whose tasks are of one size,
// so that what one of them learns of the cluster serves them all.
type shape struct {
	view *view
	size size
	// Each of these has an entry for jobs that may have a slot on a worker, and one for those that need a free slot.
	dry    [2]drought
	room   [2]cached[int] // at most, until something is freed
	census [2]cached[*census]
}

// A drought says that no node that was last freed after from, and up to until, has room for a shape.
type drought struct{ from, until stamp }

// Groups keep their views and shapes, which stay good, so the cluster can forget them all when it knows too many.
const (
	maxViews  = 1 << 10
	maxShapes = 1 << 14
)

// shapeOf finds the shape of a group, whose workers must have some labels.
func (c *Cluster) shapeOf(spec *model.Group, s size, labels []string) *shape {
	key := appendTexts(appendTexts(c.scratch[:0], spec.PoolNames()...), labels...)
	key = binary.AppendUvarint(key, uint64(len(spec.Selector)))
	for _, name := range sortedKeys(spec.Selector) {
		key = appendTexts(appendTexts(key, name), spec.Selector[name]...)
	}
	key = binary.AppendUvarint(key, uint64(len(s)))
	for _, need := range s {
		key = append(appendTexts(key, need.Name.Value()), byte(min(1, need.Amount%model.Unit)))
	}
	viewKey := len(key)
	for _, need := range s {
		key = binary.AppendVarint(key, int64(need.Amount))
	}
	c.scratch = key
	if len(c.views) >= maxViews { // or the shapes would keep them
		clear(c.views)
		clear(c.shapes)
	}
	return intern(c.shapes, key, maxShapes, func() *shape {
		return &shape{size: s, view: intern(c.views, key[:viewKey], maxViews, func() *view { return newView(c, spec, s, labels) })}
	})
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K {
	if len(m) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(m))
}

func appendTexts(key []byte, texts ...string) []byte {
	key = binary.AppendUvarint(key, uint64(len(texts)))
	for _, text := range texts {
		key = append(binary.AppendUvarint(key, uint64(len(text))), text...)
	}
	return key
}

func intern[T any](known map[string]*T, key []byte, limit int, create func() *T) *T {
	found := known[string(key)]
	if found == nil {
		if len(known) >= limit {
			clear(known)
		}
		found = create()
		known[string(key)] = found
	}
	return found
}

// A slotNeed says whether only workers that have a free slot will do.
type slotNeed int

const (
	mayHaveSlot slotNeed = iota
	needsSlot
)

func (s *shape) fits(n *node, slot slotNeed) bool {
	return n.spec != nil && n.room(s.size, 1) > 0 && (slot == mayHaveSlot || n.hasFreeSlot()) && s.view.standing(n) != barred
}

// freedSince reports whether a node that was freed after some time has room for the shape.
// What it learns outlives the call, so no task may be on trial.
func (s *shape) freedSince(then stamp, slot slotNeed) bool {
	c, d := s.view.cluster, &s.dry[slot]
	from := then
	if d.from <= then && then <= d.until {
		from, then = d.from, d.until
	}
	for n := range c.freed.since(then) {
		if s.fits(n, slot) {
			return true
		}
	}
	*d = drought{from, c.clock}
	return false
}

// knownFull reports whether no worker has room for the shape, if that is quick to tell. No task may be on trial.
func (s *shape) knownFull(slot slotNeed) bool {
	d := &s.dry[slot]
	return d.from == 0 && d.until > 0 && !s.freedSince(0, slot)
}

// noteIfFull lets other jobs know if no worker has room for the shape. No task may be on trial.
func (s *shape) noteIfFull(p policy, slot slotNeed) {
	if !s.knownFull(slot) && s.roomFor(1, p, slot) == 0 {
		s.dry[slot] = drought{0, s.view.cluster.clock}
	}
}

// roomFor bounds how many of some tasks the workers have the resources for. No task may be on trial.
func (s *shape) roomFor(tasks int, p policy, slot slotNeed) (room int) {
	known, freed := &s.room[slot], s.view.cluster.freed.last()
	if known.at == freed && known.value < tasks {
		return known.value
	}
	for n := range s.view.withRoom(p, s.size, slot) {
		if room += n.room(s.size, tasks); room >= tasks {
			return tasks
		}
	}
	*known = cached[int]{freed, room}
	return room
}
