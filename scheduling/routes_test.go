package scheduling_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/model"
)

func (c *cluster) routedPrimaries() map[string]int {
	primaries := map[string]int{}
	for _, routes := range c.routes {
		for _, route := range routes {
			primaries[route.Primary.Worker]++
		}
	}
	return primaries
}

func TestLargeBatchOfRoutesIsHeldOnlyBrieflyAndOutlastsALeader(t *testing.T) {
	c := settledCluster(t, 3, true, set("s", 4500, 3))
	page := model.RoutePageID{Set: "s", Number: 7}
	before := slices.Clone(c.routes[page])
	c.failOver()
	require.NotEmpty(t, before)
	require.Equal(t, before, c.routes[page])

	c.now = c.now.Add(time.Second)
	c.kill("w0")
	c.joinAs(model.Worker{Name: "slow"}).behave = neverReady // so the set does not settle
	c.cycle(always)
	require.Equal(t, 1500, c.routedPrimaries()["w0"])
	require.WithinRange(t, c.result.Wake, c.now.Add(time.Nanosecond), c.now.Add(100*time.Millisecond))
	c.rounds(3)
	primaries := c.routedPrimaries()
	require.Equal(t, 4500, primaries["w1"]+primaries["w2"])
}
