package admin

import (
	"context"
	"errors"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// Assignments lists what is granted to live workers: all replicas and tasks, or the replicas of the set with a name.
func (c *Client) Assignments(set string) List[model.Assignment] {
	if set != "" {
		return c.assignmentsOf(set, model.JobID{})
	}
	return planned(c, nil, allAssignments)
}

func allAssignments(p *scheduling.Planner, _ []mirror.Record) []model.Assignment {
	return p.Assignments()
}

// assignmentsOf lists those of one set and one job. Either may be left empty.
func (c *Client) assignmentsOf(set string, job model.JobID) List[model.Assignment] {
	excerpt := func(ctx context.Context) ([]mirror.Record, error) {
		return c.readHolders(ctx, slices.Concat(c.setReads(set), c.jobReads(job)), func(kind records.Kind, page mirror.Record) bool {
			return kind == records.GrantPage && set != "" && mentions(page, set) || kind == records.TaskPage && job.Name != "" && mentions(page, job.Name)
		})
	}
	return planned(c, excerpt, allAssignments).Where(func(a model.Assignment) bool {
		return a.Task == nil && a.Set == set || a.Task != nil && a.User == job.User && a.Job == job.Name
	})
}

// ResolveAssignments lists those of the set with a name, or else of the job. If neither exists, the list is of both:
// one may be yet to come, or have been deleted while some of it is still stopping.
func (c *Client) ResolveAssignments(ctx context.Context, name string) (list List[model.Assignment], exists bool, _ error) {
	if sets, err := c.PartitionSets(name).Get(ctx); err != nil || len(sets) > 0 {
		return c.Assignments(name), err == nil, err
	}
	id, err := c.ResolveJob(ctx, name)
	if errors.Is(err, ErrNotFound) {
		return c.assignmentsOf(name, id), false, nil
	}
	return c.assignmentsOf("", id), err == nil, err
}
