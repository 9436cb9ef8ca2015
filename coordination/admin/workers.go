package admin

import (
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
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
	reads := []clientv3.Op{c.oneOrAll(records.Registration, name), c.oneOrAll(records.Restriction, name), folder(c.keys.Of(records.SetSpec))}
	if withGone {
		reads = append(reads, c.oneOrAll(records.KnownWorker, name), c.oneOrAll(records.Eviction, name))
	}
	for _, kind := range []records.Kind{records.GrantPage, records.ReportPage} {
		if name == "" {
			reads = append(reads, folder(c.keys.Of(kind)))
		} else {
			reads = append(reads, folder(c.keys.Pages(kind, name)))
		}
	}
	return List[Worker]{client: c, reads: reads, build: func(found []mirror.Record) ([]Worker, error) {
		stored := index(found)
		workers, err := c.liveWorkers(found, stored)
		if err != nil {
			return nil, err
		}
		listed := map[string]bool{}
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
		return workers, nil
	}}
}

func (c *Client) liveWorkers(found []mirror.Record, stored snapshot) ([]Worker, error) {
	var forPlanner []mirror.Record
	pages, needs := map[string][]mirror.Record{}, map[string]model.Resources{}
	for _, r := range found {
		switch key := c.keys.Parse(r.Key); key.Kind {
		case records.SetSpec: // a planner would lay out all its partitions
			if set, err := records.DecodeSet(key, r.Value); err == nil && len(set.Resources) > 0 {
				needs[key.Name] = set.Resources
			}
		case records.TaskPage:
			pages[key.Name] = append(pages[key.Name], r)
		case records.TaskReport:
		default:
			forPlanner = append(forPlanner, r)
		}
	}
	for _, r := range forPlanner {
		if key := c.keys.Parse(r.Key); key.Kind == records.GrantPage && len(needs) > 0 {
			pages[key.Name] = append(pages[key.Name], r)
		}
	}
	return withPlanner(c, forPlanner, func(p *scheduling.Planner, _ []mirror.Record) ([]Worker, error) {
		workers := []Worker{}
		for _, spec := range p.Workers() {
			w := Worker{Worker: spec, Deadline: restrictionIn(stored[c.keys.Named(records.Restriction, spec.Name)]).Deadline}
			w.Replicas, w.Primaries = p.Holds(w.Name)
			held := newHoldings(stored[c.keys.Named(records.Registration, w.Name)])
			for _, page := range pages[w.Name] {
				_ = held.add(c.keys.Parse(page.Key), page.Value) // the leader writes a damaged one again
			}
			for set, replicas := range held.sets {
				held.used.Add(needs[set], replicas)
			}
			if w.Tasks, w.SlotsUsed = held.tasks, len(held.slots); len(held.used) > 0 {
				w.Used = held.used
			}
			workers = append(workers, w)
		}
		return workers, nil
	})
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
