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
	// Gone marks a name that no live worker has, but that is still cordoned or draining.
	Gone bool `json:"gone,omitempty"`
}

// Workers lists the live workers, or the one with a name.
func (c *Client) Workers(name string) List[Worker] { return c.workers(name, false) }

// Roster is Workers, with those that have gone and would be cordoned or draining if they came back.
func (c *Client) Roster(name string) List[Worker] { return c.workers(name, true) }

func (c *Client) workers(name string, withGone bool) List[Worker] {
	reads := []clientv3.Op{c.oneOrAll(records.Registration, name), c.oneOrAll(records.Restriction, name)}
	for _, kind := range []records.Kind{records.GrantPage, records.ReportPage} {
		if name == "" {
			reads = append(reads, folder(c.keys.Of(kind)))
		} else {
			reads = append(reads, folder(c.keys.Pages(kind, name)))
		}
	}
	return planned(c, reads, func(p *scheduling.Planner, found []mirror.Record) ([]Worker, error) {
		workers, live := []Worker{}, map[string]bool{}
		for _, w := range p.Workers() {
			replicas, primaries := p.Holds(w.Name)
			workers, live[w.Name] = append(workers, Worker{Worker: w, Replicas: replicas, Primaries: primaries}), true
		}
		for _, r := range found {
			if key := c.keys.Parse(r.Key); withGone && key.Kind == records.Restriction && !live[key.Name] {
				left := restrictionIn(r)
				workers = append(workers, Worker{Worker: model.Worker{Name: key.Name, Cordoned: left.Cordoned, Draining: left.Draining}, Gone: true})
			}
		}
		slices.SortFunc(workers, func(x, y Worker) int { return strings.Compare(x.Name, y.Name) })
		return workers, nil
	})
}
