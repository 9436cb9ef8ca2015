package place

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// Lift takes one of the group's tasks off its seat for a while, to see what would fit without it.
// No round may run until it has been restored or released.
func (g *Group) Lift(s Seat) { g.shift(s, -1) }

// Restore undoes Lift.
func (g *Group) Restore(s Seat) { g.shift(s, +1) }

// shift leaves a task counting toward its togethers, which must not choose another value while it is still there.
func (g *Group) shift(s Seat, count int) {
	g.occupy(s, count)
	for _, r := range g.pooled {
		if r.together {
			r.all.add(g.job.cluster.nodes[s.Worker], s.Slot, -count)
		}
	}
}

// A Ceiling says how many more tasks of a size, up to some number, a job may be given in a pool.
type Ceiling func(pool string, size model.Size, most int) int

// A Trial seats one job's waiting tasks out of turn, under all its rules and limits, while others are lifted.
// Until it has ended with Promise or Abandon, nothing may be done with the cluster but lifting, restoring and other trials.
type Trial struct {
	// Idle says that no task stops for its seats. Like those of an ordinary turn, they may then be on loan from a claim.
	Idle bool

	job            *Job
	nodes          []*node
	runs           map[*node][]run
	tasks          int
	groups, capped []*Group
	reopened       bool
}

// afterAllWaits is later than any for locality.
var afterAllWaits = time.Unix(1<<40, 0)

// Try begins a trial. The ceiling may be nil.
func (j *Job) Try(ceiling Ceiling) *Trial {
	j.begin()
	j.ceiling = ceiling
	return &Trial{job: j, runs: map[*node][]run{}, groups: slices.Clone(j.queue)}
}

// Reopen begins a trial that has the job's promised seats, to move them. It must end with Promise.
func (j *Job) Reopen() *Trial {
	t := j.Try(nil)
	for _, r := range j.promised {
		r.promise(-1)
		if r.group.prepare(); !slices.Contains(t.groups, r.group) {
			t.groups = append(t.groups, r.group)
		}
	}
	t.reopened, j.fresh, j.promised = true, j.promised, nil
	t.absorb()
	return t
}

// Workers are those where it has seats.
func (t *Trial) Workers() (workers []Worker) {
	for _, n := range t.nodes {
		if len(t.runs[n]) > 0 {
			workers = append(workers, n.id)
		}
	}
	return workers
}

// IsLocal reports whether only tasks on its own workers can be in its way.
func (t *Trial) IsLocal() bool {
	return !slices.ContainsFunc(t.groups, func(g *Group) bool { return len(g.shared) > 0 || g.isCapped() })
}

// Groups are those that waited when it began, the hardest to place first.
func (t *Trial) Groups() []*Group { return t.groups }

// Tasks counts those that it has seated.
func (t *Trial) Tasks() int { return t.tasks }

// Ceiling is how many of a group's tasks, up to some number, the ceiling allows in its pools.
func (t *Trial) Ceiling(g *Group, most int) (allowed int) {
	if t.job.ceiling == nil || most == 0 {
		return most
	}
	for _, p := range g.shape.view.homes {
		allowed += t.job.ceiling(p.name, *g.size, most)
	}
	return min(most, allowed)
}

// Fill seats up to some number of tasks wherever they fit.
func (t *Trial) Fill(most int) {
	t.job.fillBest(afterAllWaits, t.job.cluster.standings(), most)
	t.absorb()
}

// Suits reports whether a worker would take one of a group's tasks if it had no others.
func (t *Trial) Suits(g *Group, w Worker) bool {
	n := t.job.cluster.nodes[w]
	return g.couldEverUse(n) && !g.bars(n) && g.hopeless() == nil
}

// Room is how many of a group's tasks, up to some number, a worker that suits them would take now, in one slot.
func (t *Trial) Room(g *Group, w Worker, most int) int {
	n := t.job.cluster.nodes[w]
	if most = g.room(n, most); most > 0 {
		_, most = g.openSlot(n, 0, most)
	}
	return most
}

// Seat seats up to some number of a group's tasks on a worker that suits them.
func (t *Trial) Seat(g *Group, w Worker, most int) {
	g.seat(t.job.cluster.nodes[w], most)
	t.absorb()
}

