package place

import (
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/model"
)

// A Group is a job's record of one.
type Group struct {
	job      *Job
	name     string
	spec     *model.Group // nil if the job's spec lacks it
	position int
	size     *size
	demand   Demand
	queued   bool
	bulk     float64

	held     int
	promised int // of those
	timed    int // of those, as counted in timeLimited
	spots    tally
	tallies  []*tally // its own, in other scopes
	rules    []*rule  // that name it, whichever job states them
	pooled   []*rule  // those of them that keep a tally
	shared   []*rule  // those of them that name more than one job

	// These follow from the spec and the rules, and shape is nil until they have been worked out.
	shape        *shape
	policy       policy
	wide, narrow []constraint // over workers and labels, and over slots

	asks     cached[*asks]
	likings  cached[likings]
	patient  patience  // as of its last turn
	confines *confines // nil but in Earmark
	opening  bool      // only values that minDomains still needs will do
}

// Demand is what a group waits for.
type Demand struct {
	// Count is the number of tasks. Placing them lowers it. It includes those that have been promised a seat.
	Count int
	// Since is when they began to wait. Zero means that every wait for locality is over.
	Since time.Time
	// Done counts toward the group's asks.
	Done model.Draws
	// Shun names workers where tasks have just failed. They are tried last.
	Shun []string
	// Bar names workers on which tasks keep failing. The quick pass puts none there.
	Bar []string
}

// A Seat is the place of one task.
type Seat struct {
	Worker Worker
	Slot   int32
	// Lent says that it is to be given back when the gang that has the pool's Claim is ready.
	Lent bool
	size *size
	pool *pool
}

// Name is the group's name in its job.
func (g *Group) Name() string { return g.name }

// Job is the one that has the group.
func (g *Group) Job() *Job { return g.job }

// Size is that of each task that waits.
func (g *Group) Size() model.Size { return *g.size }

// Size is what the task takes.
func (s Seat) Size() model.Size { return *s.size }

// Pool names the one that it counts in.
func (s Seat) Pool() string { return s.pool.name }

// Waiting is the Count of its Demand, less what has been placed since.
func (g *Group) Waiting() int { return g.demand.Count }

func (g *Group) waiting() int {
	if g.spec == nil {
		return 0
	}
	return g.demand.Count
}

func (g *Group) setCount(count int) {
	was := g.waiting()
	g.demand.Count = count
	g.ask(was, g.waiting())
	g.enqueue()
}

func (g *Group) describe(spec *model.Group, position int) {
	j := g.job
	g.ask(g.waiting(), 0)
	j.slotRules -= g.slotLimits()
	g.spec, g.position, g.asks, g.likings, g.patient = spec, position, cached[*asks]{}, cached[likings]{}, patience{}
	j.slotRules += g.slotLimits()
	if spec != nil {
		s := spec.Resources.Size()
		g.size = &s
	}
	g.ask(0, g.waiting())
	g.unbind()
	g.enqueue()
}

func (g *Group) slotLimits() int {
	if g.spec == nil {
		return 0
	}
	return min(1, g.spec.MaxPer[model.SlotScope]+g.spec.MinDomains[model.SlotScope])
}

func (g *Group) enqueue() {
	if !g.queued && g.waiting() > 0 {
		g.queued, g.job.queue, g.job.sorted = true, append(g.job.queue, g), false
	}
}

// HasRoom reports whether a group that waits for nothing could be given one more task now.
func (g *Group) HasRoom() bool {
	since := g.demand.Since
	g.demand.Since, g.job.exempt = time.Time{}, true
	g.setCount(1)
	g.prepare()
	for _, s := range g.job.cluster.standings() {
		g.fill(time.Time{}, s)
	}
	room := g.demand.Count == 0
	g.job.undo(0)
	g.setCount(0)
	g.demand.Since = since
	return room
}

