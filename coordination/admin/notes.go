package admin

import (
	"context"
	"fmt"
	"maps"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

// Notes tells of what in a manifest is valid, but will not do in this cluster what it seems to. Each note begins with a file and a line.
// It leaves out what it cannot read, as a role may keep workers from it: a note is not worth a failure.
func (c *Client) Notes(ctx context.Context, m *manifest.Manifest) (notes []string) {
	if len(m.Queues)+len(m.Users) > 0 {
		notes = c.notesOnBounds(ctx, m)
	}
	if named, err := c.readReservations(ctx, namedBy(m.Jobs)); err == nil {
		notes = append(notes, notesOnJobs(m, named)...)
	}
	return notes
}

// sampledWorkers nearly always have each resource that a bound names.
const sampledWorkers = 16

// notesOnBounds reads all workers only if a few leave something to say.
func (c *Client) notesOnBounds(ctx context.Context, m *manifest.Manifest) []string {
	queues, err := c.queuesAround(ctx, m.Queues)
	if err != nil {
		return nil
	}
	sample, err := c.commit(ctx, nil, clientv3.OpGet(c.keys.Of(records.Registration), clientv3.WithPrefix(), clientv3.WithLimit(sampledWorkers)))
	if err == nil && len(notesOn(m, queues, supplyOf(c.pools(recordsOf(sample)), m.Workers))) == 0 {
		return nil
	}
	pools, _ := c.Pools("").Get(ctx)
	return notesOn(m, queues, supplyOf(pools, m.Workers))
}

// queuesAround reads those that are above some queues, and those that have a min.
func (c *Client) queuesAround(ctx context.Context, given []model.Queue) (*model.Queues, error) {
	if len(given) == 0 {
		return &model.Queues{}, nil
	}
	above := map[string]bool{}
	for _, q := range given {
		for name := range model.Lineage(q.Name) {
			above[name] = true
		}
	}
	found, err := c.read(ctx, folder(c.keys.Of(records.QueueSpec)))
	queues, _ := c.queuesIn(c.without(found, func(key records.Key, r mirror.Record) bool { return !above[key.Name] && !mentions(r, "min") }))
	return queues, err
}

// OfflineNotes is Notes for a manifest that is the whole cluster.
func OfflineNotes(m *manifest.Manifest) []string {
	return append(notesOn(m, &model.Queues{}, supplyOf(nil, m.Workers)), notesOnJobs(m, nil)...)
}

// notesOnJobs tells of those that will not draw on their reservation, once the manifest is laid over some.
func notesOnJobs(m *manifest.Manifest, stored map[model.ReservationID]*Reservation) (notes []string) {
	requests := new(SpecsOf(m)).requestsOver(stored)
	for i, d := range documentsOf(m, manifest.Job) {
		for _, note := range requests.Misfits(&m.Jobs[i]) {
			notes = append(notes, fmt.Sprintf("%v: %s", d.Position, note))
		}
	}
	return notes
}

// notesOn tells of the bounds in a manifest that will not do what they seem to, once it is laid over some queues and pools.
func notesOn(m *manifest.Manifest, queues *model.Queues, has supply) (notes []string) {
	users := map[string]model.User{}
	for _, u := range m.Users {
		users[u.Name] = u
	}
	for _, q := range m.Queues {
		queues.Put(q)
	}
	promised := childrensMins(queues)
	for _, d := range m.Documents {
		var found []string
		switch d.Kind {
		case manifest.User:
			u := users[d.Name]
			for _, pool := range model.PoolsOf(u.Pools) {
				found = append(found, has.lacks("user "+u.Name, pool, model.Bounds{Max: u.In(pool)})...)
			}
		case manifest.Queue:
			found = notesOnQueue(queues, d.Name, promised, has)
		default:
		}
		for _, note := range found {
			notes = append(notes, fmt.Sprintf("%v: %s", d.Position, note))
		}
	}
	return notes
}

// notesOnQueue takes what it has judged out of promised, so that siblings do not repeat it.
func notesOnQueue(queues *model.Queues, name string, promised map[string]map[string]model.Totals, has supply) (notes []string) {
	q, hasMin := queues.Declared(name), false
	for _, pool := range model.PoolsOf(q.Pools) {
		notes, hasMin = append(notes, has.lacks("queue "+name, pool, q.In(pool))...), hasMin || len(q.In(pool).Min) > 0
	}
	if name == model.RootQueue && (hasMin || q.Weight != 0) {
		notes = append(notes, "a min or a weight does nothing on root, which has the whole cluster")
	}
	for _, parent := range []string{name, model.ParentQueue(name)} {
		if parent == name || hasMin {
			notes = append(notes, uncovered(queues.Resolved(parent), promised[parent])...)
			delete(promised, parent)
		}
	}
	return notes
}

// childrensMins sums them by parent, and then by pool.
func childrensMins(queues *model.Queues) map[string]map[string]model.Totals {
	sums := map[string]map[string]model.Totals{}
	for _, name := range queues.Names()[1:] {
		q, parent := queues.Resolved(name), model.ParentQueue(name)
		if sums[parent] == nil {
			sums[parent] = map[string]model.Totals{}
		}
		for _, pool := range model.PoolsOf(q.Pools) {
			if sums[parent][pool] == nil {
				sums[parent][pool] = model.Totals{}
			}
			for resource, least := range q.In(pool).Min {
				sums[parent][pool][resource] = sums[parent][pool][resource].Plus(model.TotalOf(least, 1))
			}
		}
	}
	return sums
}

func uncovered(parent model.Queue, promised map[string]model.Totals) (notes []string) {
	for _, pool := range model.PoolsOf(promised) {
		for _, resource := range slices.Sorted(maps.Keys(promised[pool])) {
			sum, bounds := promised[pool][resource], parent.In(pool)
			note := fmt.Sprintf("the mins of the children of %s come to %s=%s", parent.Name, resource, sum.Readable())
			if pool != model.DefaultPool {
				note += " in pool " + pool
			}
			if most, capped := bounds.Max[resource]; capped && sum.Compare(model.TotalOf(most, 1)) > 0 {
				notes = append(notes, note+", above its max of "+model.TotalOf(most, 1).Readable())
			} else if parent.Name != model.RootQueue && sum.Compare(model.TotalOf(bounds.Min[resource], 1)) > 0 {
				notes = append(notes, note+", and hold only within its share; give it a min that covers them")
			}
		}
	}
	return notes
}

// A supply has the capacity of each pool that has a worker.
type supply map[string]model.Resources

func supplyOf(pools []Pool, workers []model.Worker) supply {
	has := supply{}
	for _, p := range pools {
		if p.Workers > 0 {
			has[p.Name] = p.Capacity
		}
	}
	for _, w := range workers {
		if has[w.PoolName()] == nil {
			has[w.PoolName()] = model.Resources{}
		}
		has[w.PoolName()].Add(w.WithDefaults().Capacity, 1)
	}
	return has
}

// lacks says nothing while there is no worker at all, since queues are often applied first.
func (s supply) lacks(owner, pool string, bounds model.Bounds) (notes []string) {
	named := model.Resources{}
	maps.Copy(named, bounds.Min)
	maps.Copy(named, bounds.Max)
	if len(s) == 0 || len(named) == 0 {
		return nil
	} else if s[pool] == nil {
		return []string{fmt.Sprintf("%s has a min or max in pool %s, which has no worker", owner, pool)}
	}
	for _, resource := range slices.Sorted(maps.Keys(named)) {
		if s[pool][resource] == 0 {
			notes = append(notes, fmt.Sprintf("%s has a min or max of %q, which no worker in pool %s has", owner, resource, pool))
		}
	}
	return notes
}
