package dashboard

import (
	"context"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/internal/census"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/model"
)

// mostExplained is how many replicas and tasks a planner is loaded with in order to explain one object.
const mostExplained = 200_000

var (
	// No answer rests on these, which change with every write.
	bookkeeping  = []records.Kind{records.LastToken, records.ClusterStatus, records.EventPage}
	replicaKinds = []records.Kind{
		records.SetSpec, records.PartitionSpec, records.Pin, records.Promotion, records.AcceptedSet, records.SetStatus, records.GrantPage, records.ReportPage,
	}
)

// notForJobs is what a question on jobs or queues can do without. Replicas matter to those only if they take resources.
func (v *view) notForJobs() []records.Kind {
	if slices.ContainsFunc(v.Sets.All(), func(s *census.Set) bool { return !s.Resources.IsNone() || s.Deleted || s.Error != "" }) {
		return nil
	}
	return replicaKinds
}

func (v *view) allQueues() answer[[]admin.Queue] {
	return ask(v, "queues", v.notForJobs(), func(ctx context.Context, c *admin.Client) ([]admin.Queue, error) { return c.Queues("").Get(ctx) })
}

// explain puts the question that a command would, to a cluster without some kinds of record.
func explain[T any](v *view, command string, without []records.Kind, question func(context.Context, *admin.Client) (T, error)) answer[T] {
	size := 0
	for _, w := range v.Workers.All() {
		if size += w.Tasks; without == nil {
			size += w.Replicas
		}
	}
	for _, s := range v.Sets.All() {
		if without == nil && s.Status != nil {
			size += s.Status.Unplaced
		}
	}
	if size > mostExplained {
		return answer[T]{Command: command}
	}
	return ask(v, command, without, question)
}

func ask[T any](v *view, name string, without []records.Kind, question func(context.Context, *admin.Client) (T, error)) answer[T] {
	client := v.Client(without...)
	return consult(v.oracle, name, v.Version(slices.Concat(without, bookkeeping)...), func(ctx context.Context) (T, error) { return question(ctx, client) })
}

func (v *view) explainSet(name string) answer[model.Explanation] {
	return explain(v, "coordctl explain partitionset "+name, nil, func(ctx context.Context, c *admin.Client) (model.Explanation, error) {
		return c.Explain(ctx, name)
	})
}

func (v *view) explainPartition(id model.PartitionID) answer[model.PartitionExplanation] {
	name := id.Partition
	if model.ValidateName(id.Partition) != nil { // the command is there to be pasted into a shell
		name = "-- '" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return explain(v, "coordctl explain partition "+id.Set+" "+name, nil, func(ctx context.Context, c *admin.Client) (model.PartitionExplanation, error) {
		return c.ExplainPartition(ctx, id)
	})
}

// explainWorker reads only that worker's pages, and so suits a cluster of any size.
func (v *view) explainWorker(name string) answer[admin.WorkerExplanation] {
	return ask(v, "worker "+name, nil, func(ctx context.Context, c *admin.Client) (admin.WorkerExplanation, error) {
		return c.ExplainWorker(ctx, name)
	})
}

func (v *view) explainJob(id model.JobID) answer[model.JobExplanation] {
	return explain(v, "coordctl explain job "+id.String(), v.notForJobs(), func(ctx context.Context, c *admin.Client) (model.JobExplanation, error) {
		return c.ExplainJob(ctx, id)
	})
}
