package place

import (
	"cmp"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/lists"
	"github.com/coordinator/coordinator/internal/moment"
)

// A Round is what one call of Place decided. It is valid until the next.
type Round struct {
	// Placed tasks are held already. A job's placements are adjacent.
	Placed []Placement
	// Blocked lists the jobs that still wait, and whose demand has changed or whose turn has given them another verdict.
	Blocked []*Job
	// Claims are new. If Paused is set the round has stopped for the last to be told what to Expect, and Place is to be called again.
	Claims []*Claim
	Paused bool
	// Halted says that jobs have been left without their turn, behind that or behind a search.
	Halted bool
	// Search is to be run, and its answer given to Take. No other is handed out until then.
	Search *Search
	// Moot says that the search which is running is of no account any longer, and may be stopped.
	Moot bool
	// Wake is when to call Place again even if nothing changes, or zero.
	Wake time.Time
}

// A Placement is new seats for tasks of one group.
type Placement struct {
	Job   *Job
	Group *Group
	Seats []Seat
}

// round is the state of one call of Place. Its slices are used again by the next.
type round struct {
	Round
	cluster *Cluster
	number  int64
	now     time.Time
	jobs    []*Job // that have been stirred, or had a turn
	lending
	dealing
	napping  []*Job
	nappedAt stamp
	sweeps   int
	failed   []*Job // the gangs that have had a turn in vain, and may claim
	work     int    // spent on repacking
	seats    []Seat
}

// Place finds seats for waiting tasks, in the order that the Queues give. Its cost follows what has changed, not what waits.
func (c *Cluster) Place(now time.Time) Round {
	r := &c.round
	clear(r.jobs)
	clear(r.Placed)
	clear(r.Blocked)
	*r = round{
		Round: Round{Placed: r.Placed[:0], Blocked: r.Blocked[:0]}, seats: r.seats[:0], jobs: r.jobs[:0],
		cluster: c, number: r.number + 1, now: now,
	}
	for _, j := range lists.Take(&c.undecided) {
		j.undecided, j.news = false, true
		r.list(j)
	}
	c.opened = c.opened[:0]
	r.redeem()
	r.takeTurns()
	for more := true; more && r.repack() && !r.Paused; {
		more = r.Halted // then jobs may come to have their first turn, and be left out
		r.Halted, r.Wake = false, time.Time{}
		r.takeTurns()
	}
	r.fileStirred()
	r.handOutSearch()
	for _, j := range r.jobs {
		r.publish(j)
	}
	r.Wake = moment.Earliest(r.Wake, c.nextWake())
	return r.Round
}

// LineUp tells the Queues of every job that waits, as Place does first. It is for those who would ask them without placing anything.
func (c *Cluster) LineUp() {
	c.reviseLots()
	for _, j := range c.stirred {
		if j.share != nil {
			j.file()
		}
	}
}

func (r *round) takeTurns() {
	c := r.cluster
	for c.rouse(r.now); !r.Halted; {
		r.fileStirred()
		if next := c.Queues.Next(); next != nil {
			r.turn(c.byShare[next])
		} else if !r.lend() {
			c.heldSince = time.Time{}
			break
		}
	}
	r.lend()
	r.endNaps()
	r.lending, r.overdrawn = lending{}, nil
}

func (r *round) fileStirred() {
	c := r.cluster
	for _, j := range c.stirred {
		if j.stirred = false; j.share != nil {
			j.file()
			j.awaken()
			r.list(j)
		}
	}
	clear(c.stirred)
	c.stirred = c.stirred[:0]
}

func (r *round) list(j *Job) {
	if j.listed != r.number {
		j.listed, r.jobs = r.number, append(r.jobs, j)
	}
}

// publish adds to the round what has become of a job.
func (r *round) publish(j *Job) {
	won := len(j.redeemed) > 0
	if won {
		j.kept, j.redeemed = append(j.redeemed, j.kept...), nil
	}
	if len(j.kept) > 0 {
		slices.SortStableFunc(j.kept, func(a, b run) int { return cmp.Compare(a.group.position, b.group.position) })
		start := len(r.seats)
		for i, run := range j.kept {
			seat := run.seat()
			claim := run.node.pool.claim
			seat.Lent = won && claim != nil && claim == j.promisedUnder || !won && claim.lendsTo(run.group)
			for range run.count {
				r.seats = append(r.seats, seat)
			}
			if i+1 == len(j.kept) || j.kept[i+1].group != run.group {
				r.Placed, start = append(r.Placed, Placement{j, run.group, slices.Clip(r.seats[start:])}), len(r.seats)
			}
		}
		j.kept, j.news = nil, true
	}
	if j.wanted == 0 {
		return
	}
	cause, stats := j.Verdict()
	if now := (outlook{cause, j.Searching(), stats, j.wake.UnixNano()}); j.news || now != j.told {
		j.told, j.news, r.Blocked = now, false, append(r.Blocked, j)
	}
}
