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
			finding := model.Finding{Kind: model.FindingWaiting, Reason: "the stored spec cannot be used; apply it again: " + damage.Error()}
			explanation.Findings = slices.Insert(explanation.Findings, 0, finding)
		}
		return explanation, err
	})
}
