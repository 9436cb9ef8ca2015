package fairshare

import "slices"

// A queue's share is no more than it asks for. Tasks that could not start if they were given room do not count toward that,
// or they would keep others from a share that nobody uses.

// Unfit says whether the job could get nothing even of workers that had nothing else.
func (j *Job) Unfit(unfit bool) {
	if j.unfit != unfit {
		j.unfit = unfit
		j.touch()
	}
}

// couldNotStart does not ask whether the job is parked, which depends on when it has had its turns.
func (j *Job) couldNotStart() bool {
	if j.home == nil || j.barred || j.unfit || j.fullLimit() != nil {
		return j.home != nil
	}
	for p := range j.home.purses() {
		if fit, _ := p.max.room(nil, j.tree.least[j.class], 1); fit == 0 {
			return true
		}
	}
	return false
}

func (j *Job) discount(discounted bool) {
	if j.discounted == discounted {
		return
	}
	sign := -1
	if j.discounted = discounted; discounted {
		sign = +1
	}
	for _, a := range j.accounts {
		a.branch.idle.merge(a.asked, sign)
	}
}

// weighLimits finds the demand that limits keep from counting, and returns how many jobs it has looked at.
func (t *Tree) weighLimits() (jobs int) {
	judge := func(j *Job) {
		j.discount(j.couldNotStart())
		jobs++
	}
	for _, q := range t.queues {
		if q.parkIfFull(); q.turned {
			q.turned = false
			q.eachJob(judge)
			q.gate.widen()
		}
	}
	for _, u := range t.users {
		if u.parkIfFull(); u.turned {
			u.turned = false
			for j := range u.jobs {
				judge(j)
			}
			u.gate.widen()
		}
	}
	t.sync()
	for _, u := range t.users {
		for _, w := range u.wallets {
			if len(w.max) > 0 {
				jobs += len(u.jobs)
				u.cutDemand(w)
			}
		}
	}
	return jobs
}

// parkIfFull spares the contenders their turns, which they may never have on a full cluster.
func (l *limit) parkIfFull() {
	if l.slack() == 0 {
		for e := range l.contenders.All() {
			e.job.touch()
		}
	}
}

// cutDemand takes off each of a user's jobs an equal part of what it asks for, so that the rest is within the user's max.
func (u *user) cutDemand(w *wallet) {
	var asked sums
	var accounts []*account
	for j := range u.jobs {
		for _, a := range j.accounts {
			if a.wallet == w && !j.discounted {
				asked.merge(a.asked, +1)
				accounts = append(accounts, a)
			}
		}
	}
	left, all := one, one
	for _, most := range w.max {
		if room, wanted := most.total.Less(w.used.of(most.resource)), asked.of(most.resource); room.Times(all).Compare(left.Times(wanted)) < 0 {
			left, all = room, wanted
		}
	}
	for _, a := range accounts {
		for _, s := range a.asked {
			cut := a.branch.cut.at(s.resource)
			*cut = cut.Plus(s.total.Less(s.total.Scaled(left, all)))
		}
	}
}

// addUpDemand counts of each child no more than its max allows.
func (b *branch) addUpDemand() (branches int) {
	wasIdle := len(b.demand) == 0
	if b.demand = b.demand[:0]; wasIdle && b.used.isZero() && b.asked.isZero() {
		return 0
	}
	if b.isOwn() {
		b.demand.merge(b.used, +1)
		b.demand.merge(b.asked, +1)
		b.demand.merge(b.idle, -1)
		b.demand.merge(b.cut, -1)
		b.cut = b.cut[:0]
	}
	for _, child := range b.children {
		branches += child.addUpDemand()
		b.demand.merge(child.demand, +1)
	}
	b.demand = slices.DeleteFunc(b.demand, func(d sum) bool { return b.used.of(d.resource).IsZero() && b.asked.of(d.resource).IsZero() })
	for i, d := range b.demand {
		if most := b.max.find(d.resource); most != nil {
			b.demand[i].total = d.total.AtMost(*most)
		}
	}
	b.share, b.guarantee = b.share[:0], append(b.guarantee[:0], b.min...)
	return branches + 1
}
