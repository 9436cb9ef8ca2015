package balance

import "slices"

// The search takes each unit of overdraft past every worker. It is left to do so up to this many steps.
const overdraftSteps = 2_000_000

func (f *flow) isOverdrawn() bool { return f.overdraft*int64(len(f.workers)) > overdraftSteps }

// Small tables are split in no more parts than this, since each costs a look at every worker.
const maxParts = 1024

// split divides tables that are too much for one flow. Each large one goes alone, since its shares then allow for the room.
func split(tables []*table) (groups [][]*table) {
	var small []*table
	for _, t := range tables {
		if t.cells.sparse == nil && t.wanted() >= int32(len(t.set.layout.whole.members)) {
			groups = append(groups, []*table{t})
		} else {
			small = append(small, t)
		}
	}
	return slices.AppendSeq(groups, slices.Chunk(small, len(small)/maxParts+1))
}

// split makes classes of the parts of one, and first gives each of them no more than its part of the free room.
func (k *packing) split(whole *class) {
	var (
		parts  []*class
		wanted int64
	)
	for _, tables := range split(whole.tables) {
		parts = append(parts, &class{size: whole.size, bulk: whole.bulk, kind: whole.kind, tables: tables, isSplit: true})
		wanted += parts[len(parts)-1].wanted()
	}
	at := slices.Index(k.classes, whole)
	k.classes = slices.Replace(k.classes, at, at+1, parts...)
	for _, part := range parts {
		k.place(part, float64(part.wanted())/float64(max(wanted, 1)))
		wanted -= part.wanted()
	}
}
