package metrics_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/coordinator/coordinator/coordination/internal/example"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/metrics"
)

func Example() {
	cluster, stop := example.StartEtcd()
	defer stop()

	figures := metrics.New()
	config := leader.Config{Client: cluster.Etcd(), Name: "c0", Metrics: figures}
	defer example.Go(func(ctx context.Context) error { return leader.Run(ctx, config) })()
	example.Check(cluster.Wait(context.Background()))

	scrape := httptest.NewRecorder()
	figures.Handler().ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(scrape.Body.String()) {
		if strings.HasPrefix(line, "coordinator_leader ") {
			fmt.Print(line)
		}
	}
	// Output: coordinator_leader 1
}
