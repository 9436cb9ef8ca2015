package bench_test

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
)

// browse asks a new standby for each of the dashboard's pages, twice. A page that needs a planner comes without its answer
// if that is slow, so those go last.
func (t terminal) browse(b *testing.B) {
	address := t.startCoordinator("standby")
	standby := t.Coordinators[len(t.Coordinators)-1]
	harness.Eventually(b, "the standby is ready", func() bool { return fetch(b, address, "readyz") == "ok\n" })
	before, err := standby.Memory()
	require.NoError(b, err)
	// made times a page that is made for this request, and not one that was kept.
	made := func(path string, visit int) time.Duration {
		path = t.names.Replace(path)
		if !strings.Contains(path, "?") {
			path += "?"
		}
		return timed(func() { require.NotEmpty(b, fetch(b, address, path+strings.Repeat("&visit=again", visit)), path) })
	}
	report(b, "dashboard_index", made("decisions", 0))
	after, err := standby.Memory()
	require.NoError(b, err)
	reportMemory(b, "dashboard_index", after-before)
	for _, path := range []string{
		"workers", "sets", "jobs", "reservations", "search?q=77", "reservation?name=RESERVATION", "worker?name=WORKER",
		"set?name=HUGE-SET", "partition?set=HUGE-SET&name=0", "job?name=JOB", "", "queues", "queue?name=QUEUE",
	} {
		page, _, _ := strings.Cut(path, "?")
		report(b, "page_"+cmp.Or(page, "overview"), made(path, 0))
		report(b, "page_"+cmp.Or(page, "overview")+"_again", made(path, 1))
	}
}

// fetch gives nothing unless the answer is a success.
func fetch(tb testing.TB, address, path string) string {
	request, err := http.NewRequestWithContext(tb.Context(), http.MethodGet, "http://"+address+"/"+path, nil)
	require.NoError(tb, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return ""
	}
	return string(content)
}
