package scheduling

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/balance"
	"github.com/coordinator/coordinator/scheduling/handoff"
)

// preferences tie partitions to workers, by names on both sides, since either may come and go.
type preferences struct {
	onDisk   map[model.PartitionID][]*worker
	mentions map[string]map[*partition]bool // by worker: those that are pinned to it, or avoid it
	patterns map[string]int                 // counts the workers that accept sets by each
	wary     map[*set]bool                  // have shuns
}

func newPreferences() preferences {
	return preferences{
		onDisk: map[model.PartitionID][]*worker{}, mentions: map[string]map[*partition]bool{},
		patterns: map[string]int{}, wary: map[*set]bool{},
	}
}

func (p *Planner) noteDisk(w *worker, now map[string][]string) {
	for set, partitions := range w.registered.OnDisk {
		for _, name := range partitions {
			id := model.PartitionID{Set: set, Partition: name}
			if p.onDisk[id] = slices.DeleteFunc(p.onDisk[id], func(other *worker) bool { return other == w }); len(p.onDisk[id]) == 0 {
				delete(p.onDisk, id)
			}
		}
	}
	w.registered.OnDisk = now
	for set, partitions := range now {
		for _, name := range partitions {
			if id := (model.PartitionID{Set: set, Partition: name}); !slices.Contains(p.onDisk[id], w) {
				p.onDisk[id] = append(p.onDisk[id], w)
			}
		}
	}
	p.touchOnDisk(w, func(part *partition) bool { return part.waits&forState != 0 })
}

func (p *Planner) touchOnDisk(w *worker, chosen func(*partition) bool) {
	for _, set := range slices.Sorted(maps.Keys(w.registered.OnDisk)) {
		for _, name := range w.registered.OnDisk[set] {
			if part := p.find(model.PartitionID{Set: set, Partition: name}); part != nil && chosen(part) {
				p.touch(part)
			}
		}
	}
}

func (p *Planner) hasOnDisk(part *partition, w balance.Worker) bool {
	return slices.Contains(p.onDisk[part.id()], p.byID[w])
}

// touchPreferring marks the partitions that care whether a worker is there.
func (p *Planner) touchPreferring(w *worker) {
	p.touchMentioning(w.Name)
	p.touchOnDisk(w, func(*partition) bool { return true })
	for s := range p.wary {
		p.applyShuns(s)
	}
}

func (p *Planner) touchMentioning(worker string) {
	for _, part := range slices.SortedFunc(maps.Keys(p.mentions[worker]), byIndex) {
		p.touch(part)
	}
	delete(p.mentions, worker)
}

// mention returns the id of a worker that a partition names, if the balancer has it, and notes the interest.
func (p *Planner) mention(part *partition, name string) balance.Worker {
	if name == "" {
		return balance.Nobody
	}
	if p.mentions[name] == nil {
		p.mentions[name] = map[*partition]bool{}
	}
	p.mentions[name][part] = true
	if w := p.workers[name]; w != nil && w.admitted {
		return w.id
	}
	return balance.Nobody
}

// unmention lets go of a partition that is gone.
func (p *Planner) unmention(part *partition) {
	for name, partitions := range p.mentions {
		if delete(partitions, part); len(partitions) == 0 {
			delete(p.mentions, name)
		}
	}
}

func (p *Planner) pinOf(part *partition) string {
	return cmp.Or(p.pins[part.set.name][part.name], part.spec().Pin)
}

func (p *Planner) hasPreferences(part *partition) bool {
	return part.notes != nil || len(p.onDisk) > 0 && p.onDisk[part.id()] != nil
}

// prefer tells the balancer where a partition would rather be, and rather not.
func (p *Planner) prefer(part *partition) {
	if !p.hasPreferences(part) || !part.inTarget() {
		return
	}
	target, index := part.set.target, int(part.index)
	disks := slices.DeleteFunc(slices.SortedFunc(slices.Values(p.onDisk[part.id()]), byName), func(w *worker) bool { return !target.Admits(w.id) })
	if placing := p.fleetChanged || p.replan || slices.Contains(target.Seats(index), balance.Nobody); placing && p.balancer.Pending() {
		for _, w := range disks {
			if !slices.Contains(target.Seats(index), w.id) {
				target.Hint(index, w.id)
			}
		}
	}
	keeper := p.keeper(part, disks)
	if part.notes == nil && keeper == "" {
		return
	}
	part.note()
	pin := p.mention(part, cmp.Or(keeper, p.pinOf(part)))
	target.Pin(index, pin)
	part.notes.avoided = slices.DeleteFunc(part.notes.avoided, func(name string) bool { return !part.set.isShunned(name) })
	if len(part.set.shuns) == 0 {
		part.notes.hops = 0
	}
	var avoided []balance.Worker
	for _, name := range part.notes.avoided {
		avoided = append(avoided, p.mention(part, name))
	}
	target.Avoid(index, avoided...)
}

// keeper names the worker that a partition must be on, if it needs its state and that is only on disk.
// Any other disk may be out of date, so a worker that holds the partition, or is expected back, comes first.
func (p *Planner) keeper(part *partition, disks []*worker) string {
	if !p.needsState(part) || handoff.AnyServing(part.copies) {
		return ""
	}
	primary := handoff.Primary(part.copies)
	for _, w := range disks {
		if c := handoff.On(part.copies, w.id); c != nil && (primary == nil || primary == c) {
			return w.Name
		}
	}
	awaited := func(c handoff.Copy) bool { return p.byID[c.Worker].away() && part.set.target.Admits(c.Worker) }
	if len(disks) == 0 || primary != nil || slices.ContainsFunc(part.copies, awaited) {
		return ""
	}
	return disks[0].Name
}

// needsState reports whether only a replica that has the partition's state may be its primary.
func (p *Planner) needsState(part *partition) bool {
	return part.index != notInSpec && part.set.spec.RequireState && part.hadState && !p.promoted[part.id()]
}

// lacksState reports whether a partition needs state that none of its replicas has.
func (p *Planner) lacksState(part *partition) bool {
	return p.needsState(part) && !slices.ContainsFunc(part.copies, func(c handoff.Copy) bool {
		return c.Active() && (c.Primary || c.Ready || c.Unknown || p.hasOnDisk(part, c.Worker))
	})
}
