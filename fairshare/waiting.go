package fairshare

import (
	"github.com/coordinator/coordinator/model"
)

// Wait puts the job in a pool's line, or wakes it there.
func (j *Job) Wait(pool string, class Class) {
	if home := j.account(pool); home != j.home || class != j.class {
		j.Rest()
		j.home, j.class = home, class
		j.tree.waiting++
	}
	j.wake()
}

// Sleep has the job passed over until it is told to Wait again, or a max that it came up against in its turn has more room.
func (j *Job) Sleep() {
	j.asleep = true
	for _, b := range j.bounds {
		if b.purse.sleepers == nil {
			b.purse.sleepers = map[*Job]bool{}
		}
		b.purse.sleepers[j] = true
	}
	j.touch()
}

// Asleep reports whether Sleep still holds.
func (j *Job) Asleep() bool { return j.asleep }

func (j *Job) wake() {
	for _, b := range j.bounds {
		delete(b.purse.sleepers, j)
	}
	j.asleep = false
	j.touch()
}

// Rest takes the job out of line.
func (j *Job) Rest() {
	if j.home != nil {
		j.refile()
		j.home = nil
		j.tree.waiting--
	}
}

// refile takes the job out of every line, for the next sync to put it back as it then belongs.
func (j *Job) refile() {
	if j.home == nil {
		return
	}
	j.wake()
	j.unpark()
	j.stopContending()
	j.endScouting()
	j.enlist(&j.tree.urgent, &j.asUrgent, false)
	j.enlist(&j.tree.scouts, &j.asScout, false)
	j.place.remove()
	j.visitOtherPools(false)
	j.home.branch.touch()
	delete(j.home.branch.pool.ranked, j)
}

// newEntry is for a line other than that of the job's queue.
func (j *Job) newEntry() *entry {
	return &entry{job: j, own: summary{j.terms.Age, only(j.class)}}
}

func (j *Job) enlist(l *line, e **entry, listed bool) {
	if listed && *e == nil {
		*e = j.newEntry()
		l.stand(*e)
	} else if !listed && *e != nil {
		(*e).remove()
		*e = nil
	}
}

func (j *Job) sync() {
	defer func() { j.dirty = false }()
	if j.queue == nil {
		return
	}
	if j.setRunning(j.HasPlace()); j.home == nil {
		return
	}
	atWallet := j.parked != nil && j.parked.gate == &j.home.wallet.gate
	if j.running && !atWallet {
		j.unpark()
	} else if l := j.fullLimit(); l != nil && j.parked == nil && !j.asleep && !j.barred {
		l.gate.park(j)
	}

	inPlay := !j.barred && !j.asleep && j.parked == nil
	if !inPlay || j.running {
		j.stopContending()
	} else if j.contending == nil {
		j.contend()
	}
	if s := j.scouting.lane; !inPlay || j.running && s != nil && s.gate != &j.home.wallet.gate {
		j.endScouting()
	}
	j.enlist(&j.tree.urgent, &j.asUrgent, inPlay && j.terms.Urgent)
	j.enlist(&j.tree.scouts, &j.asScout, j.scouting.lane != nil && j.HasMax(j.home.branch.pool.name))

	j.place.own = summary{oldest: j.terms.Age}
	j.place.own.put(j.class, inPlay)
	j.discount(j.couldNotStart())
	j.place.own.put(eligible, !j.barred && !j.unfit && !j.passed && (j.parked == nil || atWallet))
	j.visitOtherPools(j.place.own.has(eligible))
	j.weigh()
	j.home.branch.jobs.stand(&j.place)
	j.home.branch.touch()
}

func (j *Job) visitOtherPools(visits bool) {
	for _, a := range j.accounts {
		if guest := visits && a != j.home && !a.asked.isZero(); guest != (a.guest != nil) {
			if a.branch.touch(); guest {
				a.guest = &entry{job: j, own: summary{j.terms.Age, only(eligible)}, rank: &rank{priority: j.priority()}}
				a.branch.jobs.stand(a.guest)
			} else {
				a.guest.remove()
				a.guest = nil
			}
		}
	}
}

func (j *Job) weigh() {
	p, ranked := j.home.branch.pool, j.queue.spec.Order == model.DRF && !j.home.used.isZero()
	if j.rank.priority, j.rank.shares = j.priority(), j.rank.shares[:0]; ranked {
		j.rank.measure(j.home.used, p.capacity, one)
		p.ranked[j] = true
	}
}
