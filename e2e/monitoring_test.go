package e2e_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"
	prom "github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/coordinator/coordinator/e2e/harness"
	"github.com/coordinator/coordinator/internal/testcert"
	"github.com/coordinator/coordinator/internal/testproxy"
)

func fetch(t *testing.T, url string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

func awaitStatus(t *testing.T, url string, status int) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(url, " answers ", status), func() bool { return statusOf(t.Context(), url) == status })
}

func TestProbesOfThreeCoordinatorsThatStartInTurn(t *testing.T) {
	t.Parallel()
	var sites, peers, members []string
	for i := range 3 {
		sites, peers = append(sites, harness.FreeAddress()), append(peers, "http://"+harness.FreeAddress())
		members = append(members, fmt.Sprintf("c%d=%s", i, peers[i]))
	}
	start := func(i int) *harness.Process {
		name := fmt.Sprint("c", i)
		return harness.Start(t, name, "coordinator", "--name", name, "--data-dir", t.TempDir(), "--http", sites[i],
			"--listen-client-urls", "http://"+harness.FreeAddress(), "--listen-peer-urls", peers[i], "--initial-cluster", strings.Join(members, ","))
	}
	first := "http://" + sites[0]
	start(0)
	awaitStatus(t, first+"/livez", http.StatusOK)
	require.Equal(t, "waiting for etcd\n", fetch(t, first+"/readyz"))
	require.Contains(t, fetch(t, first+"/metrics"), "coordinator_leader 0")

	others := []*harness.Process{start(1), start(2)}
	for _, site := range sites {
		awaitStatus(t, "http://"+site+"/readyz", http.StatusOK)
	}
	require.Equal(t, http.StatusNotFound, statusOf(t.Context(), first+"/debug/pprof/heap"), "it has no --pprof")

	for _, other := range others {
		other.Kill()
	}
	awaitStatus(t, first+"/readyz", http.StatusServiceUnavailable)
	require.Equal(t, http.StatusOK, statusOf(t.Context(), first+"/livez"))
}

// A metric is what real scrapes have shown of one.
type metric struct {
	kind   string
	labels []string
}

// A catalogue has the product's metrics by name, and each value that a label has had in any.
type catalogue struct {
	metrics map[string]metric
	values  map[string][]string
}

func (c catalogue) add(t *testing.T, scrape string) {
	problems, err := promlint.New(strings.NewReader(scrape)).Lint()
	require.NoError(t, err)
	require.Empty(t, problems)
	parser := expfmt.NewTextParser(prom.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(scrape))
	require.NoError(t, err)
	for name, family := range families {
		m := metric{kind: strings.ToLower(family.GetType().String())}
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				m.labels, c.values[label.GetName()] = append(m.labels, label.GetName()), append(c.values[label.GetName()], label.GetValue())
			}
		}
		if m.labels = slices.Compact(slices.Sorted(slices.Values(m.labels))); strings.HasPrefix(name, "coordinator_") {
			c.metrics[name] = m
		}
	}
}

var (
	selectorPattern = regexp.MustCompile(`(coordinator_\w+)(?:\{([^}]*)\})?`)
	matcherPattern  = regexp.MustCompile(`(\w+)=~?"([^"]*)"`)
	groupingPattern = regexp.MustCompile(`by \(([^)]*)\)|, (\w+)\)$`)
	templatePattern = regexp.MustCompile(`(?:\$labels\.|\{\{)(\w+)`)
)

// check finds the first metric, label or value that a query names and no scrape has, or a label that its text cannot have.
func (c catalogue) check(query, text string) error {
	labels := []string{"job", "instance"}
	selectors := selectorPattern.FindAllStringSubmatch(query, -1)
	for _, selector := range selectors {
		m, found := c.metrics[selector[1]]
		for _, suffix := range []string{"_bucket", "_sum", "_count"} {
			if whole := c.metrics[strings.TrimSuffix(selector[1], suffix)]; !found && whole.kind == "histogram" {
				m, found, labels = whole, true, append(labels, "le")
			}
		}
		if labels = append(labels, m.labels...); !found {
			return fmt.Errorf("no metric %s", selector[1])
		}
		if err := c.checkMatchers(selector[2], labels); err != nil {
			return err
		}
	}
	for _, grouping := range groupingPattern.FindAllStringSubmatch(query, -1) {
		kept := strings.Split(grouping[1]+grouping[2], ", ")
		if at := slices.IndexFunc(kept, func(label string) bool { return !slices.Contains(labels, label) }); at >= 0 {
			return fmt.Errorf("no label %s", kept[at])
		}
		labels = kept
	}
	for _, shown := range templatePattern.FindAllStringSubmatch(text, -1) {
		if !slices.Contains(labels, shown[1]) {
			return fmt.Errorf("no label %s to show", shown[1])
		}
	}
	if len(selectors) == 0 {
		return fmt.Errorf("no metric in %q", query)
	}
	return nil
}

func (c catalogue) checkMatchers(matchers string, labels []string) error {
	for _, matcher := range matcherPattern.FindAllStringSubmatch(matchers, -1) {
		for value := range strings.SplitSeq(matcher[2], "|") {
			if !slices.Contains(labels, matcher[1]) || !strings.HasPrefix(value, "$") && !slices.Contains(c.values[matcher[1]], value) {
				return fmt.Errorf("no %s=%q", matcher[1], value)
			}
		}
	}
	return nil
}

func readRepoFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile("../" + path)
	require.NoError(t, err)
	return data
}

