package access_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/access"
	"github.com/coordinator/coordinator/coordination/coordtest"
)

func TestNoTwoAccountsMayRunOneWorker(t *testing.T) {
	accounts, err := access.Open(t.Context(), coordtest.StartEtcd(t).Client, "")
	require.NoError(t, err)
	fleet := func(name string) access.Account { return access.Account{Name: name, Role: access.Fleet} }
	worker := func(name string) access.Account { return access.Account{Name: name, Role: access.Worker} }
	_, err = accounts.SetUp(t.Context(), access.Logins{Certificates: true}, fleet("web"), fleet("db-east"), worker("old-1"))
	require.NoError(t, err)

	for complaint, wanted := range map[string][]access.Account{
		`the fleet "web" could pose as the worker "web-1"`:     {worker("web-1")},
		`the fleet "web" could pose as the fleet "web-api-v2"`: {fleet("web-api-v2")},
		`the fleet "db" could pose as the fleet "db-east"`:     {fleet("db")},
		`the fleet "old" could pose as the worker "old-1"`:     {fleet("old")},
		`the fleet "a" could pose as the worker "a-1"`:         {worker("a-1"), fleet("a")},
	} {
		require.ErrorContains(t, accounts.Check(t.Context(), wanted), complaint)
	}
	require.NoError(t, accounts.Check(t.Context(), []access.Account{
		fleet("web"), fleet("web2"), fleet("db-west"), worker("db"), worker("db-1"), worker("old-1-1"), fleet("old-2"), {Name: "web-ops", Role: access.Operator},
	}))
	require.NoError(t, accounts.Check(t.Context(), []access.Account{{Name: "old-1", Role: access.None}, fleet("old")}))
}
