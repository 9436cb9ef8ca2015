package e2e_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
)

func TestAStandbyServesItsPagesToItsOwnNames(t *testing.T) {
	t.Parallel()
	c, address := harness.StartCluster(t, harness.Options{Coordinators: 1}), harness.FreeAddress()
	harness.Start(t, "spare", "coordinator", "--name", "spare", "--endpoints", c.Endpoints[0], "--http", address, "--http-host", "one.test,two.test", "--pprof")
	shows := func(host, path, text string) bool {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+path, nil)
		require.NoError(t, err)
		request.Host = host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		return err == nil && strings.Contains(string(page), text)
	}
	harness.Eventually(t, "the standby shows itself, and etcd's size", func() bool {
		return shows(address, "/", "standing by: spare") && shows(address, "/", "of a quota of")
	})
	for path, text := range map[string]string{"/": "Leader <strong>c0</strong>", "/metrics": "coordinator_leader 0", "/debug/pprof/": "goroutine"} {
		require.True(t, shows("two.test", path, text), path)
		require.True(t, shows("three.test", path, "--http-host"), path)
	}
	require.True(t, shows("three.test", "/livez", "ok"))
}
