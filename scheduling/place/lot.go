package place

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/coordinator/coordinator/fairshare"
	"github.com/coordinator/coordinator/model"
)

// A lot is the waiting jobs that need the same room in order to get anything. It is a class of the queues', and is
// closed while there is no such room, so that one look at a full cluster passes over all of them.
type lot struct {
	class   fairshare.Class
	key     string
	members map[*Job]bool
	// A gang needs all of these, and another job any one. If partial is set, they may need others too, or instead.
	needs         []bulk
	gang, partial bool
	slot          slotNeed
	// Rounded needs may be less than its jobs'. If it lingers, none of them fits what was freed up to since.
	rounded, lingers bool
	since            stamp

	closed, wasClosed bool
	heldBy            *Claim // closed it, though there is room
	// sleepers found no place, though there was room.
	sleepers map[*Job]bool
	watched  bool
	possible cached[bool]
	unfit    bool // as its members have been told
}

// A bulk is room for some tasks.
type bulk struct {
	shape  *shape
	policy policy
	tasks  int
}

const maxBulks = 8

// Once there are so many lots, new ones keep only some bits of each need. Once there are nearly all that the queues allow, they need nothing.
var roundings = []struct{ lots, bits int }{{fairshare.MaxClasses / 4, 3}, {fairshare.MaxClasses * 3 / 4, 1}}

const mostLots = fairshare.MaxClasses - 6

// file puts the job in line with its lot, or takes it out.
func (j *Job) file() {
	was, wasIn := j.lot, j.home
	if j.lot, j.home = nil, nil; j.wanted > 0 {
		j.prepare()
		j.home = j.findHome()
		j.lot = j.findLot()
	}
	if j.lot == was && j.home == wasIn {
		return
	}
	if j.lot == nil {
		j.share.Rest()
	} else {
		j.lot.members[j] = true
		j.share.Unfit(j.lot.unfit)
		j.share.Wait(j.home.name, j.lot.class)
	}
	if was != nil {
		delete(was.sleepers, j)
		if was != j.lot {
			delete(was.members, j)
		}
		if len(was.members) == 0 {
			delete(j.cluster.lots, was.key)
			j.cluster.Queues.Retire(was.class)
		}
	}
}

// findHome chooses among the first pools of the job's groups one that is short of room.
func (j *Job) findHome() *pool {
	groups := j.queue[:min(len(j.queue), maxBulks)]
	home := groups[0].shape.view.homes[0]
	if slices.ContainsFunc(groups, func(g *Group) bool { return g.shape.view.homes[0] != home }) {
		for _, g := range groups {
			if g.shape.roomFor(g.waiting(), g.policy, j.slotNeed()) < g.waiting() {
				return g.shape.view.homes[0]
			}
		}
	}
	return home
}

func (j *Job) findLot() *lot {
	c := j.cluster
	var buffer [maxBulks]bulk
	l := lot{gang: j.spec.Gang, slot: j.slotNeed(), needs: buffer[:0], partial: len(j.queue) > maxBulks, lingers: j.lingers}
	for i := 0; i < min(len(j.queue), maxBulks) && (l.gang || !l.partial); i++ {
		l.needs = addBulk(l.needs, j.queue[i], l.gang)
	}
	claims, confined := l.gang && !j.hopeless, !l.partial && j.isConfined()
	key := l.appendKey(c.scratch[:0], claims, confined)
	for _, r := range roundings {
		if l.lingers && !l.rounded || c.lots[string(key)] == nil && len(c.lots) >= r.lots {
			for i := range l.needs {
				l.needs[i] = l.needs[i].rounded(r.bits)
			}
			l.rounded = true
			key = l.appendKey(key[:0], claims, confined)
		}
	}
	if c.lots[string(key)] == nil && len(c.lots) >= mostLots {
		l, confined = lot{gang: l.gang, partial: true, rounded: true, lingers: l.lingers}, false
		key = l.appendKey(key[:0], claims, confined)
	}
	if c.scratch = key; c.lots[string(key)] == nil {
		c.define(&lot{key: string(key), needs: slices.Clone(l.needs), gang: l.gang, partial: l.partial, slot: l.slot, rounded: l.rounded, lingers: l.lingers, since: c.clock}, claims, confined)
	}
	return c.lots[string(key)]
}

