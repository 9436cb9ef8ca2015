package dashboard

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/internal/census"
	"github.com/coordinator/coordinator/coordination/leader"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/model"
)

func TestPagesSayWhatIsHappeningAndWhy(t *testing.T) {
	t.Parallel()
	s := showcase(t)
	s.shows("", "1 thing needs attention", "Leader north · standing by: south", "search-index · 16 of 48 replicas unplaced", "zone-c 6 workers",
		"93 ready 3 moving", "bo/monthly 16 waiting queue root.data.reports runs 1 job", "at most 44 of 64 cpu booked", "worker w-c6 joined")
	s.shows("workers?by=disk&in=ssd", "2 workers", "w-a1 live", "w-b1 live")
	s.shows("worker?name=w-c6", "Holds 5 replicas", "Weight 1 ", "starting")
	s.shows("set?name=orders&health=moving", "all 96 ready 93 moving 3", "→ w-c6", "each waits for a turn within maxMoving (3)", "schema = v2")
	s.shows("partition?set=search-index&name=7", "short", "it should have 3", "0 could take a replica")
	s.shows("jobs?state=partial", "cy/sweep partial root.ml 12 running, 6 waiting limit: queue root.ml has a max of 48 cpu")
	s.shows("job?name=cy/sweep", "number 1 of 1 in line", "trial/11")
	s.shows("queues?resource=cpu", "ml 48 / 48 72 2 48 cpu 1 0", "reports 12 / 12 28")
	s.shows("queue?name=root.data.reports", "at most 1 running job", "bo/weekly running")
	s.shows("reservations?booked=memory", "of 256Gi memory booked", "ana/nightly accepted")
	s.shows("reservation?name=bo/backfill", "10 tasks of 2 cpu, 2Gi memory, for 4h")
	s.shows("decisions?kind=queue&q=ML", "queue root.ml was applied")
	s.shows("search?q=orders/7", "Partitions orders/7")
	s.shows("search?q=disk=SSD", "Workers w-a1", "w-b1")

	for _, path := range tour {
		for _, nonsense := range []string{"page=-1&tasks=9&groups=x&queues=99999999999", "from=90&to=3&load=77&in=%00&by=%ff", "state=?&health=?&kind=?&span=?&booked=?&pool=?&resource=?&order=?"} {
			status, _ := s.get(path + map[bool]string{true: "&", false: "?"}[strings.Contains(path, "?")] + nonsense)
			require.Equal(t, http.StatusOK, status, "%s with %s", path, nonsense)
		}
		if kind, _, _ := strings.Cut(path, "?"); strings.Contains(path, "name=") {
			status, _ := s.get(kind + "?name=nobody")
			require.Equal(t, http.StatusNotFound, status, kind)
		}
	}
}

func TestWhatNeedsAttention(t *testing.T) {
	t.Parallel()
	cluster := coordtest.StartEtcd(t)
	s := serve(t, cluster, cluster.Client)
	s.shows("", "No leader", "No workers.")
	s.StartCoordinator(leader.Config{Name: "north"})
	s.shows("", "Healthy Leader north · no standby · settled")

	s.Apply("{kind: PartitionSet, name: orders, partitions: 4, grace: 1h}")
	s.shows("", "orders · 4 partitions without a primary")
	stop := s.StartWorkerWith(worker.Config{Name: "w1", HandoverTimeout: 1}, hold)
	s.shows("", "Healthy", "4 ready")
	stop()
	s.shows("", "w1 · has gone; its replicas are kept for it", "4 down")
	s.shows("worker?name=w1", "awaited", "parked")

	_, err := s.Admin.Pause(t.Context())
	require.NoError(t, err)
	s.put(records.Under("").Named(records.SetSpec, "damaged"), "{")
	s.shows("", "Paused", "specs/sets/damaged")
	s.shows("set?name=damaged", "Cannot be used")

	newer := records.Under("").Named(records.SetStatus, "orders")
	s.put(newer, `{"format": 99}`)
	s.shows("", "Cannot show the cluster", newer)
	_, err = s.Cluster.Client.Delete(t.Context(), newer)
	require.NoError(t, err)
	s.shows("", "Workers by zone")
}

func TestAPartitionSaysWhyItLastMoved(t *testing.T) {
	t.Parallel()
	cluster := coordtest.StartEtcd(t)
	s := serve(t, cluster, cluster.Client)
	s.StartCoordinator(leader.Config{Name: "north"})
	s.StartWorkerWith(worker.Config{Name: "w1"}, hold)
	s.Apply("{kind: PartitionSet, name: orders, partitions: 1}")
	s.Wait()
	s.StartWorkerWith(worker.Config{Name: "w2"}, hold)
	_, err := s.Admin.Drain(t.Context(), "w1")
	require.NoError(t, err)
	s.shows("partition?set=orders&name=0", "replica 0 from w1 to w2", "because worker w1 was told to drain")
}

func (s *site) put(key, value string, options ...clientv3.OpOption) {
	_, err := s.Cluster.Client.Put(s.t.Context(), key, value, options...)
	require.NoError(s.t, err)
}

