package dashboard

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The Makefile reads these too, to say when the tests were skipped.
//
//go:embed testdata/browsers
var browserNames string

func findBrowser() (path string) {
	for name := range strings.FieldsSeq(browserNames) {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// A tab is a browser on a site. Its test fails if a page asks another site for anything, or writes to the console.
type tab struct {
	ctx  context.Context //nolint:containedctx // chromedp keeps the browser in it
	site *site
	t    *testing.T

	mu sync.Mutex
	// excused is part of the messages that the test has caused itself.
	excused    string
	requests   int
	complaints []string
}

func needBrowser(t *testing.T) {
	t.Helper()
	if findBrowser() == "" {
		require.NotEqual(t, "true", os.Getenv("CI"), "there is no Chromium on the PATH")
		t.Skip("there is no Chromium on the PATH")
	}
}

func (s *site) browse() *tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findBrowser()), chromedp.WindowSize(1280, 800), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(patience))
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(s.t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &tab{ctx: ctx, site: s, t: s.t}
	var listening sync.WaitGroup
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	listening.Go(func() {
		for message, err := range messages {
			if err == nil {
				b.complain(message.String())
			}
		}
	})
	listening.Go(func() {
		for sent, err := range requests {
			if err == nil {
				b.note(sent.Request)
			}
		}
	})
	s.t.Cleanup(func() {
		closeTab()
		stop()
		listening.Wait()
		assert.Empty(s.t, b.complaints)
		assert.Positive(s.t, b.requests, "no request was seen, so none could be judged")
	})
	b.do(chromedp.EmulateViewport(1280, 800))
	return b
}

func (b *tab) complain(message string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.excused == "" || !strings.Contains(message, b.excused) {
		b.complaints = append(b.complaints, message)
	}
}

func (b *tab) excuse(part string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.excused = part
}

func (b *tab) note(request *network.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.requests++; request.Method != "GET" || !strings.HasPrefix(request.URL, b.site.URL+"/") {
		b.complaints = append(b.complaints, request.Method+" "+request.URL)
	}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *tab) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.site.URL + "/" + path))
	b.awaitLive()
}

func (b *tab) awaitLive() {
	b.t.Helper()
	b.await(`document.getElementById("live").dataset.state`, "live")
}

func (b *tab) press(keys string) {
	b.t.Helper()
	for _, r := range keys {
		// chromedp.KeyEvent would type a character even if the page had prevented that, as no keyboard does.
		events := kb.Encode(r)
		down, up := *events[0], *events[len(events)-1]
		down.Text = events[1].Text
		for _, event := range []input.DispatchKeyEventParams{down, up} {
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event)
			require.NoError(b.t, err)
		}
	}
}

func (b *tab) run(script string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](script))
}

func (b *tab) value(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(b.t, err)
	return value
}

// await waits, through any loading of pages, until an expression has a value.
func (b *tab) await(expression, wanted string) {
	b.t.Helper()
	require.EventuallyWithT(b.t, func(t *assert.CollectT) {
		value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
		require.NoError(t, err)
		require.Equal(t, wanted, value, expression)
	}, patience, 20*time.Millisecond)
}

// reads waits until a text can be seen.
func (b *tab) reads(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.body.innerText.includes(%q)", text), "true")
}

// arrives waits until the tab is at an address, and live there.
func (b *tab) arrives(path string) {
	b.t.Helper()
	b.await("location.href", b.site.URL+"/"+path)
	b.awaitLive()
}
