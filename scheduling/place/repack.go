package place

import (
	"cmp"
	"slices"
)

// A round may spend this much work on repacking, in units of a few nanoseconds, so that its cost follows what it placed.
const (
	baseWork    = 20_000
	workPerTask = 4_000
	maxWork     = 20_000_000
)

// repack moves tasks that this round has placed, and that are not yet published, to let in some that it has left out.
// Every task that got in stays in. It reports whether it has changed anything.
func (r *round) repack() bool {
	r.fileStirred()
	placed := 0
	for _, j := range r.jobs {
		placed += tasksIn(j.kept)
	}
	if placed == 0 || r.cluster.Queues.Waiting() == 0 {
		return false
	}
	p := newPacker(min(maxWork, baseWork+workPerTask*placed) - r.work)
	defer func() { r.work += p.work + placed }()
	if p.budget < baseWork/2 || !p.gather(r.jobs) || !p.admit(r, placed) {
		return false
	}
	p.unpack()
	if !p.solve() {
		p.restore()
		return false
	}
	p.commit(r)
	r.dealAgain(p.roll)
	return true
}

// packable reports whether the group's tasks can be placed one by one, in any order, and may be in each other's way.
func (g *Group) packable() bool {
	return len(*g.size) > 0 && len(g.spec.Locality)+len(g.spec.MinDomains)+len(g.demand.Bar) == 0 && !g.IsTogether()
}

// movable reports whether nothing that the user asked for is lost if a run goes elsewhere.
func (r run) movable() bool {
	g := r.group
	return g.packable() && g.job.spec.Policy == "" && g.liked() == &indifferent &&
		(len(g.shape.view.homes) == 1 || !g.isCapped()) && !r.node.pool.claim.binds(g) &&
		(len(g.job.cluster.lenders) == 0 || g.shape.view.standing(r.node) == owned)
}

func (g *Group) isCapped() bool {
	return slices.ContainsFunc(g.shape.view.homes, func(p *pool) bool { return g.job.share.HasMax(p.name) })
}

// mayJumpIn reports whether a job that lacks only room may be given some out of turn.
func (j *Job) mayJumpIn() bool {
	return j.share.Unlimited() && !slices.ContainsFunc(j.queue, func(g *Group) bool {
		return g.isCapped() || slices.ContainsFunc(g.shape.view.homes, func(p *pool) bool { return p.claim != nil && !p.claim.until.IsZero() })
	})
}

// gather takes up the runs that may move, and the workers that they are on. It reports whether there are any.
func (p *packer) gather(jobs []*Job) bool {
	for _, j := range jobs {
		for _, r := range j.kept {
			if r.movable() {
				p.moved = append(p.moved, r)
				p.enrol(r.group)
				p.addBin(r.node)
			}
		}
	}
	return len(p.moved) > 0
}

// admit chooses, in order, the tasks to try for: those that the room which is left could hold if it were in one piece.
// It reports whether there are any.
func (p *packer) admit(r *round, placed int) bool {
	// Looking at more of a long queue than this would cost more than the round has.
	const jobsPerTask, tasksPerTask, few = 2, 64, 16
	var hopefuls []*Job
	looks := few + jobsPerTask*placed
	for share := range r.cluster.Queues.InLine() {
		j := r.cluster.byShare[share]
		if r.Halted && !j.lot.closed && !share.Asleep() && !j.halting && !share.Held() {
			break // it has yet to have its turn
		}
		if j.mayJumpIn() && j.patience().IsZero() && j.wanted <= (placed+few)*tasksPerTask {
			hopefuls = append(hopefuls, j)
		}
		if looks--; looks == 0 {
			break
		}
	}
	hopefuls = slices.DeleteFunc(hopefuls, func(j *Job) bool { return !p.consider(j) })
	if len(hopefuls) == 0 || len(p.classes) < 2 {
		return false
	}
	p.survey()
	for _, j := range hopefuls {
		if j.indivisible() {
			p.admitGang(r, j)
			continue
		}
		for _, g := range j.queue {
			if m := p.members[g]; m != nil && g.demand.Count > 0 {
				p.welcome(m, p.reserve(m.class, g.demand.Count))
			}
		}
	}
	return p.extra > 0
}

// consider takes up a job's waiting groups, and reports whether repacking could help it.
func (p *packer) consider(j *Job) (hopeful bool) {
	for _, g := range j.queue {
		if g.demand.Count > 0 && g.packable() {
			p.enrol(g)
			hopeful = true
		}
	}
	return hopeful
}

func (p *packer) welcome(m *member, tasks int) {
	if tasks > 0 {
		m.extra, p.extra, m.class.guests = tasks, p.extra+tasks, append(m.class.guests, m)
	}
}

// indivisible reports whether the job must not start in part: it is a gang, or a search may yet place it whole.
func (j *Job) indivisible() bool { return j.spec.Gang || j.Searching() }

// admitGang takes a gang whole or not at all. The quick pass places those of its groups that are not packable.
func (p *packer) admitGang(r *round, j *Job) {
	spare, fits := slices.Clone(p.spare), true
	for _, g := range j.queue {
		if m := p.members[g]; m != nil {
			fits = fits && p.reserve(m.class, g.demand.Count) == g.demand.Count
		}
	}
	for _, g := range j.queue {
		if fits && p.members[g] == nil {
			g.fill(r.now, owned)
			fits = g.demand.Count == 0
		}
	}
	if !fits {
		j.undo(0)
		p.spare = spare
		return
	}
	p.gangs = append(p.gangs, j)
	for _, g := range j.queue {
		if m := p.members[g]; m != nil {
			p.welcome(m, g.demand.Count)
		}
	}
}

// survey adds the workers that have room for any class, puts all in order, and adds up their spare room.
func (p *packer) survey() {
	for _, c := range p.classes {
		for candidate := range c.shape.view.index(c.policy, owned).ascend(c.shape.size, mayHaveSlot) {
			if p.work++; len(p.bins) > len(p.moved)*binsPerRun+binsPerRun || p.work > p.budget {
				break
			}
			p.addBin(candidate.node)
		}
	}
	slices.SortFunc(p.bins, func(a, b *bin) int { return cmp.Compare(a.node.spec.Name, b.node.spec.Name) })
	p.measure()
}

// binsPerRun bounds the workers that take part.
const binsPerRun = 16

// restore puts everything back as it was.
func (p *packer) restore() {
	for _, b := range p.bins {
		for r := range b.runs() {
			r.leave()
		}
	}
	for _, j := range p.gangs {
		j.undo(0)
	}
	for _, r := range p.moved {
		r.enter()
	}
}

// commit makes the new places those that the round will publish.
func (p *packer) commit(round *round) {
	for _, r := range p.moved {
		r.group.job.cluster.noteFreed(r.node)
	}
	seen := map[*Job]bool{}
	for _, m := range p.roll {
		if j := m.group.job; !seen[j] {
			seen[j], j.kept = true, slices.DeleteFunc(j.kept, run.movable)
			round.list(j)
		}
		if m.placed > 0 {
			m.group.disturb()
		}
	}
	for _, b := range p.bins {
		for r := range b.runs() {
			r.group.job.kept = append(r.group.job.kept, r)
		}
	}
	for _, m := range p.roll {
		if j := m.group.job; j.wanted == 0 {
			j.keep()
			j.rest()
		}
		if m.extra > 0 {
			m.group.job.stir()
		}
	}
}
