package jobs

import (
	"slices"

	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling/place"
)

// A job lasts from its spec's arrival until the spec and the last of its tasks have gone.
type job struct {
	id model.JobID
	run
	// next begins once the tasks of this run have stopped.
	next *submitted
	pact *pact // nil unless it names a reservation
	// stranded is its status's, and outlasts the run.
	stranded model.Duration

	reused    bool // it has had another run
	supposed  bool // a plan was asked about it
	dirty     bool
	unsettled bool
}

type submitted struct {
	spec *model.Submission
	run  model.Incarnation
}

// A run is what starts afresh when a job is created or run again.
type run struct {
	spec   *model.Submission // nil once deleted
	status model.JobStatus   // the last one given out, and what is decided of the next
	placed *place.Job        // nil once it has ended
	groups []*group          // the spec's, and then those that it has dropped
	byName map[string]*group

	held    int // tasks
	wanted  int // tasks that placement is to find room for
	halted  bool
	counted bool // among the open
	expiry  *timer
	// refusal, until the retrial, is why the checker would not admit its last placement.
	refusal error
	retrial *timer
	// breach is the task that a gang first lost, and releasedFor the same once the rest has been stopped for it.
	breach, releasedFor string
	claim               *claim
	claimEnded          int    // in which of the book's turns
	lapse               *timer // of the seats that it has been promised
	// why is placement's word on the tasks that wait.
	why      string
	staleWhy bool

	unmoved *refusedMove

	drawing
	vetting
}

// PutJob adds or changes a job, given the revision that created it. The spec must not be changed afterwards.
// The tasks of an earlier run are stopped before any of a later one starts.
func (b *Book) PutJob(spec *model.Submission, created model.Incarnation) {
	switch j, run := b.job(spec.ID()), spec.Run(created); {
	case j.status.Run == run:
		j.next = nil
		b.respecify(j, spec)
	case j.held > 0:
		j.next = &submitted{spec, run}
		b.respecify(j, nil)
	default:
		b.begin(j, submitted{spec, run})
	}
}

// RemoveJob stops a job's tasks, and then forgets it.
func (b *Book) RemoveJob(id model.JobID) {
	if j := b.jobs[id]; j != nil {
		j.next = nil
		b.respecify(j, nil)
	}
}

func (b *Book) job(id model.JobID) *job {
	j := b.jobs[id]
	if j == nil {
		j = &job{id: id}
		b.jobs[id] = j
	}
	return j
}

// begin starts a run of a job that holds nothing.
func (b *Book) begin(j *job, next submitted) {
	b.close(j)
	j.reused = j.status.Run != 0
	j.next, j.run = nil, run{status: model.JobStatus{Run: next.run}, drawing: drawing{previous: j.status.Draw}}
	b.respecify(j, next.spec)
}

// close drops all that a run needs no longer once it holds nothing.
func (b *Book) close(j *job) {
	if j.marked > 0 {
		b.dropEarmarks()
	}
	for _, g := range j.groups {
		b.dropGroup(g)
	}
	if j.placed != nil {
		b.endClaim(j)
		if b.cluster.RemoveJob(j.placed); b.cluster.IsMentioned(j.id.Name) {
			b.doubtEarmarks() // a together may now name another user's job
		}
		b.checker.RemoveJob(j.id)
		b.stir()
	}
	b.timers.cancel(&j.expiry)
	b.timers.cancel(&j.retrial)
	b.timers.cancel(&j.lapse)
	b.timers.cancel(&j.alarm)
	delete(b.grudging, j)
	delete(b.unmoved, j)
	b.restate(j, nil)
	b.countOpen(j, false)
	j.placed, j.groups, j.byName, j.wanted = nil, nil, nil, 0
}

func (b *Book) countOpen(j *job, open bool) {
	b.open += one(open) - one(j.counted)
	j.counted = open
}

func (b *Book) respecify(j *job, spec *model.Submission) {
	b.touch(j)
	if b.events.newWork = true; j.claim != nil {
		j.claim.weighed = false
	}
	if j.marked > 0 {
		b.dropEarmarks()
	}
	was := j.spec
	j.spec, j.staleWhy, j.refusal, j.followed = spec, true, nil, false
	if b.enrol(j); j.status.State.Ended() {
		return
	}
	rules := &model.Job{User: j.id.User, Name: j.id.Name}
	if spec != nil {
		rules = &spec.Job
	}
	if len(rules.Together) > 0 {
		b.doubtEarmarks()
	}
	b.countOpen(j, spec != nil || j.next != nil)
	if spec != nil || j.placed == nil { // a deleted job's rules bind until its tasks have stopped
		b.restate(j, rules)
		b.enforce(j, rules)
	}
	b.stir()
	for i := range rules.Groups {
		if g := j.byName[rules.Groups[i].Name]; g != nil && g.spec != nil && (g.spec.Params != rules.Groups[i].Params || was.Backoff != spec.Backoff) {
			b.pardon(g)
		}
	}
	j.regroup(rules.Groups)
}

// enforce gives placement and the checker a job's rules. That also puts it in the queue that they name, until its review.
func (b *Book) enforce(j *job, rules *model.Job) {
	j.placed = b.cluster.PutJob(rules)
	b.checker.PutJob(rules)
	if j.unmoved != nil {
		j.unmoved.to = ""
	}
}

func (j *job) regroup(specs []model.Group) {
	former := j.groups
	for _, g := range former {
		g.spec, g.size, g.stages = nil, 0, nil
	}
	j.groups = make([]*group, 0, len(specs))
	for i := range specs {
		g := j.byName[specs[i].Name]
		if g == nil {
			g = j.group(specs[i].Name)
		} else {
			j.groups, g.placed = append(j.groups, g), j.placed.Group(g.name)
		}
		g.spec, g.size = &specs[i], specs[i].Tasks()
	}
	j.groups = append(j.groups, slices.DeleteFunc(former, func(g *group) bool { return g.spec != nil })...)
	for _, g := range j.groups {
		g.work, g.stale = nil, true
	}
}

func (j *job) group(name string) *group {
	g := j.byName[name]
	if g == nil {
		if j.byName == nil {
			j.byName = map[string]*group{}
		}
		g = &group{job: j, name: name, placed: j.placed.Group(name), stale: true}
		j.byName[name], j.groups = g, append(j.groups, g)
	}
	return g
}

func (b *Book) touch(j *job) {
	if !j.dirty {
		j.dirty = true
		b.dirtyJobs = append(b.dirtyJobs, j)
	}
}

func one(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