func (c *Cluster) define(l *lot, claims, confined bool) {
	var least size
	if confined {
		least = l.least()
	}
	l.members, l.unfit = map[*Job]bool{}, !l.couldEverFit(c)
	l.class, l.sleepers, c.lots[l.key] = c.Queues.Define(least, claims), map[*Job]bool{}, l
}

func addBulk(needs []bulk, g *Group, gang bool) []bulk {
	at := slices.IndexFunc(needs, func(b bulk) bool { return b.shape == g.shape })
	if at < 0 {
		at, needs = len(needs), append(needs, bulk{shape: g.shape, policy: g.policy})
	}
	if needs[at].tasks += g.waiting(); !gang {
		needs[at].tasks = 1
	}
	return needs
}

// isConfined reports whether all that the job waits for can only come from the pool in whose line it stands.
func (j *Job) isConfined() bool {
	lenders := j.cluster.lenders
	return (len(lenders) == 0 || len(lenders) == 1 && lenders[j.home.name]) &&
		!slices.ContainsFunc(j.queue, func(g *Group) bool { return len(g.shape.view.homes) > 1 || g.shape.view.homes[0] != j.home })
}

func (b bulk) rounded(kept int) bulk {
	rounded := &shape{view: b.shape.view, size: slices.Clone(b.shape.size)}
	for i := range rounded.size {
		rounded.size[i].Amount = roundDown(rounded.size[i].Amount, kept)
	}
	return bulk{rounded, b.policy, roundDown(b.tasks, kept)}
}

// roundDown keeps the highest bits.
func roundDown[N int | model.Amount](n N, kept int) N {
	dropped := max(0, bits.Len64(uint64(n))-kept)
	return n >> dropped << dropped
}

func (l *lot) appendKey(key []byte, claims, confined bool) []byte {
	for _, flag := range [...]bool{l.gang, l.partial, l.slot == needsSlot, l.rounded, l.lingers, claims, confined} {
		if key = append(key, 0); flag {
			key[len(key)-1] = 1
		}
	}
	for _, b := range l.needs {
		key = binary.AppendVarint(binary.AppendVarint(key, b.shape.view.number), int64(b.tasks))
		for _, need := range b.shape.size {
			key = binary.AppendVarint(key, int64(need.Amount))
		}
	}
	return key
}

// least is what any of its jobs would take if it got anything.
func (l *lot) least() size {
	least := model.Resources{}
	for i, b := range l.needs {
		each := b.shape.size.Resources()
		if l.gang || i == 0 {
			least.Add(each, b.tasks)
			continue
		}
		for resource, amount := range least {
			least[resource] = min(amount, each[resource])
		}
	}
	return least.Size()
}

// meets reports whether the lot has what it needs, given how many tasks of each bulk there is room for.
func (l *lot) meets(room func(bulk) int) bool {
	for _, b := range l.needs {
		if enough := room(b) >= b.tasks; enough != l.gang {
			return enough
		}
	}
	return l.gang || l.partial
}

// hasRoom counts resources and slots, and no rule. No task may be on trial.
func (l *lot) hasRoom() bool {
	return (!l.lingers || l.hasNewRoom()) && l.meets(func(b bulk) int {
		if b.shape.knownFull(l.slot) {
			return 0
		}
		return b.shape.roomFor(b.tasks, b.policy, l.slot)
	})
}

// couldEverFit is hasRoom on workers that have nothing.
func (l *lot) couldEverFit(c *Cluster) bool {
	return l.possible.get(c.edition, func() bool {
		return l.meets(func(b bulk) (room int) {
			for _, n := range b.shape.view.roll().nodes {
				if room += n.roomIfEmpty(b.shape.size, b.tasks); room >= b.tasks {
					break
				}
			}
			return room
		})
	})
}
