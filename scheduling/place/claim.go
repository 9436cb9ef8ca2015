package place

import (
	"fmt"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/model"
)

// A Claim keeps small jobs from starving a gang. The first gang that is passed over in a pool has it, and the seats
// that are given there from then on are [Seat.Lent]. It is for the caller to take those back, and to End the claim.
type Claim struct {
	Job  *Job
	pool *pool
	turn int64 // the last before it was made

	// While until is set, tasks that may outlast it get no more than spare of the workers that the gang could use.
	until   time.Time
	views   []*view
	spare   size
	refused []*Job
}

// backfillDepth is how many jobs a claim refuses one by one. After that, a job that is refused speaks for its lot.
const backfillDepth = 256

// Claim gives a waiting gang that of a pool, or returns nil if another has it.
func (j *Job) Claim(pool string) *Claim {
	c, p := j.cluster, j.cluster.pool(pool)
	if p.claim != nil {
		return nil
	}
	p.claim = &Claim{Job: j, pool: p, turn: c.turns}
	c.claims = append(c.claims, p.claim)
	return p.claim
}

func (j *Job) claim() *Claim {
	if at := slices.IndexFunc(j.cluster.claims, func(cl *Claim) bool { return cl.Job == j }); at >= 0 {
		return j.cluster.claims[at]
	}
	return nil
}

// Pool names the one that is claimed.
func (cl *Claim) Pool() string { return cl.pool.name }

// End lets another gang claim the pool.
func (cl *Claim) End() {
	cl.relent()
	cl.pool.claim = nil
	cl.Job.cluster.claims = without(cl.Job.cluster.claims, cl)
}

// Expect says when the gang will fit, or zero if that is not known. The forecast is for that time.
func (cl *Claim) Expect(until time.Time, then *Forecast) {
	was, had := cl.until, cl.spare
	if cl.until, cl.views, cl.spare = until, nil, nil; !until.IsZero() {
		cl.views, cl.spare = cl.Job.views(), then.spare()
	}
	if until.IsZero() || until.After(was) || slices.ContainsFunc(cl.spare, func(n model.Need) bool { return n.Amount > had.Of(n.Name) }) {
		cl.relent()
	}
}

// relent gives those that the claim has held another turn.
func (cl *Claim) relent() {
	for _, j := range lists.Take(&cl.refused) {
		j.heldBy = nil
		j.stir()
	}
	c := cl.Job.cluster
	for _, l := range c.watched {
		if l.heldBy == cl && len(l.members) > 0 {
			c.open(l)
		}
	}
}

func (cl *Claim) refuse(j *Job) {
	if cl.refused = append(cl.refused, j); len(cl.refused) > backfillDepth {
		j.cluster.close(j.lot, cl)
	}
}

// isShutOut reports whether no room that is freed can help the job while a claim stays as it is.
func (j *Job) isShutOut() bool {
	return j.heldBy != nil && len(j.queue) == 1 && j.isConfined() && slices.Contains(j.heldBy.views, j.queue[0].shape.view) &&
		j.heldBy.spares(j.queue[0], j.fewest()) < j.fewest()
}

// fewest is how many tasks a job of one group would start at the least.
func (j *Job) fewest() int {
	if j.spec.Gang {
		return j.wanted
	}
	return 1
}

// borrows reports whether the group's new tasks would have to make way for the gang. The claim may be nil.
func (cl *Claim) borrows(g *Group) bool {
	if cl == nil || g.job == cl.Job || g.job.exempt || g.job.share.Outranks(cl.Job.share) {
		return false
	}
	limit := time.Duration(g.spec.TimeLimit)
	return cl.until.IsZero() || limit == 0 || g.job.cluster.round.now.Add(limit).After(cl.until)
}

func (cl *Claim) binds(g *Group) bool { return cl != nil && !cl.until.IsZero() && cl.borrows(g) }

func (cl *Claim) lendsTo(g *Group) bool { return cl.borrows(g) && g.job.turn > cl.turn }

func (cl *Claim) covers(n *node) bool {
	return n.pool == cl.pool && slices.ContainsFunc(cl.views, func(v *view) bool { return v.standing(n) != barred })
}

// spares is for how many of a group's tasks, up to some number, the gang has no need of the room.
func (cl *Claim) spares(g *Group, most int) int {
	for _, spare := range cl.spare {
		if need := g.size.Of(spare.Name); need > 0 && spare.Amount/need < model.Amount(most) {
			most, g.job.heldBy = int(max(0, spare.Amount/need)), cl
		}
	}
	return most
}

func (cl *Claim) spend(r run) {
	for i, spare := range cl.spare {
		cl.spare[i].Amount -= r.group.size.Of(spare.Name) * model.Amount(r.count)
	}
}

func (cl *Claim) String() string {
	return fmt.Sprintf("the room is held for gang %v, which starts by %s; only tasks whose timeLimit ends by then may use it",
		cl.Job.ID(), cl.until.UTC().Format(time.RFC3339))
}
