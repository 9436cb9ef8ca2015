package reservation

import (
	"iter"
	"maps"
	"slices"

	"github.com/coordinator/coordinator/model"
)

// An account is one user's reservations in one queue.
type account struct {
	queue *queue
	user  *user
	// booked includes the bookings that have ended, for as long as their occurrences are kept.
	booked       profile
	reservations set[*Reservation]
	// rolling are those in force that have no end.
	rolling   set[*entry]
	uncounted bool
}

// A user is kept for as long as they have an account.
type user struct {
	name     string
	accounts set[*account]
	caps     caps
}

// caps are a queue's or a user's max. Only what is capped is counted.
type caps map[asset]*capped

type capped struct {
	most model.Amount
	used curve
}

func (c caps) add(of asset, over span, amount wide) {
	if limit := c[of]; limit != nil {
		limit.used.add(over, amount)
	}
}

func (b *Book) account(queueName, userName string) *account {
	q := b.queue(queueName)
	if a := q.accounts[userName]; a != nil {
		return a
	}
	u := b.users[userName]
	if u == nil {
		u = &user{name: userName, accounts: set[*account]{}}
		u.caps = capsOf(b.mostFor(userName))
		b.users[userName] = u
	}
	a := &account{queue: q, user: u, reservations: set[*Reservation]{}, rolling: set[*entry]{}}
	q.accounts[userName] = a
	u.accounts.add(a)
	if len(b.uncountedQueues) > 0 {
		b.uncount(slices.Values([]*account{a}))
	}
	return a
}

// leave takes a reservation that has no bookings out of its account.
func (b *Book) leave(r *Reservation) {
	a := r.account
	if delete(a.reservations, r); len(a.reservations) > 0 {
		return
	}
	delete(a.queue.accounts, a.user.name)
	if delete(a.user.accounts, a); len(a.user.accounts) == 0 {
		delete(b.users, a.user.name)
	}
	b.pruneQueue(a.queue)
}

// PutUser gives a user's max, which also bounds their bookings, per pool, across queues.
func (b *Book) PutUser(spec model.User) {
	b.userSpecs[spec.Name] = &spec
	b.configureUser(spec.Name)
}

// RemoveUser leaves a user with the default limits.
func (b *Book) RemoveUser(name string) {
	delete(b.userSpecs, name)
	b.configureUser(name)
}

func (b *Book) configureUser(name string) {
	affected := []*user{b.users[name]}
	if name == model.AnyUser {
		affected = slices.Collect(maps.Values(b.users))
	}
	for _, u := range affected {
		if u != nil {
			b.setCaps(&u.caps, b.mostFor(u.name), maps.Keys(u.accounts))
		}
	}
}

func (b *Book) mostFor(name string) map[asset]model.Amount {
	spec := b.userSpecs.Resolved(name)
	return byAsset(slices.AppendSeq([]string{model.DefaultPool}, maps.Keys(spec.Pools)), spec.In)
}

func capsOf(most map[asset]model.Amount) caps {
	if len(most) == 0 {
		return nil
	}
	c := caps{}
	for of, amount := range most {
		c[of] = &capped{most: amount}
	}
	return c
}

func (b *Book) setCaps(c *caps, most map[asset]model.Amount, bound iter.Seq[*account]) {
	if maps.EqualFunc(*c, most, func(limit *capped, amount model.Amount) bool { return limit.most == amount }) {
		return
	}
	b.uncount(bound)
	*c = capsOf(most)
	for a := range bound {
		b.suspect(a)
	}
}

// uncount takes some accounts' bookings out of their pools' counts, so that the rules of counting can be changed. They stay
// out until the next Advance, since a new leader changes many rules in a row.
func (b *Book) uncount(accounts iter.Seq[*account]) {
	for a := range accounts {
		if !a.uncounted {
			a.chargePools(-1)
			a.uncounted, b.uncounted = true, append(b.uncounted, a)
		}
	}
	b.freed = true
}

// recount reports whether it got through.
func (b *Book) recount() bool {
	b.uncountedQueues = b.uncountedQueues.emptied()
	return drain(b, &b.uncounted, func(a *account) {
		a.uncounted = false
		a.chargePools(+1)
	})
}

func (a *account) chargePools(sign int) {
	for r := range a.reservations {
		for k := range r.liveBookings {
			k.chargePools(sign)
			r.book.steps += 3 * stepsPerCharge * len(k.stage().size)
		}
	}
}
