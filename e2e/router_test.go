package e2e_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/router"
	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/internal/testproxy"
	"github.com/coordinator/coordinator/model"
)

func TestH10RouterLeavesAMemberThatIsCutOff(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{Coordinators: 3, Partitionable: true})
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()

	// No leader looks after this prefix, so the routes change only when the test says.
	const prefix = "/unled/"
	majority := c.Connect(c.Endpoints[1:]...)
	route := func(worker string, token model.Token) {
		page := model.RoutePage{RoutePageID: model.RoutePageID{Set: "s"}, Routes: []model.Route{
			{Partition: "0", Primary: model.Endpoint{Worker: worker, Address: worker}, Token: token},
		}}
		require.NoError(t, retry.Do(ctx, nil, "write", func(ctx context.Context) error {
			_, err := majority.Put(ctx, records.Under(prefix).Routes(page.RoutePageID), string(records.EncodeRoutes(page)))
			return err
		}))
	}
	route("before", 1)

	// The router's watches open on the first member, since it can reach no other at first.
	other := testproxy.Start(t, c.Endpoints[1])
	other.Cut()
	routes, err := router.Open(ctx, router.Config{Client: c.Connect(c.Endpoints[0], other.URL), Set: "s", Prefix: prefix})
	require.NoError(t, err)
	defer routes.Close()
	other.Mend()

	c.Isolate(0)
	route("during", 2)
	primary, err := routes.WaitPrimary(ctx, "0", 1)
	require.NoError(t, err)
	require.Equal(t, "during", primary.Worker)
}
