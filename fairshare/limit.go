package fairshare

import (
	"iter"
	"math"
)

const unlimited = math.MaxInt

// A limit is a queue's or a user's on running jobs. Its places go to the oldest jobs that can use them.
type limit struct {
	title string // such as "user ana"
	most  int
	// members counts all jobs that are under it, running or not.
	members, running int
	// contenders could take a place as far as is known, and the gate holds those that found it full.
	contenders line
	gate       gate
	// turned says that it has filled or ceased to be full, or that its holder's max has changed, since the last Divide.
	turned bool
}

func (l *limit) init(t *Tree, title string) {
	*l = limit{title: title, most: unlimited, contenders: newLine(byAge)}
	l.gate = gate{tree: t, before: byAge, slack: func(Class) int { return l.slack() }}
}

func (l *limit) slack() int { return max(0, l.most-l.running) }

// setMost reports whether there is now a limit where there was none, or none where there was.
func (l *limit) setMost(most *int) (toggled bool) {
	was := l.most
	if l.most = unlimited; most != nil {
		l.most = *most
	}
	if l.turned = l.turned || l.most != was; l.most > was {
		l.gate.relieve()
	}
	return (was == unlimited) != (l.most == unlimited)
}

// limits yields the job's queue's, those of its ancestors, and its user's, even where they are unlimited.
func (j *Job) limits() iter.Seq[*limit] {
	return func(yield func(*limit) bool) {
		for q := j.queue; q != nil; q = q.parent {
			if !yield(&q.limit) {
				return
			}
		}
		yield(&j.user.limit)
	}
}

func (j *Job) isUnder(limit *limit) bool {
	for l := range j.limits() {
		if l == limit {
			return true
		}
	}
	return false
}

// fullLimit returns the first that keeps the job from starting.
func (j *Job) fullLimit() *limit {
	for l := range j.limits() {
		if !j.running && l.slack() == 0 {
			return l
		}
	}
	return nil
}

func (j *Job) setRunning(running bool) {
	if j.running == running {
		return
	}
	change := 1
	if j.running = running; running {
		j.runsAt = j.priority()
	} else {
		change = -1
	}
	j.queue.priorities.count(j.runsAt, change)
	for l := range j.limits() {
		l.turned = l.turned || max(l.running, l.running+change) == l.most
		if l.running += change; !running && l.most != unlimited {
			l.gate.relieve()
		}
	}
}

// senior returns an older job that has the better right to a place which this one needs, if there is any.
func (j *Job) senior() *Job {
	for _, e := range j.contending {
		if e.limit.slack() > e.Ahead() {
			continue
		}
		if first := e.line.Root().first(&j.tree.open); first.job != j {
			return first.job
		}
	}
	return nil
}

// A contention is a job's place among a limit's contenders.
type contention struct {
	*entry
	limit *limit
}

func (j *Job) contend() {
	for l := range j.limits() {
		if l.most != unlimited {
			e := j.newEntry()
			l.contenders.stand(e)
			j.contending = append(j.contending, contention{e, l})
		}
	}
}

func (j *Job) stopContending() {
	for _, e := range j.contending {
		e.remove()
	}
	j.contending = nil
}

// Unlimited reports whether the waiting job may be given tasks out of turn without regard to any limit on running jobs.
func (j *Job) Unlimited() bool {
	for l := range j.limits() {
		if !j.running && l.most != unlimited {
			return false
		}
	}
	return !j.barred
}

// MayStart reports whether the job's queue will have it, and it runs or there is a place for it among those that do.
func (j *Job) MayStart() bool {
	j.tree.sync()
	return !j.barred && j.fullLimit() == nil
}

// HeldBy reports whether the job lacks only a place among those that run, and another's end would give it one.
func (j *Job) HeldBy(other *Job) bool {
	for l := range j.limits() {
		if l.slack() == 0 && (l.running > l.most || !other.isUnder(l)) {
			return false
		}
	}
	return !j.barred
}

// Overruns reports whether more jobs run than some limit above the job allows.
func (j *Job) Overruns() bool {
	j.tree.sync()
	for l := range j.limits() {
		if l.running > l.most {
			return true
		}
	}
	return false
}