func TestALargeClusterIsSummarised(t *testing.T) {
	t.Parallel()
	cluster := coordtest.StartEtcd(t)
	s := serve(t, cluster, cluster.Client)
	lease, err := cluster.Client.Grant(t.Context(), 600)
	require.NoError(t, err)
	for i := range 250 {
		s.put(records.Under("").Named(records.Registration, fmt.Sprint("w", i)), fmt.Sprintf(`{"format": 1, "name": "w%d", "labels": {"zone": "z%d"}}`, i, i%2),
			clientv3.WithLease(lease.ID))
	}
	s.Apply("{kind: PartitionSet, name: wide, partitions: 20000}")
	s.shows("", "z1 125 workers 0 mean load", "20,000 partitions × 1 · 200 to a square")
	s.shows("workers?in=z1&page=2", "41 to 80 of 125", "w81 live")
	s.shows("set?name=wide&from=400&to=420", "20 partitions from number 400", "419 down")
	for _, path := range []string{"", "workers", "sets", "set?name=wide", "search?q=w"} {
		_, body := s.get(path)
		require.Less(t, len(body), 200_000, path)
	}
}

func TestLongNamesAreToldApart(t *testing.T) {
	for names, short := range map[string]string{
		"ip-10-0-3-7.eu.internal ip-10-0-3-12.eu.internal": "…7 …12",
		"east-1.example.org west-1.example.org":            "east west",
		"shard-a-0 shard-b-1":                              "…a-0 …b-1",
		"w-1 w-2":                                          "w-1 w-2",
		"the-only-worker":                                  "the-only-worker",
	} {
		var workers []*census.Worker
		for name := range strings.FieldsSeq(names) {
			workers = append(workers, &census.Worker{Worker: admin.Worker{Worker: model.Worker{Name: name}}})
		}
		require.True(t, slices.IsSortedFunc(strings.Fields(names), census.CompareNames), names)
		f := scale{}.fleet(workers, zoneLabel, len(workers), 1)
		for i, wanted := range strings.Fields(short) {
			require.Equal(t, wanted, f.Short(workers[i].Name))
		}
	}
}

func counting(built *int) builder {
	return func(*view, address) (page, error) {
		*built++
		return page{template: "search", data: results{}}, nil
	}
}

func TestNothingIsKeptUntilSomeoneLooks(t *testing.T) {
	t.Parallel()
	s := start(t)
	status, _ := s.get("healthz")
	require.Equal(t, http.StatusNotFound, status)
	require.Nil(t, s.dashboard.view, "a stray request is not someone looking")
	s.shows("", "Healthy")

	d, built := s.dashboard, 0
	d.Close()
	require.Nil(t, d.view)
	d.respond(t.Context(), link("search"), counting(&built))
	d.worked = patience // as if that had been slow
	for range 100 {
		d.respond(t.Context(), link("search"), counting(&built))
	}
	require.Equal(t, 1, built, "all who ask share a page until the rest is over")
}

func TestACrawlerWaitsForTheRestAndDoesNotStopThePagesChanging(t *testing.T) {
	t.Parallel()
	d, built := start(t).dashboard, 0
	crawl := func(ctx context.Context, n int) *response {
		return d.respond(ctx, link("search", "q", fmt.Sprint(n)), counting(&built))
	}
	first := crawl(t.Context(), 0)
	d.worked = patience // as if that had been slow
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	for n := range 200 {
		crawl(impatient, n)
	}
	require.Equal(t, pagesPerTick, built)
	require.Same(t, first, crawl(t.Context(), 0), "those who look already are still answered")

	d.worked = 0
	require.Greater(t, crawl(t.Context(), 200).asOf, first.asOf)
}

func TestALongAddressIsNotRepeatedInEveryLink(t *testing.T) {
	t.Parallel()
	s := start(t)
	status, _ := s.get("jobs?q=" + strings.Repeat("x", 100_000))
	require.Equal(t, http.StatusRequestURITooLong, status)
	status, _ = s.get(link("partition", "set", strings.Repeat("s", model.MaxNameBytes), "name", strings.Repeat("%", model.MaxNameBytes)).String())
	require.Equal(t, http.StatusNotFound, status)
}

func TestItOnlyReadsAndLoadsNothingFromElsewhere(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, method := range []string{"GET", "POST", "PUT", "DELETE", "OPTIONS"} {
		answer := httptest.NewRecorder()
		s.dashboard.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), method, "/queues", nil))
		require.Contains(t, answer.Header().Get("Content-Security-Policy"), "default-src 'none'")
		require.Equal(t, method != "GET", answer.Code == http.StatusMethodNotAllowed, method)
	}
}

func TestNoScriptWritesMarkup(t *testing.T) {
	scripts, err := fs.Glob(files, "static/*.js")
	require.NoError(t, err)
	require.NotEmpty(t, scripts)
	for _, name := range scripts {
		script, err := files.ReadFile(name)
		require.NoError(t, err)
		require.NotRegexp(t, `(inner|outer|Adjacent)HTML|document\.write`, string(script), name)
	}
}
