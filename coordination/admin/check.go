package admin

import (
	"context"
	"time"

	"github.com/coordinator/coordinator/coordination/internal/audit"
	"github.com/coordinator/coordinator/scheduling/check"
)

// Check holds one reading of the cluster against the hard rules, with code that shares nothing with the planner.
// It needs no leader, and changes nothing. What it finds is in the report, and is not an error.
func (c *Client) Check(ctx context.Context) (check.Report, error) {
	found, err := c.read(ctx, c.allButRoutes()...)
	if err != nil {
		return check.Report{}, err
	}
	return audit.Check(c.keys, found, time.Now()), nil
}
