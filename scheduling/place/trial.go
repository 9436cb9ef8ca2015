package place

import (
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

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

// FillWith is Fill for one group, on its own pools.
func (t *Trial) FillWith(g *Group, most int) {
	if !slices.ContainsFunc(g.pooled, (*rule).adrift) {
		t.job.quota = most
		g.fill(afterAllWaits, owned)
		t.job.quota = unlimited
		t.absorb()
	}
}

// FillOn is Fill for some workers, in their order.
func (t *Trial) FillOn(workers []Worker, most int) {
	most += t.tasks
	for _, g := range t.groups {
		for i := 0; i < len(workers) && t.tasks < most; i++ {
			if t.Suits(g, workers[i]) {
				t.Seat(g, workers[i], most-t.tasks)
			}
		}
	}
}

// Suits reports whether a worker would take one of a group's tasks if it had no others.
func (t *Trial) Suits(g *Group, w Worker) bool {
	n := t.job.cluster.nodes[w]
	return g.couldEverUse(n) && !g.bars(n) && g.hopeless() == nil && g.confines.left(n) > 0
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
