package fairshare

import (
	"maps"
	"slices"
	"time"

	"github.com/coordinator/coordinator/internal/moment"

	"github.com/coordinator/coordinator/model"
)

// Queues says how each is doing, every parent just before its subtree.
func (t *Tree) Queues() []model.QueueStatus {
	return t.statuses(slices.SortedFunc(maps.Keys(t.queues), model.CompareQueues))
}

// TopQueues says how some are doing, those nearest the root first, and counts the rest.
func (t *Tree) TopQueues(most int) (top []model.QueueStatus, rest int) {
	names := []string{model.RootQueue}
	for i := 0; i < len(names) && len(names) < most; i++ {
		first := len(names)
		for child := range t.queues[names[i]].children {
			names = append(names, child.name)
		}
		slices.Sort(names[first:])
	}
	names = names[:min(len(names), most)]
	return t.statuses(names), len(t.queues) - len(names)
}

func (t *Tree) statuses(names []string) []model.QueueStatus {
	t.Divide()
	statuses, guests := make([]model.QueueStatus, len(names)), t.guests()
	for i, name := range names {
		q := t.queues[name]
		s := model.QueueStatus{Name: name, Shortfalls: q.shortfalls()}
		s.RunningJobs, s.WaitingJobs = q.headcount(guests)
		s.Share = q.branch(t.pool(model.DefaultPool)).status()
		for _, b := range q.branches {
			if b.pool.name != model.DefaultPool && len(b.demand) > 0 {
				s.Pools = with(s.Pools, b.pool.name, b.status())
			}
		}
		statuses[i] = s
	}
	return statuses
}

// guests counts, under each limit, the jobs that run only on bookings.
func (t *Tree) guests() map[*limit]int {
	guests := map[*limit]int{}
	for j := range t.booked {
		for l := range j.limits() {
			if !j.running {
				guests[l]++
			}
		}
	}
	return guests
}

func (l *limit) headcount(guests map[*limit]int) (running, waiting int) {
	running = l.running + guests[l]
	return running, l.members - running
}

func with[V model.Share | model.Totals](byPool map[string]V, pool string, value V) map[string]V {
	if byPool == nil {
		byPool = map[string]V{}
	}
	byPool[pool] = value
	return byPool
}

func (b *branch) status() model.Share {
	demand, guarantee := slices.Clone(b.used), b.guarantee
	if demand.merge(b.asked, +1); len(b.demand) == 0 {
		guarantee = b.min
	}
	all := b.pool.capacity
	s := model.Share{FairShare: b.share.totals(all), Used: b.used.totals(all), Demand: demand.totals(all)}
	if len(b.min) > 0 {
		s.Guarantee = guarantee.totals(b.min)
	}
	return s
}

// Users says how each is doing that is declared or has jobs, by name.
func (t *Tree) Users() []model.UserStatus {
	t.sync()
	names := slices.AppendSeq(slices.Collect(maps.Keys(t.users)), maps.Keys(t.userSpecs))
	slices.Sort(names)
	statuses, guests := []model.UserStatus{}, t.guests()
	for _, name := range slices.Compact(names) {
		s := model.UserStatus{Name: name}
		if u := t.users[name]; u != nil {
			s.RunningJobs, s.WaitingJobs = u.headcount(guests)
			for _, w := range u.wallets {
				if !w.used.isZero() {
					s.Used = with(s.Used, w.pool.name, w.used.totals())
				}
			}
		}
		if name != model.AnyUser {
			statuses = append(statuses, s)
		}
	}
	return statuses
}

// Standing says where the job is among the others. It leaves Limit to the caller, who may know of more than [Job.Limit] does.
func (j *Job) Standing() model.Standing {
	s := model.Standing{Queue: j.queue.name}
	for _, a := range j.accounts {
		pool := a.branch.pool
		if !a.asked.isZero() {
			s.Asks = with(s.Asks, pool.name, a.asked.totals())
		}
		if !a.asked.isZero() || !a.used.isZero() {
			s.Headroom = with(s.Headroom, pool.name, a.headroom().totals(pool.capacity, a.asked))
		}
	}
	s.Preempts = j.preempts()
	if j.home == nil || j.barred || j.unfit {
		return s
	}
	if l := j.fullLimit(); l != nil {
		s.Line = j.placeUnder(l)
	} else {
		s.Line = j.placeInQueue()
	}
	return s
}

// preempts is the first time from which the waiting job may take room back, as things stand.
func (j *Job) preempts() (from time.Time) {
	if j.home == nil || j.discounted {
		return from
	}
	after := func(since time.Time, wait *model.Wait) {
		if !since.IsZero() && *wait != model.Never {
			from = moment.Earliest(from, since.Add(time.Duration(*wait)))
		}
	}
	if j.outranksAny() {
		after(j.Since, j.queue.spec.Preemption.Priority)
	}
	for _, a := range j.accounts {
		for b := a.branch; b != nil && !a.asked.isZero(); b = b.parent {
			after(b.shortfall.BelowMin, b.queue.spec.Preemption.BelowMin)
			after(b.shortfall.BelowShare, b.queue.spec.Preemption.BelowShare)
		}
	}
	return from
}

func (a *account) headroom() sums {
	pool := a.branch.pool
	room := slices.Clone(pool.capacity)
	room.merge(pool.root.used, -1)
	for p := range a.purses() {
		for _, most := range p.max {
			left := room.at(most.resource)
			*left = left.AtMost(most.total.Less(p.used.of(most.resource)))
		}
	}
	return room
}

func (j *Job) placeInQueue() *model.LinePlace {
	place := &model.LinePlace{For: "room in queue " + j.queue.name}
	for e := range j.place.line.All() {
		if !e.job.barred && !e.job.unfit && e.job.fullLimit() == nil {
			place.Of++
		}
		if e.job == j {
			place.Place = place.Of
		}
	}
	return place
}

func (j *Job) placeUnder(l *limit) *model.LinePlace {
	place := &model.LinePlace{Place: 1, For: "a place under the maxRunningJobs of " + l.title}
	for other := range j.tree.InLine() {
		if !other.running && !other.barred && !other.unfit && other.isUnder(l) {
			if place.Of++; byAge(&other.place, &j.place) {
				place.Place++
			}
		}
	}
	return place
}
