package place

import (
	"slices"

	"github.com/coordinator/coordinator/internal/lists"
)

// OutOfTurn runs trials for a job that has booked room. Meanwhile it waits for nothing, no claim binds it, and no promise
// is in its way; its own is given up. Only lifting, restoring and Earmark may be done with the cluster.
func (j *Job) OutOfTurn(trials func()) {
	j.Forgo()
	j.prepare()
	groups, counts := slices.Clone(j.queue), make([]int, len(j.queue))
	for i, g := range groups {
		counts[i] = g.demand.Count
		g.setCount(0)
	}
	j.cluster.shiftPromises(-1)
	j.booked = true
	trials()
	j.booked = false
	j.cluster.shiftPromises(+1)
	for i, g := range groups {
		g.setCount(counts[i])
	}
	j.soil()
}

func (c *Cluster) shiftPromises(sign int) {
	for _, j := range c.promising {
		for _, r := range j.promised {
			r.group.shift(r.seat(), sign*r.count)
		}
	}
}

// Earmark is for OutOfTurn. It has some of the group's tasks wait during a trial, in which each worker may be given no more
// than room says, and returns the seats that were promised. They are held, perhaps on top of others', until Confirm or Unmark.
func (g *Group) Earmark(waiting int, room func(Worker) int, trial func()) (seats []Seat) {
	j := g.job
	g.confines = &confines{room: room, tally: g.tallyOver(workerScope), most: map[*node]int{}}
	g.setCount(waiting)
	trial()
	g.setCount(0)
	for _, r := range lists.Take(&j.promised) {
		seats = append(seats, slices.Repeat([]Seat{r.seat()}, r.count)...)
		g.promised -= r.count
	}
	j.earmarked += len(seats)
	g.confines, j.cluster.promising, j.cluster.earmarked = nil, without(j.cluster.promising, j), j.cluster.earmarked+len(seats)
	return seats
}

// Confirm makes an earmarked seat a task's. Nothing may be in its way.
func (g *Group) Confirm(s Seat) {
	c := g.job.cluster
	c.nodes[s.Worker].promise(*s.size, -1)
	c.earmarked, g.job.earmarked = c.earmarked-1, g.job.earmarked-1
}

// Unmark frees an earmarked seat.
func (g *Group) Unmark(s Seat) {
	g.Confirm(s)
	g.Release(s)
}

// isSplit reports whether earmarks have given the job more slots of a worker than it may use, so that its turn cannot tell which is its own.
func (j *Job) isSplit(n *node) bool {
	if j.earmarked == 0 || j.booked || j.slotRules > 0 {
		return false
	}
	own := func(t tenant) bool { return t.job == j }
	first := slices.IndexFunc(n.tenants, own)
	return first >= 0 && slices.ContainsFunc(n.tenants[first+1:], own)
}

// confines bound how many more of a group's tasks each worker may be given.
type confines struct {
	room  func(Worker) int
	tally *tally
	most  map[*node]int // with those that it had
}

// left is unlimited for nil.
func (c *confines) left(n *node) int {
	if c == nil {
		return unlimited
	}
	has := c.tally.at(n, 0)
	if _, asked := c.most[n]; !asked {
		c.most[n] = has + c.room(n.id)
	}
	return c.most[n] - has
}
