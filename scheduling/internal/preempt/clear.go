package preempt

import (
	"container/heap"
	"slices"

	"github.com/coordinator/coordinator/scheduling/place"
)

// A Request is for room for one job.
type Request struct {
	Job *place.Job
	// Most is how many tasks to make room for. A gang gets all, or none.
	Most int
	Gang bool
	// Ceiling may be nil.
	Ceiling place.Ceiling
	// Spares says whether a victim may be stopped, beside those that are lifted. If it is nil, none may.
	// Both may be called at any point of a trial.
	Spares func(*Victim) bool

	// OwnToo lets Spares choose among the job's own tasks as well.
	OwnToo bool
	// On, unless nil, has the only workers that can take the job. Quick looks at no more of the others than it must, and so may miss some room.
	On    []place.Worker
	Quick bool
	// Must are stopped whether or not their room is needed.
	Must []*Victim

	// favours, unless nil, narrows Spares as each offer is begun, but not between its victims.
	favours func(*Victim) bool
	// among has all that are spared, in order. Markets are kept from one request to the next.
	among   []*Victim
	markets map[place.Likeness]*market
}

// window is how many workers' offers are compared, beginning with those that have the youngest victims.
const window = 64

// A clearing is the work on one request.
type clearing struct {
	*Field
	Request
	trial   *place.Trial
	isPlain bool
	picked  []*Victim
}

// Clear promises a job as many seats as it can, and returns the victims that have to stop for them. There may be none.
func (f *Field) Clear(r Request) (victims []*Victim, promised int) {
	if r.markets == nil {
		r.among, r.markets = f.candidates(r), map[place.Likeness]*market{}
	}
	c := clearing{Field: f, Request: r, isPlain: r.Job.IsPlain(), trial: r.Job.Try(r.Ceiling)}
	if !c.withinCeiling() {
		c.trial.Abandon()
		return nil, 0
	}
	for _, v := range r.Must {
		f.lift(v)
	}
	markets := c.openMarkets()
	c.fill()
	for i, g := range c.trial.Groups() {
		if c.byWorkers(markets[i], g); r.Gang && g.Waiting() > 0 {
			break
		}
	}
	if !c.succeeded() {
		c.sweep()
	}
	if !c.succeeded() {
		c.giveUp()
		c.trial.Abandon()
		for _, v := range r.Must {
			f.restore(v)
		}
		return nil, 0
	}
	c.picked = f.reprieve(c.picked, func(v *Victim) bool { return c.trial.MakeWay(v.Tasks) })
	promised, c.trial.Idle = c.trial.Tasks(), len(c.picked) == 0
	c.trial.Promise()
	return append(c.picked, r.Must...), promised
}

func (f *Field) candidates(r Request) (victims []*Victim) {
	switch {
	case r.Spares == nil:
		return nil
	case r.On == nil || !r.Quick:
		return f.victims
	}
	for _, w := range r.On {
		for _, p := range f.parts[w] {
			victims = append(victims, p.victim)
		}
	}
	slices.SortFunc(victims, func(a, b *Victim) int { return a.position - b.position })
	return slices.Compact(victims)
}

func (c *clearing) openMarkets() (markets []*market) {
	for _, g := range c.trial.Groups() {
		key := g.Likeness()
		if c.markets[key] == nil {
			c.markets[key] = &market{stalls: map[place.Worker]*stall{}}
		}
		markets = append(markets, c.markets[key])
	}
	return markets
}

func (c *clearing) withinCeiling() bool {
	short := func(g *place.Group) bool { return c.wants(g) < g.Waiting() }
	if c.Gang {
		return !slices.ContainsFunc(c.trial.Groups(), short)
	}
	return slices.ContainsFunc(c.trial.Groups(), func(g *place.Group) bool { return c.wants(g) > 0 })
}

func (c *clearing) wants(g *place.Group) int {
	return c.trial.Ceiling(g, min(g.Waiting(), c.Most-c.trial.Tasks()))
}

func (c *clearing) succeeded() bool { return c.trial.Tasks() > 0 && (!c.Gang || c.Job.Waiting() == 0) }

func (c *clearing) fill() {
	before := c.trial.Tasks()
	if c.On == nil || len(c.On) > window {
		c.trial.Fill(c.Most - before)
	} else {
		c.trial.FillOn(c.On, c.Most-before)
	}
	c.Work += 1 + c.trial.Tasks() - before
}

func (c *clearing) mayPick(v *Victim) bool {
	c.Work++
	return !v.lifted && (c.OwnToo || v.Tasks[0].Group.Job() != c.Job) && c.Spares(v) &&
		(c.isPlain || !slices.ContainsFunc(v.Tasks, func(t place.Holding) bool { return c.trial.LeansOn(t.Group) }))
}

func (c *clearing) considers(v *Victim) bool {
	return c.mayPick(v) && (c.favours == nil || c.favours(v))
}

func (c *clearing) pick(v *Victim) {
	c.lift(v)
	c.picked = append(c.picked, v)
}

func (c *clearing) giveUp() {
	c.trial.Clear()
	for _, v := range c.picked {
		c.restore(v)
	}
	c.picked = nil
}

// byWorkers seats a group's tasks one worker at a time, each time where the fewest have to stop for the most.
func (c *clearing) byWorkers(m *market, g *place.Group) {
	m.clearing, m.group, c.epoch = c, g, c.epoch+1
	if len(c.picked) > 0 { // for other groups, which may have left some room
		c.trial.FillWith(g, c.wants(g))
	}
	for want := c.wants(g); want > 0; want = c.wants(g) {
		if m.gather(want); len(m.offers) == 0 {
			return
		}
		// What has been taken since it was made may have spoiled it.
		o := m.offers[0]
		if o.epoch != c.epoch || o.want != want {
			m.renew(want)
			continue
		}
		before := c.trial.Tasks()
		for _, v := range o.victims {
			if c.mayPick(v) { // only the part of a gang that is on the worker was counted against the others
				c.pick(v)
			}
		}
		if c.trial.Seat(g, o.worker, want); slices.ContainsFunc(o.victims, func(v *Victim) bool { return len(v.Tasks) > 1 }) {
			c.trial.FillWith(g, c.wants(g))
		}
		if m.spend(o); c.trial.Tasks() == before {
			heap.Pop(&m.offers)
		}
	}
}

// sweep is for rules and limits that reach beyond one worker. It lifts every victim, and places the job afresh.
func (c *clearing) sweep() {
	if c.isPlain || c.Quick {
		return
	}
	c.giveUp()
	for _, v := range c.among {
		if c.considers(v) {
			c.pick(v)
		}
	}
	c.fill()
}