func TestMonitoring(t *testing.T) {
	t.Parallel()
	coordinator, worker := harness.FreeAddress(), harness.FreeAddress()
	c := harness.StartCluster(t, harness.Options{Coordinators: 1, Flags: []string{"--http", coordinator, "--pprof"}})
	coordinator, worker = "http://"+coordinator, "http://"+worker
	c.Apply("orders", 4, 2)
	c.StartWorker("w", append([]string{"--http", strings.TrimPrefix(worker, "http://"), "--capacity", "cpu=1"}, steadyTTL...)...)
	awaitStatus(t, worker+"/readyz", http.StatusOK)
	require.Contains(t, fetch(t, worker+"/metrics"), `coordinator_worker_replicas{role="primary",state="ready"} 4`)
	harness.Eventually(t, "it has asked etcd, and seen the worker", func() bool {
		scrape := fetch(t, coordinator+"/metrics")
		return strings.Contains(scrape, "coordinator_etcd_quota_bytes 2.147483648e+09") && strings.Contains(scrape, "coordinator_queue_used") &&
			strings.Contains(scrape, `{set="orders",trouble="unplaced"} 4`) && strings.Contains(scrape, "coordinator_events_total")
	})
	scraped := catalogue{map[string]metric{}, map[string][]string{}}
	scraped.add(t, fetch(t, coordinator+"/metrics"))
	scraped.add(t, fetch(t, worker+"/metrics"))
	page := string(readRepoFile(t, "docs/monitoring.md"))

	t.Run("profiles", func(t *testing.T) {
		require.Contains(t, fetch(t, coordinator+"/debug/pprof/goroutine?debug=1"), "coordination/leader")
		require.Equal(t, http.StatusNotFound, statusOf(t.Context(), coordinator+"/debug/pprof/cmdline"))
	})

	t.Run("the manual's tables", func(t *testing.T) {
		listed := map[string]metric{}
		for _, row := range regexp.MustCompile("(?m)^\\| `(coordinator_\\w+)` \\| (\\w+) \\|([^|]*)\\|").FindAllStringSubmatch(page, -1) {
			listed[row[1]] = metric{row[2], slices.Sorted(slices.Values(regexp.MustCompile(`\w+`).FindAllString(row[3], -1)))}
		}
		require.ElementsMatch(t, slices.Collect(maps.Keys(scraped.metrics)), slices.Collect(maps.Keys(listed)))
		require.Equal(t, scraped.metrics, listed)
	})

	t.Run("alerts", func(t *testing.T) {
		var file struct {
			Groups []struct {
				Rules []struct {
					Alert, Expr string
					Annotations struct{ Summary string }
				}
			}
		}
		require.NoError(t, yaml.Unmarshal(readRepoFile(t, "examples/monitoring/alerts.yaml"), &file))
		var rows []string
		for _, group := range file.Groups {
			for _, rule := range group.Rules {
				require.NoError(t, scraped.check(rule.Expr, rule.Annotations.Summary), rule.Alert)
				rows = append(rows, "| "+rule.Alert)
			}
		}
		require.NotEmpty(t, rows)
		require.Equal(t, rows, regexp.MustCompile(`(?m)^\| Coordinator\w+`).FindAllString(page, -1), "the manual says what to do about each")
	})

	t.Run("Grafana", func(t *testing.T) {
		var dashboard struct {
			Templating struct {
				List []struct{ Type, Query string }
			}
			Panels []struct {
				Type, Title string
				Targets     []struct{ Expr, LegendFormat string }
			}
		}
		require.NoError(t, json.Unmarshal(readRepoFile(t, "examples/monitoring/grafana.json"), &dashboard))
		require.NotEmpty(t, dashboard.Panels)
		for _, panel := range dashboard.Panels {
			require.Equal(t, panel.Type == "row", len(panel.Targets) == 0, panel.Title)
			for _, target := range panel.Targets {
				require.NoError(t, scraped.check(target.Expr, target.LegendFormat), panel.Title)
			}
		}
		for _, variable := range dashboard.Templating.List {
			if variable.Type == "query" {
				require.NoError(t, scraped.check(variable.Query, ""))
			}
		}
	})

	t.Run("a wrong name is found", func(t *testing.T) {
		for _, query := range []string{
			`coordinator_leaders`, `coordinator_leader_bucket`, `coordinator_workers{zone="a"}`, `coordinator_workers{state=~"active|idle"}`,
			`sum by (set) (coordinator_workers)`, `sum by (job) (coordinator_workers)`, `label_values(coordinator_workers, set)`, `up`,
		} {
			require.Error(t, scraped.check(query, "{{state}}"), query)
		}
	})
}

func TestWorkerServesHTTPUnderTheGuard(t *testing.T) {
	t.Parallel()
	link := testproxy.Start(t, harness.FreeAddress())
	// The address is refused before anything is bound to it.
	refused := harness.Coordctl(t, "", "worker", "--name", "w", "--endpoints", link.URL, "--http", ":0")
	require.Equal(t, 2, refused.Status)
	require.Contains(t, refused.Stderr, "is not on loopback")

	authority, address := testcert.NewAuthority(t), harness.FreeAddress()
	harness.Start(t, "w", "coordctl", append([]string{"worker", "--name", "w", "--endpoints", link.URL, "--http", address, "--http-trusted-ca-file", authority.File},
		serving("http-", authority.Issue("w"))...)...)
	harness.Eventually(t, "it is alive without etcd", func() bool { return answers(t, "https://"+address+"/livez", authority.ClientConfig()) })
	require.False(t, answers(t, "https://"+address+"/readyz", authority.ClientConfig()))
	require.False(t, answers(t, "https://"+address+"/metrics", authority.ClientConfig()))
	require.True(t, answers(t, "https://"+address+"/metrics", authority.ClientConfig(authority.Issue("prometheus"))))
}
