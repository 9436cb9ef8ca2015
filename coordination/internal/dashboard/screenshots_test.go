package dashboard

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

var screenshots = flag.String("screenshots", "", "save a picture of each page, in light and in dark, in this `folder`")

// tour has a page of each kind, on the showcase.
var tour = map[string]string{
	"overview": "", "search": "search?q=s", "decisions": "decisions",
	"workers": "workers", "worker": "worker?name=w-a1",
	"sets": "sets", "set": "set?name=orders", "partition": "partition?set=search-index&name=7",
	"jobs": "jobs", "job": "job?name=cy/sweep",
	"queues": "queues", "queue": "queue?name=root.data",
	"reservations": "reservations", "reservation": "reservation?name=ana/nightly",
}

func TestBrowserShowsEveryPageAtALaptopsWidth(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	require.Len(t, tour, len(builders))
	b := showcase(t).browse()
	for name, path := range tour {
		b.open(path)
		b.await(`document.querySelector(".working")`, "null")
		require.Empty(t, b.value(`[document.documentElement, ...document.querySelectorAll(".card")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.id || e.nodeName)`), "too wide in %s", name)
		require.Equal(t, "true", b.value(`document.querySelector(".top").offsetHeight < 60`), "the top bar is one line")
		if *screenshots != "" {
			b.save(name + "-light.png")
			b.press("t")
			b.save(name + "-dark.png")
			b.press("t")
		}
	}
}

func (b *tab) save(name string) {
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	require.NoError(b.t, err)
	require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, name), picture, 0o644))
}
