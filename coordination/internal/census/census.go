// Package census keeps a cluster's workers, partitions and jobs in the shape that pages need, at a cost that follows the changes.
// Whatever an admin.Client can work out, it has one work out, from memory.
package census

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/frozen"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
)

// A Census is for one goroutine at a time. The clients that it hands out are for any, and never change.
type Census struct {
	Workers Table[string, Worker]
	Sets    Table[string, Set]
	Jobs    Table[model.JobID, admin.Job]

	keys records.Keys
	// The roster has only what says who the workers are, so that listing one reads no page and no set.
	all, roster *frozen.Store
	updates     int64
	// touched is the update in which each kind of record last changed.
	touched map[records.Kind]int64
	untidy  map[*Set]bool
}

// New returns the census of an empty cluster.
func New(keys records.Keys) *Census {
	return &Census{
		Workers: newTable[string](func(x, y *Worker) int { return CompareNames(x.Name, y.Name) }),
		Sets:    newTable[string](func(x, y *Set) int { return CompareNames(x.Name, y.Name) }),
		Jobs: newTable[model.JobID](func(x, y *admin.Job) int {
			return cmp.Or(cmp.Compare(x.Status.Run, y.Status.Run), cmp.Compare(x.Order, y.Order), x.ID().Compare(y.ID()))
		}),
		keys: keys, all: frozen.New(), roster: frozen.New(), touched: map[records.Kind]int64{}, untidy: map[*Set]bool{},
	}
}

// Client reads the cluster as it is now, without the records of some kinds.
func (c *Census) Client(without ...records.Kind) *admin.Client {
	var hidden func(string) bool
	if len(without) > 0 {
		hidden = func(key string) bool {
			for _, kind := range without {
				if strings.HasPrefix(key, c.keys.Of(kind)) && c.keys.Parse(key).Kind == kind {
					return true
				}
			}
			return false
		}
	}
	return admin.New(c.all.Client(hidden), c.keys.Prefix())
}

// Version rises whenever a record changes, but for those of some kinds.
func (c *Census) Version(without ...records.Kind) (version int64) {
	for kind, update := range c.touched {
		if !slices.Contains(without, kind) {
			version = max(version, update)
		}
	}
	return version
}

// VersionOf rises whenever a record of some kinds changes.
func (c *Census) VersionOf(kinds ...records.Kind) (version int64) {
	for _, kind := range kinds {
		version = max(version, c.touched[kind])
	}
	return version
}

// stale lists what some changes have made out of date.
type stale struct {
	workers, sets    map[string]bool
	jobs             map[model.JobID]bool
	pages, taskPages map[model.PageID]bool
}

// Apply takes in a mirror's changes. After an error, such as for a record of a later release, the census is of no more use.
func (c *Census) Apply(ctx context.Context, changes []mirror.Record, revision int64) error {
	c.updates++
	s := stale{map[string]bool{}, map[string]bool{}, map[model.JobID]bool{}, map[model.PageID]bool{}, map[model.PageID]bool{}}
	for _, r := range changes {
		key := c.keys.Parse(r.Key)
		if key.Kind == records.RoutePage { // as large as the grants, from which they follow
			continue
		}
		c.all.Apply(r, revision)
		c.touched[key.Kind] = c.updates
		switch key.Kind {
		case records.Registration, records.Restriction, records.KnownWorker, records.Eviction:
			c.roster.Apply(r, revision)
			s.workers[key.Name] = true
		case records.SetSpec, records.SetStatus, records.PartitionSpec, records.Pin:
			c.noteSet(key, r)
			s.sets[key.Name] = true
		case records.JobSpec, records.JobStatus:
			s.jobs[key.JobID()] = true
		case records.GrantPage, records.ReportPage:
			s.pages[key.PageID()] = true
		case records.TaskPage, records.TaskReport:
			s.taskPages[key.PageID()] = true
		default:
		}
	}
	client := c.Client()
	if err := cmp.Or(c.readSets(ctx, client, &s), c.readWorkers(ctx, &s), c.readJobs(ctx, client, s.jobs)); err != nil {
		return err
	}
	c.readPages(&s)
	return nil
}

func (c *Census) readJobs(ctx context.Context, client *admin.Client, stale map[model.JobID]bool) error {
	found, err := readSome(ctx, stale, c.Jobs.Len(), client.Job, client.Jobs())
	if err != nil {
		return err
	}
	for _, job := range found {
		if had := c.Jobs.Get(job.ID()); had != nil && had.Status.Run == job.Status.Run && had.Order == job.Order {
			*had = job
		} else {
			c.Jobs.put(job.ID(), &job)
		}
		delete(stale, job.ID())
	}
	for id := range stale {
		c.Jobs.remove(id)
	}
	return nil
}

// readSome reads the objects with some IDs. If they are most of those that are known, it reads all, which is quicker.
func readSome[ID comparable, T any](ctx context.Context, ids map[ID]bool, known int, one func(ID) admin.List[T], all admin.List[T]) (found []T, _ error) {
	if len(ids) > known/2 {
		return all.Get(ctx)
	}
	for id := range ids {
		some, err := one(id).Get(ctx)
		if err != nil {
			return nil, err
		}
		found = append(found, some...)
	}
	return found, nil
}
