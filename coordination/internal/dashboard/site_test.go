package dashboard

import (
	"context"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/internal/mirror"
)

const patience = time.Minute

// A site is a cluster with a dashboard.
type site struct {
	*coordtest.Cluster
	*httptest.Server
	dashboard *Dashboard
	t         *testing.T
	// down has the server answer as a proxy would for a coordinator that has gone.
	down atomic.Bool
}

// serve has the dashboard read the cluster through some client.
func serve(t *testing.T, cluster *coordtest.Cluster, through *clientv3.Client) *site {
	t.Helper()
	keys := records.Under("")
	copied := mirror.Start(t.Context(), mirror.Config{Client: through, Key: keys.Prefix(), Logger: hclog.NewNullLogger()})
	t.Cleanup(copied.Close)
	require.Eventually(t, copied.Loaded, patience, time.Millisecond)
	s := &site{Cluster: cluster, t: t, dashboard: New(Config{Name: "north", Keys: keys, Mirror: copied, Logger: cluster.Logger})}
	t.Cleanup(s.dashboard.Close)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.down.Load() {
			http.Error(w, "no upstream", http.StatusBadGateway)
		} else {
			s.dashboard.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func start(t *testing.T) *site {
	t.Helper()
	cluster := coordtest.Start(t)
	return serve(t, cluster, cluster.Client)
}

func (s *site) get(path string) (status int, body string) {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.URL+"/"+path, nil)
	require.NoError(s.t, err)
	response, err := s.Server.Client().Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return response.StatusCode, string(content)
}

// shows waits until a page reads some texts, in any order.
func (s *site) shows(path string, texts ...string) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		_, body := s.get(path)
		for _, text := range texts {
			require.Contains(t, readingOf(body), text, path)
		}
	}, patience, 20*time.Millisecond)
}

var markup = regexp.MustCompile(`<[^>]*>`)

// readingOf is a page's text, with one space between any two pieces.
func readingOf(body string) string {
	return strings.Join(strings.Fields(html.UnescapeString(markup.ReplaceAllString(body, " "))), " ")
}

func hold(ctx context.Context, a *worker.Assignment) error {
	a.Ready()
	<-ctx.Done()
	return nil
}
