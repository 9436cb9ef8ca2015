package fairshare

import (
	"cmp"
	"slices"
)

// A gate takes the jobs that a limit holds out of the running. When the limit has slack, it lets back only as many of each
// class as could use that, so the cost does not follow the number that wait.
type gate struct {
	tree   *Tree
	before func(a, b *entry) bool
	slack  func(Class) int
	lanes  []*lane // by class
}

// A lane is the jobs of one class at a gate.
type lane struct {
	gate   *gate
	class  Class
	parked line
	// scouts counts the jobs that it has let back since the gate was last relieved, and that may still use the slack.
	scouts, reliefs int
	dirty           bool
}

// A scouting says which lane let a job back, and when.
type scouting struct {
	lane    *lane
	reliefs int
}

func (g *gate) find(c Class) (at int, found bool) {
	return slices.BinarySearchFunc(g.lanes, c, func(l *lane, c Class) int { return cmp.Compare(l.class, c) })
}

func (g *gate) park(j *Job) {
	at, found := g.find(j.class)
	if !found {
		g.lanes = slices.Insert(g.lanes, at, &lane{gate: g, class: j.class, parked: newLine(g.before)})
	}
	j.parked, j.parking = g.lanes[at], j.newEntry()
	j.parking.rank = &rank{priority: j.priority()}
	j.parked.parked.stand(j.parking)
	j.touch()
}

func (j *Job) unpark() {
	l := j.parked
	if l == nil {
		return
	}
	j.parking.remove()
	if j.parked, j.parking = nil, nil; l.parked.isEmpty() {
		at, _ := l.gate.find(l.class)
		l.gate.lanes = slices.Delete(l.gate.lanes, at, at+1)
	}
	j.touch()
}

func (g *gate) relieve() {
	for _, l := range g.lanes {
		l.scouts, l.reliefs = 0, l.reliefs+1
		l.touch()
	}
}

// widen lets back as many as could use the slack from each queue and priority. On a full cluster the scouts
// may never have room, while a job behind them could win some by an appeal.
func (g *gate) widen() {
	type appellant struct {
		queue    *queue
		priority int
	}
	var chosen []*Job
	for _, l := range g.lanes {
		slack, counts := g.slack(l.class), map[appellant]int{}
		if slack == 0 {
			continue
		}
		for e := range l.parked.All() {
			if kind := (appellant{e.job.queue, e.job.priority()}); counts[kind] < slack {
				counts[kind]++
				chosen = append(chosen, e.job)
			}
		}
	}
	for _, j := range chosen {
		j.unpark()
	}
}

func (l *lane) touch() {
	if t := l.gate.tree; !l.dirty {
		l.dirty, t.dirtyLanes = true, append(t.dirtyLanes, l)
	}
}

func (l *lane) topUp() {
	l.dirty = false
	for slack := l.gate.slack(l.class); l.scouts < slack && !l.parked.isEmpty(); l.scouts++ {
		j := l.parked.First().job
		j.unpark()
		j.endScouting()
		j.scouting = scouting{l, l.reliefs}
	}
}

// endScouting lets another job have the chance that this one was given.
func (j *Job) endScouting() {
	if l := j.scouting.lane; l != nil && l.reliefs == j.scouting.reliefs {
		l.scouts--
		l.touch()
	}
	j.scouting = scouting{}
}
