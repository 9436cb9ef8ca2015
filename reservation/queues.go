package reservation

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"unique"

	"github.com/coordinator/coordinator/model"
)

// An asset is one resource of one pool.
type asset struct {
	pool     string
	resource resource
}

// A queue is kept for as long as it is declared, has reservations, or has such a queue beneath it.
type queue struct {
	name     string
	parent   *queue
	children set[*queue]
	accounts map[string]*account
	// closedAt is the revision that closed it, if it is closed.
	closedAt model.Incarnation
	// terms outlast being reservable, since their grace is needed just then.
	terms      model.Reservable
	reservable bool
	booked     profile
	caps       caps
	least      map[asset]model.Amount
	floors     map[asset]*floor
}

func (b *Book) queue(name string) *queue {
	q := b.queues[name]
	if q == nil {
		q = &queue{name: name, children: set[*queue]{}, accounts: map[string]*account{}, terms: model.Reservable{}.WithDefaults()}
		if b.queues[name] = q; name != model.RootQueue {
			q.parent = b.queue(model.ParentQueue(name))
			q.parent.children.add(q)
		}
	}
	return q
}

func (b *Book) pruneQueue(q *queue) {
	for ; q.parent != nil && len(q.children)+len(q.accounts) == 0 && b.declared.Declared(q.name) == nil; q = q.parent {
		delete(b.queues, q.name)
		delete(q.parent.children, q)
	}
}

// PutQueue declares or changes any queue, reservable or not, given the revision that wrote it.
// A closed queue takes no request that was created later.
func (b *Book) PutQueue(spec model.Queue, written model.Incarnation) {
	b.latest = max(b.latest, written)
	b.declared.Put(spec)
	q := b.queue(spec.Name)
	if !spec.Closed || q.closedAt == 0 {
		q.closedAt = written
	}
	b.configure(q, &spec)
}

// RemoveQueue takes a declaration back. The queue's reservations have lost their capacity.
func (b *Book) RemoveQueue(name string) {
	b.declared.Remove(name)
	if q := b.queues[name]; q != nil {
		b.configure(q, &model.Queue{})
		b.pruneQueue(q)
	}
}

func (b *Book) configure(q *queue, spec *model.Queue) {
	if !spec.Closed {
		q.closedAt = 0
	}
	terms, reservable := q.terms, spec.Reservable != nil
	if reservable {
		terms = spec.Reservable.WithDefaults()
	}
	if reservable != q.reservable || !reflect.DeepEqual(terms, q.terms) {
		q.terms, q.reservable, b.freed = terms, reservable, true
		for a := range maps.Values(q.accounts) {
			b.suspect(a)
		}
	}
	pools := slices.AppendSeq([]string{model.DefaultPool}, maps.Keys(spec.Pools))
	b.setCaps(&q.caps, byAsset(pools, func(pool string) model.Resources { return spec.In(pool).Max }), q.accountsBeneath)
	b.setGuarantees(q, byAsset(pools, func(pool string) model.Resources { return spec.In(pool).Min }))
}

func byAsset(pools []string, in func(pool string) model.Resources) map[asset]model.Amount {
	amounts := map[asset]model.Amount{}
	for _, pool := range pools {
		for name, amount := range in(pool) {
			amounts[asset{pool, unique.Make(name)}] = amount
		}
	}
	return amounts
}

// accountsBeneath is an iter.Seq over its own and its descendants'.
func (q *queue) accountsBeneath(yield func(*account) bool) { q.visitAccounts(yield) }

func (q *queue) visitAccounts(yield func(*account) bool) bool {
	for _, a := range q.accounts {
		if !yield(a) {
			return false
		}
	}
	for child := range q.children {
		if !child.visitAccounts(yield) {
			return false
		}
	}
	return true
}

func (q *queue) lineage() iter.Seq[*queue] {
	return func(yield func(*queue) bool) {
		for above := q; above != nil && yield(above); {
			above = above.parent
		}
	}
}

func (q *queue) step() instant { return instant(q.terms.Step) }

// memory is how long a booking that has ended counts toward a userAverage. One that userMax implies needs none.
func (q *queue) memory() instant {
	if !q.reservable || q.terms.UserAverage >= q.terms.UserMax {
		return 0
	}
	return instant(q.terms.Window)
}
