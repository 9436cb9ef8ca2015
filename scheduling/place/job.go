package place

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/fairshare"
	"github.com/coordinator/coordinator/model"
)

// A Job is a cluster's record of one.
type Job struct {
	cluster   *Cluster
	spec      *model.Job
	share     *fairshare.Job // nil once it has been removed
	groups    map[string]*Group
	rules     []rule   // that it states
	mentions  []string // the names of other jobs in those
	slotRules int      // how many rules over slots bind its groups, whoever states them
	held      int
	wanted    int
	earmarked int // of those that are held

	queue    []*Group // those that wait, and perhaps some that did
	sorted   bool
	sortedAt stamp
	// Of the runs of this round, fresh are on trial, and kept will be published, though they may still be moved.
	fresh, kept []run

	// promised are held for it until others have left. Those that this round has redeemed are never taken back or moved.
	promised, redeemed []run
	forgone            bool
	promisedUnder      *Claim // that they are on loan from

	// While it waits it has a lot, and stands in the line of its home.
	lot  *lot
	home *pool
	// A job that sleeps is tried again if it is stirred, if its wake has come, or if room has been freed since it was tried.
	stirred, dirty     bool
	wake               time.Time
	tried              stamp
	listed             int64 // the last round that it was in
	undecided, lingers bool
	halting            bool // the round, behind its search
	hopeless           bool // it makes no claim

	// These are of its last turn. Quota counts down the tasks that it may yet be given.
	turn    int64
	quota   int
	ceiling Ceiling
	exempt  bool
	booked  bool // it is OutOfTurn
	heldBy  *Claim

	verdict verdict
	inquiry inquiry
	// told is what Round.Blocked last spoke of, and news says that there is more to tell whatever the verdict.
	told outlook
	news bool
}

// PutJob adds a job, or updates the one that has its ID. The spec must not be changed afterwards.
// Tasks of groups that it drops or changes stay where they are, with the size that they had.
// Jobs are as old as the order in which they were added, unless their Share is told otherwise.
func (c *Cluster) PutJob(spec *model.Job) *Job {
	j := c.jobs[spec.ID()]
	switch {
	case j == nil:
		c.serial++
		j = &Job{cluster: c, groups: make(map[string]*Group, len(spec.Groups)), quota: unlimited}
		j.share = c.Queues.Add(fairshare.Terms{Spec: spec, Age: fairshare.Age{Run: model.Incarnation(c.serial)}})
		c.byShare[j.share], c.jobs[spec.ID()], c.namesakes[spec.Name] = j, j, append(c.namesakes[spec.Name], j)
	case j.spec == spec:
		return j
	default:
		j.Forgo()
		terms := j.share.Terms()
		terms.Spec = spec
		j.share.Update(terms)
	}
	c.unlink(j)
	j.spec, j.news, j.hopeless = spec, true, false
	j.inquiry.forget()
	for _, g := range j.groups {
		g.describe(nil, 0)
	}
	for i := range spec.Groups {
		j.Group(spec.Groups[i].Name).describe(&spec.Groups[i], i)
	}
	maps.DeleteFunc(j.groups, func(_ string, g *Group) bool { return g.spec == nil && g.held == 0 })
	j.link()
	c.relink(spec.Name)
	return j
}

// RemoveJob forgets a job, which must hold nothing.
func (c *Cluster) RemoveJob(j *Job) {
	j.Forgo()
	if claim := j.claim(); claim != nil {
		claim.End()
	}
	delete(c.hopeless, j)
	c.unlink(j)
	for _, g := range j.groups {
		g.setCount(0)
	}
	j.rest()
	j.file()
	j.share.Remove()
	delete(c.byShare, j.share)
	j.share = nil
	c.sweepPools()
	delete(c.jobs, j.ID())
	name := j.spec.Name
	if c.namesakes[name] = without(c.namesakes[name], j); len(c.namesakes[name]) == 0 {
		delete(c.namesakes, name)
	}
	c.relink(name)
}

// MoveTo puts the job in another queue than its spec names, until it is next put.
func (j *Job) MoveTo(queue string) {
	if terms := j.share.Terms(); terms.Spec.QueueName() != queue {
		terms.Spec = new(*j.spec)
		terms.Spec.Queue = queue
		j.share.Update(terms)
		j.soil()
	}
}

// ID names the job.
func (j *Job) ID() model.JobID { return j.spec.ID() }

func byID(a, b *Job) int { return a.ID().Compare(b.ID()) }

// Share is the job's record in the cluster's Queues. The caller may set its terms, but for the spec, and keep its place.
func (j *Job) Share() *fairshare.Job { return j.share }

// Waiting counts the tasks that have no seat, and have been promised none.
func (j *Job) Waiting() int { return j.wanted }

// Group returns the same group for a name for as long as the spec has it or it holds tasks. One that the spec lacks only holds tasks.
func (j *Job) Group(name string) *Group {
	g := j.groups[name]
	if g == nil {
		g = &Group{job: j, name: name, spots: tally{scope: slotScope}}
		j.groups[name] = g
	}
	return g
}

func (j *Job) slotNeed() slotNeed {
	if j.held == 0 {
		return needsSlot
	}
	return mayHaveSlot
}

// prepare makes the queue the groups that wait, ready to be placed, the hardest first:
//  1. those that ask for particular workers;
//  2. those that select among workers;
//  3. those whose tasks take the greater part of a worker;
//  4. those under more rules;
//  5. the earlier in the spec.
func (j *Job) prepare() {
	j.queue = slices.DeleteFunc(j.queue, func(g *Group) bool {
		g.queued = g.waiting() > 0
		return !g.queued
	})
	for _, g := range j.queue {
		g.prepare()
	}
	if len(j.queue) > 1 && (!j.sorted || j.sortedAt != j.cluster.edition) {
		largest := j.cluster.largestCapacities()
		for _, g := range j.queue {
			g.bulk = 0
			for _, need := range *g.size {
				g.bulk += float64(need.Amount) / float64(max(1, largest[need.Name]))
			}
		}
		slices.SortFunc(j.queue, func(a, b *Group) int {
			return cmp.Or(
				cmp.Compare(min(1, len(b.spec.Locality)), min(1, len(a.spec.Locality))),
				cmp.Compare(min(1, len(b.spec.Prefer)), min(1, len(a.spec.Prefer))),
				cmp.Compare(len(b.spec.Selector), len(a.spec.Selector)),
				cmp.Compare(b.bulk, a.bulk),
				cmp.Compare(len(b.wide)+len(b.narrow), len(a.wide)+len(a.narrow)),
				cmp.Compare(a.position, b.position),
			)
		})
		j.sorted, j.sortedAt = true, j.cluster.edition
	}
}
