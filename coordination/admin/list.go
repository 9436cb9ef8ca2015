package admin

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/state"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// A List is the objects of one kind, to be read once or watched.
type List[T any] struct {
	client *Client
	reads  []clientv3.Op
	build  func(found []mirror.Record) ([]T, error)
}

// Get reads the list.
func (l List[T]) Get(ctx context.Context) ([]T, error) {
	found, err := l.client.read(ctx, l.reads...)
	if err != nil {
		return nil, err
	}
	return l.build(found)
}

const watchPause = 20 * time.Millisecond

// Watch calls show with the list, and again whenever it may have changed, until the context ends or
// show fails. Changes that come close together are shown as one.
func (l List[T]) Watch(ctx context.Context, log hclog.Logger, show func([]T) error) error {
	cluster := mirror.Start(ctx, mirror.Config{Client: l.client.etcd, Key: l.client.keys.Prefix(), Logger: log})
	defer cluster.Close()
	feed, known := cluster.Follow(), map[string]mirror.Record{}
	for {
		changes, _, err := feed.Next(ctx)
		if err != nil {
			return err
		}
		began := time.Now()
		for _, change := range changes {
			mirror.Apply(known, change)
		}
		items, err := l.build(slices.Collect(maps.Values(known)))
		if err != nil {
			return err
		}
		if err := show(items); err != nil {
			return err
		}
		retry.Sleep(ctx, max(watchPause, time.Since(began)))
	}
}

// A Worker is a live worker, with what it holds.
type Worker struct {
	model.Worker
	Replicas  int `json:"replicas"`
	Primaries int `json:"primaries"`
}

// A PartitionSet is a set's spec, with its status once the leader has seen it.
type PartitionSet struct {
	model.PartitionSet
	Status *model.SetStatus `json:"status,omitempty"`
	// Error says why the stored spec cannot be used.
	Error string `json:"error,omitempty"`
}

// planned is a list that is worked out by the planner. A worker's name narrows it to that worker.
func planned[T any](c *Client, worker string, list func(*scheduling.Planner) []T) List[T] {
	reads := []clientv3.Op{folder(c.keys.Prefix())}
	if worker != "" {
		reads = []clientv3.Op{
			clientv3.OpGet(c.keys.Named(records.Registration, worker)),
			folder(c.keys.Pages(records.GrantPage, worker)), folder(c.keys.Pages(records.ReportPage, worker)),
		}
	}
	return List[T]{client: c, reads: reads, build: func(found []mirror.Record) ([]T, error) {
		s, _, err := state.Load(c.keys, found, 0)
		if err != nil {
			return nil, err
		}
		return list(s.Planner), nil
	}}
}

// Workers lists the live workers, or the one with a name.
func (c *Client) Workers(name string) List[Worker] {
	return planned(c, name, func(p *scheduling.Planner) []Worker {
		workers := []Worker{}
		for _, w := range p.Workers() {
			if name == "" || w.Name == name {
				replicas, primaries := p.Holds(w.Name)
				workers = append(workers, Worker{w, replicas, primaries})
			}
		}
		return workers
	})
}

// Assignments lists what is granted to live workers, in all sets or in the one with a name.
func (c *Client) Assignments(set string) List[model.Assignment] {
	return planned(c, "", func(p *scheduling.Planner) []model.Assignment {
		return slices.DeleteFunc(p.Assignments(), func(a model.Assignment) bool { return set != "" && a.Set != set })
	})
}

// PartitionSets lists the sets, or the one with a name.
func (c *Client) PartitionSets(name string) List[PartitionSet] {
	read := folder
	if name != "" {
		read = func(key string) clientv3.Op { return clientv3.OpGet(key) }
	}
	return List[PartitionSet]{
		client: c,
		reads:  []clientv3.Op{read(c.keys.Named(records.SetSpec, name)), read(c.keys.Named(records.SetStatus, name))},
		build:  func(found []mirror.Record) ([]PartitionSet, error) { return c.partitionSets(found, name), nil },
	}
}

func (c *Client) partitionSets(found []mirror.Record, name string) []PartitionSet {
	sets, byKey := []PartitionSet{}, index(found)
	for _, r := range found {
		key := c.keys.Parse(r.Key)
		if key.Kind != records.SetSpec || name != "" && key.Name != name {
			continue
		}
		record, err := records.DecodeSet(key, r.Value)
		set := PartitionSet{PartitionSet: record.PartitionSet}
		if err != nil {
			set = PartitionSet{PartitionSet: model.PartitionSet{Name: key.Name}, Error: err.Error()}
		}
		var status records.SetStatusRecord
		if records.Decode(byKey[c.keys.Named(records.SetStatus, key.Name)].Value, &status) == nil {
			set.Status = &status.SetStatus
		}
		sets = append(sets, set)
	}
	slices.SortFunc(sets, func(x, y PartitionSet) int { return strings.Compare(x.Name, y.Name) })
	return sets
}

// Plan returns the state that the cluster would settle in with these workers and sets added or replaced.
// It changes nothing.
func (c *Client) Plan(ctx context.Context, workers []model.Worker, sets []model.PartitionSet) (scheduling.Plan, error) {
	plans, err := planned(c, "", func(p *scheduling.Planner) []scheduling.Plan {
		p.Suppose(workers, sets)
		return []scheduling.Plan{p.Plan(time.Now())}
	}).Get(ctx)
	if err != nil {
		return scheduling.Plan{}, err
	}
	return plans[0], nil
}
