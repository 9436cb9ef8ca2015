package admin

import (
	"context"
	"fmt"
	"slices"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/election"
	"github.com/coordinator/coordinator/internal/lease"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
)

// Coordinators names the leader, and then the standbys in turn.
func (c *Client) Coordinators(ctx context.Context) ([]string, error) {
	ctx, cancel := retry.OneCall(ctx)
	defer cancel()
	candidates, err := election.Candidates(ctx, c.etcd, c.keys.Of(records.Candidate))
	names := make([]string, len(candidates))
	for i, candidate := range candidates {
		names[i] = nameOf(candidate)
	}
	return names, err
}

func nameOf(candidate election.Candidate) string {
	record := records.CoordinatorRecord{Name: "unknown"}
	_ = records.Decode([]byte(candidate.Value), &record) // it stands, whether or not its name can be read
	return record.Name
}

// Depose takes a coordinator out of the election. One that is alive stands again, last in line.
func (c *Client) Depose(ctx context.Context, name string) error {
	ctx, cancel := retry.OneCall(ctx)
	defer cancel()
	candidates, err := election.Candidates(ctx, c.etcd, c.keys.Of(records.Candidate))
	for _, candidate := range slices.DeleteFunc(candidates, func(other election.Candidate) bool { return nameOf(other) != name }) {
		if err := lease.Revoke(ctx, c.etcd, candidate.Lease); err != nil {
			return fmt.Errorf("depose %q: %w", name, err)
		}
	}
	return err
}

func (c *Client) isLed(found []mirror.Record) bool {
	return slices.ContainsFunc(found, func(r mirror.Record) bool { return c.keys.Parse(r.Key).Kind == records.Candidate })
}