func (t *Trial) absorb() {
	for _, r := range t.job.fresh {
		if _, listed := t.runs[r.node]; !listed {
			t.nodes = append(t.nodes, r.node)
		}
		runs := t.runs[r.node]
		if at := slices.IndexFunc(runs, func(other run) bool { return other.group == r.group && other.slot == r.slot }); at >= 0 {
			runs[at].count += r.count
		} else {
			t.runs[r.node] = append(runs, r)
		}
		t.tasks += r.count
	}
	t.job.fresh = nil
}

// LeansOn reports whether the end of another group's task could void the trial's promise, by a together that is in several values.
func (t *Trial) LeansOn(other *Group) bool {
	return slices.ContainsFunc(other.shared, func(r *rule) bool { return r.together && len(r.all.counts) > 1 && t.isUnder(r) })
}

func (t *Trial) isUnder(r *rule) bool {
	return slices.ContainsFunc(r.groups, func(g *Group) bool { return g.job == t.job })
}

// keepsApart reports whether an apart names another job's group, and one of the trial's.
func (t *Trial) keepsApart(other *Group) bool {
	return slices.ContainsFunc(other.shared, func(r *rule) bool { return !r.together && t.isUnder(r) })
}

// A Holding is a task that a job has.
type Holding struct {
	Group *Group
	Seat  Seat
}

// MakeWay follows the restoring of some tasks. It moves the trial's that they are in the way of, and reports whether
// it has found a seat for each. If not it changes nothing, and they are to be lifted again.
func (t *Trial) MakeWay(restored []Holding) bool {
	j := t.job
	var moved []run
	for _, n := range t.crowded(restored) {
		moved, t.runs[n] = append(moved, t.runs[n]...), nil
	}
	for _, r := range moved {
		r.leave()
	}
	t.tasks -= tasksIn(moved)
	made := !slices.ContainsFunc(moved, func(r run) bool {
		j.quota = r.count
		r.group.seat(r.node, r.count)
		if j.quota > 0 && !slices.ContainsFunc(r.group.pooled, isTogether) {
			r.group.fill(afterAllWaits, owned)
		}
		return j.quota > 0
	})
	if j.quota = unlimited; !made || t.exceedsMax() {
		made = false
		j.redo(moved)
	}
	t.absorb()
	return made
}

// crowded lists the trial's workers where some other tasks may be in its way.
func (t *Trial) crowded(others []Holding) (nodes []*node) {
	for _, other := range others {
		if t.keepsApart(other.Group) {
			return t.nodes
		} else if n := t.job.cluster.nodes[other.Seat.Worker]; len(t.runs[n]) > 0 {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (t *Trial) exceedsMax() bool {
	if t.capped == nil {
		t.capped = slices.DeleteFunc(append([]*Group{}, t.groups...), func(g *Group) bool { return !g.isCapped() })
	}
	return slices.ContainsFunc(t.capped, func(g *Group) bool {
		return g.held > 0 && slices.ContainsFunc(g.shape.view.homes, func(p *pool) bool { return t.job.share.Exceeds(p.name, *g.size) })
	})
}

func (t *Trial) take() (runs []run) {
	for _, n := range t.nodes {
		runs = append(runs, t.runs[n]...)
	}
	t.nodes, t.tasks = nil, 0
	clear(t.runs)
	return runs
}

// Clear takes back all that it has seated.
func (t *Trial) Clear() {
	t.job.fresh = t.take()
	t.job.undo(0)
}

// Abandon ends the trial as if it had never begun.
func (t *Trial) Abandon() {
	t.Clear()
	t.job.ceiling = nil
}

// Promise ends the trial, and holds its seats. A round gives each to the job once the tasks that were lifted from it have been released.
func (t *Trial) Promise() {
	j := t.job
	if len(j.promised) == 0 && !t.reopened {
		j.cluster.promising, j.promisedUnder = append(j.cluster.promising, j), nil
	}
	for _, r := range t.take() {
		if r.promise(+1); t.Idle && r.node.pool.claim.borrows(r.group) {
			j.promisedUnder = r.node.pool.claim
		}
		j.promised = append(j.promised, r)
	}
	if j.ceiling, j.news = nil, true; j.wanted == 0 {
		j.rest()
	}
	j.file()
	j.soil()
}
