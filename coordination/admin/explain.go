package admin

import (
	"context"
	"slices"
	"time"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/scheduling"
)

// Explain says what is unplaced, failing, stuck, waiting or moving in a set, and why.
// It runs the leader's planner on what is in etcd, so it needs no leader, and changes nothing.
func (c *Client) Explain(ctx context.Context, set string) (model.Explanation, error) {
	return ask(ctx, c, func(p *scheduling.Planner, found []mirror.Record) (model.Explanation, error) {
		key := c.keys.Named(records.SetSpec, set)
		at := slices.IndexFunc(found, func(r mirror.Record) bool { return r.Key == key })
		if at < 0 {
			return model.Explanation{}, notFound("partition set", set)
		}
		explanation, err := p.Explain(set, time.Now())
		if _, damage := records.DecodeSet(c.keys.Parse(key), found[at].Value); damage != nil {
			explanation.Findings = waitingFirst(explanation.Findings, unusableSpec+damage.Error())
		}
		return explanation, err
	})
}

// ExplainJob is Explain for a job. It runs no search, and so gives the verdict of the leader's last.
func (c *Client) ExplainJob(ctx context.Context, id model.JobID) (model.JobExplanation, error) {
	return ask(ctx, c, func(p *scheduling.Planner, found []mirror.Record) (none model.JobExplanation, _ error) {
		stored := index(found)
		spec := stored[c.keys.Job(records.JobSpec, id)]
		if !spec.Exists() {
			return none, notFound("job", id.String())
		}
		job := jobIn(c.keys.Parse(spec.Key), spec)
		if err := job.takeStatus(spec, stored[c.keys.Job(records.JobStatus, id)]); err != nil {
			return none, err
		}
		explanation, err := p.ExplainJob(id, time.Now())
		// The planner has taken steps of its own, which only a leader would make true.
		explanation.Status = job.Status
		if !c.isLed(found) && !job.Status.State.Ended() {
			explanation.Findings = waitingFirst(explanation.Findings, noLeader)
		}
		if job.Error != "" {
			explanation.Findings = waitingFirst(explanation.Findings, unusableSpec+job.Error)
		}
		return explanation, err
	})
}

const unusableSpec = "the stored spec cannot be used; apply it again: "

func waitingFirst(findings []model.Finding, reason string) []model.Finding {
	return slices.Insert(findings, 0, model.Finding{Kind: model.FindingWaiting, Reason: reason})
}
