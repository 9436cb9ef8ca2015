package dashboard

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/coordtest"
	"github.com/coordinator/coordinator/coordination/worker"
	"github.com/coordinator/coordinator/internal/testproxy"
)

const focused = `document.activeElement.getAttribute("href") ?? document.activeElement.id`

func TestBrowserUpdatesWithoutTakingFocusSelectionOrScroll(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	s := start(t)
	job := func(name string) string {
		return fmt.Sprintf("---\n{kind: Job, name: %s, user: ana, groups: [{name: g, selector: {for: %[1]s}}]}\n", name)
	}
	var jobs strings.Builder
	for i := range 30 {
		jobs.WriteString(job(fmt.Sprint("j", i)))
	}
	s.Apply(jobs.String())
	s.Wait()
	b := s.browse()
	b.open("jobs")
	b.run(`window.row = document.querySelector("[data-key='ana/j20']"); row.querySelector("a").focus(); scrollTo(0, 300)`)
	const place = `row.getBoundingClientRect().top`
	before := b.value(place)

	// A job that starts goes to the end of the list. The reasons of all the others change.
	start := func(name string) {
		s.StartWorkerWith(worker.Config{Name: name, Labels: map[string]string{"for": name}, HandoverTimeout: 1}, hold)
	}
	b.run(`getSelection().selectAllChildren(row.lastElementChild)`)
	selected := b.value("getSelection()")
	require.NotEmpty(t, selected)
	start("j0")
	b.await(`document.querySelector("tbody tr:last-child").dataset.key`, "ana/j0")
	require.Equal(t, "job?name=ana%2Fj20", b.value(focused))
	require.Equal(t, selected, b.value("getSelection()"))
	require.InDelta(t, parse(t, before), parse(t, b.value(place)), 1, "the row stays where it is on the screen")

	b.run("getSelection().empty()")
	b.await(`row.lastElementChild.textContent === row.nextElementSibling.lastElementChild.textContent.replace("j21", "j20")`, "true")
	start("j20")
	b.await(`document.querySelector("tbody tr:last-child") === row`, "true")
	require.Equal(t, "job?name=ana%2Fj20", b.value(focused), "even as its own row moves")

	b.press("p")
	b.reads("Paused")
	s.Apply(job("late"))
	s.shows("jobs", "ana/late")
	require.NotContains(t, b.value("document.body.innerText"), "ana/late")
	b.press("p")
	b.reads("ana/late")
}

func parse(t *testing.T, number string) float64 {
	t.Helper()
	parsed, err := strconv.ParseFloat(number, 64)
	require.NoError(t, err)
	return parsed
}

func TestBrowserSaysWhenItIsStaleOrDisconnected(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	cluster := coordtest.Start(t)
	link := testproxy.Start(t, cluster.Endpoints[0])
	s := serve(t, cluster, cluster.Connect(link.URL))
	b := s.browse()
	b.open("")

	link.Cut()
	b.reads("Coordinator north has lost touch with etcd")
	b.await(`live.innerText`, "Stale")
	link.Mend()
	b.awaitLive()
	require.Equal(t, "null", b.value(`document.getElementById("stale")`))

	b.excuse("502")
	s.down.Store(true)
	b.reads("The coordinator does not answer. This is the cluster as of")
	b.reads("Workers by zone")
	s.down.Store(false)
	b.awaitLive()
	require.Equal(t, "true", b.value("disconnected.hidden"))
}

func TestBrowserWorksByKeyboard(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	s := start(t)
	s.StartWorkerWith(worker.Config{Name: "w1", HandoverTimeout: 1}, hold)
	s.Apply("{kind: PartitionSet, name: orders, partitions: 120}")
	s.Wait()
	b := s.browse()
	b.open("")
	b.press(kb.Tab)
	require.Equal(t, "#page", b.value(focused))

	b.press("3")
	b.arrives("sets")
	b.press("f" + kb.ArrowDown + kb.Tab + kb.ArrowRight + kb.ArrowRight)
	require.Equal(t, "partition?name=2&set=orders", b.value(focused))
	b.run("window.above = document.activeElement")
	b.press(kb.ArrowDown)
	require.Equal(t, "0,true", b.value("[document.activeElement.offsetLeft - above.offsetLeft, document.activeElement.offsetTop > above.offsetTop]"))
	b.press(kb.End + kb.Enter)
	b.arrives("partition?name=119&set=orders")
	b.reads("w1")

	b.press("/orders")
	b.arrives("search?q=orders")
	require.Equal(t, "search", b.value(focused))
	b.press(kb.Enter)
	b.arrives("set?name=orders")

	b.press("f11")
	b.arrives("set?name=orders&q=11")
	b.await(`document.querySelectorAll("#list tbody tr").length`, "11")
	require.Equal(t, "q", b.value(focused))

	b.press(kb.Tab + "?")
	b.reads("Pause or resume updates")
	b.press(kb.Escape)
	const ground = "getComputedStyle(document.body).backgroundColor"
	light := b.value(ground)
	b.press("t")
	dark := b.value(ground)
	require.NotEqual(t, light, dark)
	b.open("")
	require.Equal(t, dark, b.value(ground), "the choice is kept")
}

func TestBrowserShowsUsersTextAsText(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	const hostile = `"'><img class=planted src=planted onerror=window.ran=1></script>{{.}}&amp;/../#?`
	s := start(t)
	s.StartWorkerWith(worker.Config{Name: "w1", Labels: map[string]string{"zone": hostile, hostile: "key"}, HandoverTimeout: 1},
		func(context.Context, *worker.Assignment) error { return errors.New(hostile) })
	s.Apply(fmt.Sprintf(`[{kind: PartitionSet, name: "javascript:s", partitions: [%[1]q], params: {p: %[1]q}},
		{kind: Job, name: fails, user: ana, retries: 0, groups: [{name: g, params: {p: %[1]q}}]},
		{kind: Job, name: waits, user: ana, groups: [{name: g, selector: {disk: %[1]q}}]}]`, hostile))
	s.shows("", "fails", "things need attention")
	b := s.browse()
	escaped := url.QueryEscape(hostile)
	for _, path := range []string{
		"", "workers", "workers?in=" + escaped + "&by=" + escaped, "worker?name=w1", "set?name=javascript:s", "partition?set=javascript:s&name=" + escaped,
		"jobs", "job?name=ana/fails", "job?name=ana/waits", "decisions", "search?q=" + escaped,
	} {
		b.open(path)
		b.reads("<img class=planted src=planted")
		require.Equal(t, "0,", b.value(`[document.querySelectorAll(".planted").length, window.ran]`), path)
		require.Equal(t, "true", b.value(`[...document.links].every(link => link.origin === location.origin)`), path)
	}
	b.run(`document.querySelector("#results a[href^=partition]").click()`)
	b.await("document.title", "javascript:s/"+hostile+" · Coordinator")
}
