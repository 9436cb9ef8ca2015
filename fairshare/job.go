package fairshare

import (
	"time"

	"github.com/coordinator/coordinator/model"
)

// Terms are what ranks a job.
type Terms struct {
	// Spec gives its user, queue and priority. It must not be changed.
	Spec *model.Job
	Age  Age
	// Started jobs stay in their queue, whomever that admits now.
	Started bool
	// Urgent jobs go before all others.
	Urgent bool
}

// A Job is a tree's record of one.
type Job struct {
	// Since is when it began to wait. The wait before it preempts lower priorities runs from then.
	Since time.Time

	tree   *Tree
	terms  Terms
	queue  *queue // nil once it has been removed
	user   *user
	barred bool
	// It is discounted while what it asks for does not count toward its queue's share.
	unfit, discounted bool
	accounts          []*account
	tasks, booked     int
	// A job runs while it holds tasks that are not booked, or its place is kept. It is counted at the priority runsAt.
	kept, running bool
	runsAt        int

	// While it waits, home is its account in the pool in whose line it stands.
	home  *account
	class Class
	place entry
	rank  rank
	// It gets no turn while it is asleep or parked, and makes no appeal while it is passed.
	asleep, passed    bool
	bounds            []bound
	parked            *lane
	parking           *entry
	scouting          scouting
	contending        []contention
	asUrgent, asScout *entry
	dirty             bool
}

// Add takes in a job that holds nothing and waits for nothing.
func (t *Tree) Add(terms Terms) *Job {
	j := &Job{tree: t, terms: terms, user: t.user(terms.Spec.User)}
	j.place = entry{job: j, rank: &j.rank}
	j.user.jobs[j] = true
	j.enter(t.queue(terms.Spec.QueueName()))
	return j
}

// ID names the job.
func (j *Job) ID() model.JobID { return j.terms.Spec.ID() }

// Terms are the last that it was given.
func (j *Job) Terms() Terms { return j.terms }

// Queue is the job's, with its defaults and all that it inherits. It must not be changed.
func (j *Job) Queue() *model.Queue { return &j.queue.spec }

// Update changes the job's terms, but not its user. If it moves to another queue, so does all that it holds.
func (j *Job) Update(terms Terms) {
	was, from := j.terms, j.queue
	j.terms = terms
	if terms.Spec.QueueName() != from.name {
		j.leave()
		j.enter(j.tree.queue(terms.Spec.QueueName()))
		from.prune()
	} else if j.readmit(); terms.Age != was.Age {
		j.refile()
	}
	j.touch()
}

// Remove forgets a job that holds and asks for nothing.
func (j *Job) Remove() {
	j.Rest()
	from := j.queue
	j.leave()
	if delete(j.user.jobs, j); len(j.user.jobs) == 0 {
		delete(j.tree.users, j.user.name)
	}
	j.queue = nil
	j.closeAccounts()
	from.prune()
}

func (j *Job) enter(q *queue) {
	j.queue, q.jobs[j] = q, true
	for l := range j.limits() {
		l.members++
	}
	for _, a := range j.accounts {
		a.branch = q.ownBranch(a.branch.pool)
		a.carry(+1)
	}
	j.barred = j.isRefused()
	j.touch()
}

func (j *Job) leave() {
	j.refile()
	j.setRunning(false)
	j.discount(false)
	for _, a := range j.accounts {
		if a.carry(-1); !a.used.isZero() {
			a.relieve()
		}
	}
	for l := range j.limits() {
		l.members--
	}
	delete(j.queue.jobs, j)
}

func (j *Job) priority() int {
	if most := j.queue.spec.MaxPriority; most != nil {
		return min(*most, j.terms.Spec.Priority)
	}
	return j.terms.Spec.Priority
}

func (j *Job) isRefused() bool { return !j.queue.exists || j.refusal() != nil }

// refusal says why the job's queue will not have it.
func (j *Job) refusal() error {
	switch {
	case !j.queue.exists:
		return j.queue.whyAbsent()
	case j.terms.Started:
		return nil
	}
	return j.queue.refusal(j)
}

// readmit follows a change to what the queue admits, or to the job's priority.
func (j *Job) readmit() {
	if barred := j.isRefused(); barred || j.barred {
		j.barred, j.tree.revised = barred, append(j.tree.revised, j)
	}
	if j.running && j.runsAt != j.priority() {
		j.queue.priorities.count(j.runsAt, -1)
		j.runsAt = j.priority()
		j.queue.priorities.count(j.runsAt, +1)
	}
	if j.barred || j.rank.priority != j.priority() {
		j.refile()
	}
	j.touch()
}

// revise follows a limit's coming or going, or a change of order.
func (j *Job) revise() {
	if j.refile(); j.home != nil {
		j.tree.revised = append(j.tree.revised, j)
	}
}

// Keep says whether the job has its place among those that run even while it holds no task. It reports whether that frees a place.
func (j *Job) Keep(kept bool) (freed bool) {
	if j.kept != kept {
		j.kept, freed = kept, !kept && j.tasks <= j.booked
		j.touch()
	}
	return freed
}

// Book says that so many more of the job's tasks, or fewer, have their room by a reservation. They give it no place among those that run.
func (j *Job) Book(tasks int) {
	if j.booked += tasks; j.booked > 0 {
		j.tree.booked[j] = true
	} else {
		delete(j.tree.booked, j)
	}
	j.touch()
}

// HasPlace reports whether it is among those that run.
func (j *Job) HasPlace() bool { return j.tasks > j.booked || j.kept }

func (j *Job) touch() {
	if !j.dirty {
		j.dirty, j.tree.dirtyJobs = true, append(j.tree.dirtyJobs, j)
	}
}
