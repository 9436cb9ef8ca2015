package admin

import (
	"slices"
	"strings"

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
	reads := []clientv3.Op{c.oneOrAll(records.Registration, name), c.oneOrAll(records.Restriction, name)}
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
	return planned(c, reads, func(p *scheduling.Planner, found []mirror.Record) ([]Worker, error) {
		workers, listed := []Worker{}, map[string]bool{}
		for _, w := range p.Workers() {
			replicas, primaries := p.Holds(w.Name)
			workers, listed[w.Name] = append(workers, Worker{Worker: w, Replicas: replicas, Primaries: primaries}), true
		}
		stored := index(found)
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
