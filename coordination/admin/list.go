package admin

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/internal/state"
	"github.com/coordinator/coordinator/coordination/records"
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

// Where leaves out the objects that are not wanted.
func (l List[T]) Where(wanted func(T) bool) List[T] {
	all := l.build
	l.build = func(found []mirror.Record) ([]T, error) {
		items, err := all(found)
		return slices.DeleteFunc(items, func(item T) bool { return !wanted(item) }), err
	}
	return l
}

const watchPause = 20 * time.Millisecond

// Watch calls show with the list, and again whenever it may have changed, until the context ends or
// show fails. Changes that come close together are shown as one.
func (l List[T]) Watch(ctx context.Context, log hclog.Logger, show func([]T) error) error {
	if !slices.ContainsFunc(l.reads, func(read clientv3.Op) bool { return len(read.RangeBytes()) > 0 }) {
		return l.watchKeys(ctx, log, show)
	}
	cluster := mirror.Start(ctx, mirror.Config{Client: l.client.etcd, Key: l.client.keys.Prefix(), Logger: log})
	defer cluster.Close()
	feed, known := cluster.Follow(), map[string]mirror.Record{}
	for first := true; ; first = false {
		changes, _, err := feed.Next(ctx)
		if err != nil {
			return err
		}
		if changes = slices.DeleteFunc(changes, l.ignores); len(changes) == 0 && !first {
			continue
		} else if err := l.client.refuseNewerResults(changes); err != nil {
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

// watchKeys spares a list that rests on single keys a copy of the whole cluster.
func (l List[T]) watchKeys(ctx context.Context, log hclog.Logger, show func([]T) error) error {
	changes := l.client.follow(ctx)
	defer changes.close()
	changes.log = log
	for _, read := range l.reads {
		changes.add(string(read.KeyBytes()))
	}
	for ; ; retry.Sleep(ctx, watchPause) {
		if err := changes.next(); err != nil {
			return err
		}
		items, err := l.Get(ctx)
		if err != nil {
			return err
		}
		if err := show(items); err != nil {
			return err
		}
	}
}

func (l List[T]) ignores(r mirror.Record) bool {
	return !slices.ContainsFunc(l.reads, func(read clientv3.Op) bool {
		first := string(read.KeyBytes())
		return r.Key == first || r.Key > first && r.Key < string(read.RangeBytes())
	})
}

// A PartitionSet is a set's spec, with its status once the leader has seen it.
type PartitionSet struct {
	model.PartitionSet
	Status *model.SetStatus `json:"status,omitempty"`
	// Error says why the stored spec cannot be used.
	Error string `json:"error,omitempty"`
}

func withPlanner[T any](c *Client, found []mirror.Record, use func(*scheduling.Planner, []mirror.Record) (T, error)) (none T, _ error) {
	s, _, err := state.Load(c.keys, found, 0)
	if err != nil {
		return none, err
	}
	return use(s.Planner, found)
}

// allButRoutes reads what a planner needs. Routes are as large as the grants, and follow from them.
func (c *Client) allButRoutes() []clientv3.Op {
	routes := c.keys.Of(records.RoutePage)
	return []clientv3.Op{
		clientv3.OpGet(c.keys.Prefix(), clientv3.WithRange(routes)),
		clientv3.OpGet(clientv3.GetPrefixRangeEnd(routes), clientv3.WithRange(clientv3.GetPrefixRangeEnd(c.keys.Prefix()))),
	}
}

// oneOrAll reads the record of a set or worker, or those of all if the name is empty.
func (c *Client) oneOrAll(kind records.Kind, name string) clientv3.Op {
	if name == "" {
		return folder(c.keys.Of(kind))
	}
	return clientv3.OpGet(c.keys.Named(kind, name))
}

// Assignments lists what is granted to live workers: all replicas and tasks, or the replicas of the set with a name.
func (c *Client) Assignments(set string) List[model.Assignment] {
	return c.assignments(func(a model.Assignment) bool { return set == "" || a.Set == set })
}

// AssignmentsOf lists those of one set and one job. Either may be left empty.
func (c *Client) AssignmentsOf(set string, job model.JobID) List[model.Assignment] {
	return c.assignments(func(a model.Assignment) bool {
		return a.Task == nil && a.Set == set || a.Task != nil && a.User == job.User && a.Job == job.Name
	})
}

func (c *Client) assignments(wanted func(model.Assignment) bool) List[model.Assignment] {
	return planned(c, func(p *scheduling.Planner, _ []mirror.Record) []model.Assignment { return p.Assignments() }).Where(wanted)
}

// planned is a list that is made by a planner which has been given the whole cluster.
func planned[T any](c *Client, build func(*scheduling.Planner, []mirror.Record) []T) List[T] {
	return List[T]{client: c, reads: c.allButRoutes(), build: func(found []mirror.Record) ([]T, error) {
		return withPlanner(c, found, func(p *scheduling.Planner, found []mirror.Record) ([]T, error) { return build(p, found), nil })
	}}
}

// PartitionSets lists the sets, or the one with a name.
func (c *Client) PartitionSets(name string) List[PartitionSet] {
	return List[PartitionSet]{
		client: c,
		reads:  []clientv3.Op{c.oneOrAll(records.SetSpec, name), c.oneOrAll(records.SetStatus, name)},
		build:  func(found []mirror.Record) ([]PartitionSet, error) { return c.partitionSets(found), nil },
	}
}

func (c *Client) partitionSets(found []mirror.Record) []PartitionSet {
	sets, byKey := []PartitionSet{}, index(found)
	for _, r := range found {
		key := c.keys.Parse(r.Key)
		if key.Kind != records.SetSpec {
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
