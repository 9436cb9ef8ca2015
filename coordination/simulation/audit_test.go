package simulation_test

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	checker "github.com/coordinator/coordinator/coordination/internal/audit"
)

// TestAuditRaisesNoFalseAlarm looks at every revision, and so between any two of a leader's batches.
func TestAuditRaisesNoFalseAlarm(t *testing.T) {
	t.Parallel()
	pending, tolerated := 0, 0
	tried := []uint64{1039} // a set is deleted, and created again as garbage
	for i := range *seeds / 25 {
		tried = append(tried, *firstSeed+i)
	}
	for _, seed := range tried {
		synctest.Test(t, func(t *testing.T) {
			c := newCluster(t, seed, bug{})
			c.etcd.committed = func() {
				report := checker.Check(keys, c.etcd.all(), c.now)
				if pending, tolerated = pending+report.Pending.Count, tolerated+report.Tolerated.Count; report.Violations.Count > 0 {
					c.fail(fmt.Errorf("%+v", report.Violations.Listed))
				}
			}
			c.populate()
			c.settle(ttl)
			c.submit()
			c.storm(400)
			c.calm()
			c.rest()
			if c.stop(); c.failure != nil {
				t.Errorf("seed %d: %v", seed, c.failure)
			}
		})
	}
	require.Positive(t, min(pending, tolerated))
}
