package jobs

import (
	"maps"
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
)

// A block is the unit in which a group's progress, and a gang's addresses, are stored.
type block struct {
	group     *group
	number    int
	attempts  int // that have ended
	draws     model.Draws
	addresses []string

	dirty, dropped        bool
	newProgress, newPeers bool // not yet given out
	hasProgress, hasPeers bool // given out
}

func (g *group) block(index int) *block {
	number := index / model.BlockSize
	for len(g.blocks) <= number {
		g.blocks = append(g.blocks, &block{group: g, number: len(g.blocks)})
	}
	return g.blocks[number]
}

func (k *block) id() model.BlockID {
	return model.BlockID{GroupID: model.GroupID{JobID: k.group.job.id, Group: k.group.name}, Number: k.number}
}

// draw counts a task that has succeeded toward its group's asks.
func (k *block) draw(w *model.Worker) {
	if g := k.group; g.spec != nil && len(g.spec.Locality) > 0 {
		drawn := model.Draws{Workers: map[string]int{w.Name: 1}}
		if rack, has := w.Labels[model.RackLabel]; has {
			drawn.Racks = map[string]int{rack: 1}
		}
		k.add(drawn)
	}
}

func (k *block) add(drawn model.Draws) {
	add := func(sums *map[string]int, counts map[string]int) {
		for name, n := range counts {
			if *sums == nil {
				*sums = map[string]int{}
			}
			(*sums)[name] += n
		}
	}
	for _, draws := range []*model.Draws{&k.draws, &k.group.draws} {
		add(&draws.Workers, drawn.Workers)
		add(&draws.Racks, drawn.Racks)
	}
	k.group.newDemand = true
}

// introduce gives a gang the address of one of its tasks.
func (b *Book) introduce(t *task, address string) {
	k, at := t.group.block(t.Index), t.Index%model.BlockSize
	if address == "" && at >= len(k.addresses) {
		return
	}
	k.addresses = append(k.addresses, make([]string, max(0, at+1-len(k.addresses)))...)
	k.addresses[at], k.newPeers = address, true
	b.markBlock(k)
}

// trimPeers forgets the addresses of tasks that a group no longer has.
func (b *Book) trimPeers(g *group) {
	for _, k := range g.blocks {
		if size := max(0, g.size-k.number*model.BlockSize); len(k.addresses) > size {
			k.addresses, k.newPeers = k.addresses[:size], true
			b.markBlock(k)
		}
	}
}

func (b *Book) touchBlock(k *block) {
	k.newProgress = true
	b.markBlock(k)
}

func (b *Book) markBlock(k *block) {
	if !k.dirty {
		k.dirty = true
		b.dirtyBlocks = append(b.dirtyBlocks, k)
	}
}

func (b *Book) dropBlocks(g *group) {
	for _, k := range g.blocks {
		if k.dropped = true; k.hasProgress {
			b.result.Progress[k.id()] = nil
		}
		if k.hasPeers {
			b.result.Peers[k.id()] = nil
		}
	}
}

func (b *Book) flushBlocks() {
	for _, k := range lists.Take(&b.dirtyBlocks) {
		if k.newProgress && !k.dropped {
			k.hasProgress, b.result.Progress[k.id()] = true, k.progress()
		}
		if k.newPeers && !k.dropped {
			if k.hasPeers, b.result.Peers[k.id()] = len(k.addresses) > 0, nil; k.hasPeers {
				b.result.Peers[k.id()] = &model.Peers{Run: k.group.job.status.Run, Addresses: slices.Clone(k.addresses)}
			}
		}
		k.dirty, k.newProgress, k.newPeers = false, false, false
	}
}

func (k *block) progress() *model.Progress {
	p := &model.Progress{
		Run: k.group.job.status.Run, Attempts: k.attempts,
		Draws: model.Draws{Workers: maps.Clone(k.draws.Workers), Racks: maps.Clone(k.draws.Racks)},
	}
	entries := k.group.entries
	for i := k.number * model.BlockSize; i < min(len(entries), (k.number+1)*model.BlockSize); i++ {
		if t := entries[i].task; t != nil {
			p.Covered = t.appendCovers(p.Covered)
		}
		switch last := len(p.Succeeded) - 1; {
		case entries[i].setback != nil:
			p.Setbacks = append(p.Setbacks, *entries[i].setback)
		case !entries[i].succeeded:
		case last >= 0 && p.Succeeded[last][1] == i-1:
			p.Succeeded[last][1] = i
		default:
			p.Succeeded = append(p.Succeeded, [2]int{i, i})
		}
	}
	return p
}
