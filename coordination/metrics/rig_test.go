package metrics_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	prom "github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/metrics"
	"github.com/coordinator/coordinator/coordination/worker"
)

// A target is something that Prometheus would scrape.
type target struct {
	http.Handler
	stop func()
}

func startCoordinator(c *coordtest.Cluster, config leader.Config) target {
	config.Metrics = metrics.New()
	return target{config.Metrics.Handler(), c.StartCoordinator(config)}
}

func start(t *testing.T) (*coordtest.Cluster, target) {
	t.Helper()
	t.Parallel()
	c := coordtest.StartEtcd(t)
	return c, startCoordinator(c, leader.Config{Name: "first"})
}

func (s target) text(t require.TestingT) string {
	response := httptest.NewRecorder()
	s.ServeHTTP(response, httptest.NewRequestWithContext(context.Background(), http.MethodGet, "/metrics", nil))
	require.Equal(t, http.StatusOK, response.Code, response.Body)
	return response.Body.String()
}

// samples are those of a scrape that are the product's own.
func (s target) samples(t require.TestingT) (own prom.Vector) {
	decoder := expfmt.SampleDecoder{Dec: expfmt.NewDecoder(strings.NewReader(s.text(t)), expfmt.NewFormat(expfmt.TypeTextPlain)), Opts: &expfmt.DecodeOptions{}}
	for family := (prom.Vector{}); decoder.Decode(&family) == nil; {
		if strings.HasPrefix(family[0].Metric.String(), "coordinator_") {
			own = append(own, family...)
		}
	}
	require.NotEmpty(t, own)
	return own
}

// values are by series, as in `jobs{state="running"}`.
type values map[string]float64

func (s target) scrape(t require.TestingT) values {
	all := values{}
	for _, sample := range s.samples(t) {
		all[strings.TrimPrefix(sample.Metric.String(), "coordinator_")] = float64(sample.Value)
	}
	return all
}

func (v values) named(metric string) (series []string) {
	for name := range v {
		if strings.HasPrefix(name, metric+"{") {
			series = append(series, name)
		}
	}
	return series
}

// await returns the first scrape that has some values.
func (s target) await(t *testing.T, want values) (got values) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		got = s.scrape(t)
		for name, value := range want {
			actual, found := got[name]
			assert.True(t, found && actual == value, "%s is %v (found: %v), not %v", name, actual, found, value)
		}
	}, time.Minute, 10*time.Millisecond)
	return got
}

func serve(ctx context.Context, a *worker.Assignment) error {
	a.Ready()
	<-ctx.Done()
	return nil
}

func many(count int, format string) string {
	objects := make([]string, count)
	for i := range objects {
		objects[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(objects, "\n---\n")
}
