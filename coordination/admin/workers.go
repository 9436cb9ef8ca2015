package admin

import (
	"context"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A Worker is a worker, with what it holds.
type Worker struct {
	model.Worker
	Replicas  int `json:"replicas"`
	Primaries int `json:"primaries"`
	Tasks     int `json:"tasks"`
	// SlotsUsed counts those that have a task.
	SlotsUsed int `json:"slotsUsed,omitempty"`
	// Used is what its replicas and tasks take of its capacity.
	Used model.Resources `json:"used,omitempty"`
	// Deadline is when a drain stops its tasks.
	Deadline time.Time `json:"deadline,omitzero"`
	// Gone marks a name that no live worker has, but that is still awaited, cordoned or draining.
	Gone bool `json:"gone,omitempty"`
	// Awaited marks a worker that has gone, and for which some set's grace keeps places.
	Awaited bool `json:"awaited,omitempty"`
}

// Workers lists the live workers, or the one with a name.
func (c *Client) Workers(name string) List[Worker] { return c.workers(name, false) }

// Roster is Workers, with those that have gone and are awaited, or would be cordoned or draining if they came back.
func (c *Client) Roster(name string) List[Worker] { return c.workers(name, true) }

func (c *Client) workers(name string, withGone bool) List[Worker] {
	list := List[Worker]{client: c, reads: append(c.workerReads(name), folder(c.keys.Of(records.SetSpec)))}
	list.build = func(found []mirror.Record) ([]Worker, error) { return c.workersIn(found, withGone), nil }
	if name != "" {
		list.excerpt = func(ctx context.Context) ([]mirror.Record, error) {
			own, err := c.read(ctx, c.workerReads(name)...)
			if err != nil {
				return nil, err
			}
			return c.readMore(ctx, own, c.eachOf(records.SetSpec, c.namedOn(own).sets))
		}
	}
	return list
}

// workerReads are of all that is kept under one worker's name, or any's, but for reports.
func (c *Client) workerReads(name string) (reads []clientv3.Op) {
	for _, kind := range ofWorkers {
		reads = append(reads, c.oneOrAll(kind, name))
	}
	if name == "" {
		return append(reads, folder(c.keys.Of(records.GrantPage)))
	}
	return append(reads, folder(c.keys.Pages(records.GrantPage, name)))
}

func (c *Client) workersIn(found []mirror.Record, withGone bool) []Worker {
	stored := index(found)
	workers, listed := c.liveWorkers(found, stored), map[string]bool{}
	for _, w := range workers {
		listed[w.Name] = true
	}
	for _, r := range found {
		key := c.keys.Parse(r.Key)
		if !withGone || listed[key.Name] || key.Kind != records.Restriction && key.Kind != records.KnownWorker {
			continue
		}
		if w := c.goneWorker(stored, key.Name); w.Awaited || key.Kind == records.Restriction {
			workers, listed[key.Name] = append(workers, w), true
		}
	}
	slices.SortFunc(workers, func(x, y Worker) int { return strings.Compare(x.Name, y.Name) })
	return workers
}

// liveWorkers keeps one whose registration cannot be used for as long as it holds anything, as the leader does.
func (c *Client) liveWorkers(found []mirror.Record, stored snapshot) []Worker {
	held, sizes := c.holdingsIn(found, records.GrantPage, records.TaskPage), c.sizesIn(found)
	return slices.DeleteFunc(decodeEach(c, found, records.Registration, func(key records.Key, r mirror.Record) Worker {
		h, restriction := held[key.Name], restrictionIn(stored[c.keys.Named(records.Restriction, key.Name)])
		spec, err := records.DecodeWorker(key, r.Value)
		if err != nil || r.Lease == clientv3.NoLease {
			if spec = (model.Worker{Name: key.Name}); h.replicas+h.tasks == 0 {
				return Worker{}
			}
		}
		w := Worker{
			Worker: spec.Under(restriction), Deadline: restriction.Deadline,
			Replicas: h.replicas - h.parked, Primaries: h.primaries, Tasks: h.tasks, SlotsUsed: len(h.slots),
		}
		if used := h.taken(sizes); len(used) > 0 {
			w.Used = used
		}
		return w
	}), func(w Worker) bool { return w.Name == "" })
}

func (c *Client) goneWorker(found snapshot, name string) Worker {
	var (
		left     = restrictionIn(found[c.keys.Named(records.Restriction, name)])
		known    records.KnownWorkerRecord
		eviction records.EvictionRecord
	)
	kept := records.Decode(found[c.keys.Named(records.KnownWorker, name)].Value, &known) == nil
	evicted := records.Decode(found[c.keys.Named(records.Eviction, name)].Value, &eviction) == nil && eviction.Incarnation == known.Incarnation
	return Worker{
		Worker: model.Worker{Name: name, Cordoned: left.Cordoned, Draining: left.Draining},
		Gone:   true, Awaited: kept && !evicted && !left.Draining,
	}
}

// fleetIn lists the live workers among some records, with what operators have said of them there.
func (c *Client) fleetIn(found []mirror.Record) []model.Worker {
	stored := index(found)
	return slices.DeleteFunc(decodeEach(c, found, records.Registration, func(key records.Key, r mirror.Record) (none model.Worker) {
		if w, err := records.DecodeWorker(key, r.Value); err == nil {
			return w.Under(restrictionIn(stored[c.keys.Named(records.Restriction, key.Name)]))
		}
		return none
	}), func(w model.Worker) bool { return w.Name == "" })
}