// Want replaces what the group waits for. It keeps none of the demand's maps or slices.
func (g *Group) Want(d Demand) {
	j, old := g.job, &g.demand
	if !maps.Equal(old.Done.Workers, d.Done.Workers) || !maps.Equal(old.Done.Racks, d.Done.Racks) {
		old.Done = model.Draws{Workers: maps.Clone(d.Done.Workers), Racks: maps.Clone(d.Done.Racks)}
		g.asks = cached[*asks]{}
		j.soil()
	}
	if !slices.Equal(old.Shun, d.Shun) {
		old.Shun, g.likings = slices.Clone(d.Shun), cached[likings]{}
	}
	if !slices.Equal(old.Bar, d.Bar) {
		old.Bar = slices.Clone(d.Bar)
		j.soil()
	}
	if !old.Since.Equal(d.Since) {
		if old.Since = d.Since; g.spec != nil && len(g.spec.Locality) > 0 {
			j.soil()
		}
	}
	if len(j.promised) > 0 && (d.Count < g.promised || j.spec.Gang && d.Count > g.promised) {
		j.Forgo()
	}
	if count := max(0, d.Count-g.promised); count != old.Count {
		g.setCount(count)
		j.news = true
		j.soil()
	}
	if j.wanted == 0 {
		j.rest()
	}
}

// Hold records a task that is on a worker already, whatever the rules say. The slot may be model.AnySlot.
func (g *Group) Hold(w Worker, slot int, resources model.Resources) Seat {
	n, seat := g.job.cluster.nodes[w], Seat{Worker: w, Slot: int32(slot), size: g.size}
	seat.pool = n.pool
	if seat.size == nil || !seat.size.Is(resources) {
		s := resources.Size()
		seat.size = &s
	}
	if slot == model.AnySlot {
		seat.Slot = g.slotToHold(n)
	}
	g.occupy(seat, 1)
	g.disturb()
	return seat
}

// slotToHold chooses one that keeps the rules if there is any, and else one that the job has.
func (g *Group) slotToHold(n *node) int32 {
	if g.spec != nil {
		g.bind()
	}
	fallback := n.firstFreeSlot()
	for _, t := range n.tenants {
		if t.job != g.job {
			continue
		}
		if !slices.ContainsFunc(g.narrow, func(c constraint) bool { return c.separates() && c.admits(g, n, t.slot) <= 0 }) {
			return t.slot
		} else if fallback >= n.slots {
			fallback = t.slot
		}
	}
	return fallback
}

// Release frees the seat of one of the group's tasks.
func (g *Group) Release(s Seat) {
	c := g.job.cluster
	g.occupy(s, -1)
	g.job.share.Relieve(s.pool.name)
	for _, r := range g.pooled {
		if r.together && len(r.all.counts) > 1 {
			r.forgoPromises()
		}
	}
	c.noteFreed(c.nodes[s.Worker])
	g.disturb()
}

// disturb wakes the jobs whose rules count the group's tasks.
func (g *Group) disturb() {
	g.job.soil()
	for _, r := range g.shared {
		for _, member := range r.groups {
			member.job.soil()
		}
	}
}

// occupy adds tasks in a seat to every record, or takes them off.
func (g *Group) occupy(s Seat, count int) {
	c, slot := g.job.cluster, s.Slot
	n := c.nodes[s.Worker]
	n.lodge(g.job, slot, *s.size, count)
	g.job.share.Use(s.pool.name, *s.size, count)
	g.held += count
	g.job.held += count
	g.tally(n, slot, count)
	timed := 0
	if g.spec != nil && g.spec.TimeLimit > 0 {
		timed = g.held
	}
	c.timeLimited, g.timed = c.timeLimited+timed-g.timed, timed
	if g.asks.at == c.edition {
		g.asks.value.draw(n, count)
	}
	c.noteChanged(n)
}

func (g *Group) tally(n *node, slot int32, count int) {
	g.spots.add(n, slot, count)
	for _, t := range g.tallies {
		t.add(n, slot, count)
	}
	for _, r := range g.pooled {
		r.all.add(n, slot, count)
	}
}

// tallyOver returns a count of the group's tasks that is kept up from now on.
func (g *Group) tallyOver(scope name) *tally {
	if scope == slotScope {
		return &g.spots
	}
	for _, t := range g.tallies {
		if t.scope == scope {
			return t
		}
	}
	t := &tally{scope: scope}
	t.include(g)
	g.tallies = append(g.tallies, t)
	return t
}

// prepare brings up to date all that placing the group's tasks reads.
func (g *Group) prepare() {
	g.bind()
	g.outstanding()
}
