// Package dashboard serves read-only pages on a cluster. They are made from a coordinator's mirror, and only while someone looks.
package dashboard

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/mirror"
	"github.com/coordinator/coordinator/internal/retry"
)

// Config describes a dashboard.
type Config struct {
	// Name is that of the coordinator that serves it.
	Name string
	Keys records.Keys
	// Mirror has every key of the cluster.
	Mirror *mirror.Mirror
	// Storage, if set, tells without waiting how full etcd last was. It gives nil if that is not known.
	Storage func() *admin.Storage
	Logger  hclog.Logger
}

const (
	// Pages are made again no more often than this, however many ask for them.
	shortestTick = 400 * time.Millisecond
	// Work is followed by a rest of this many times its length, so that a busy cluster's pages leave the processor to the leader.
	restFactor = 4
	// So many pages are made in one tick. More wait for the next, or a crawler would put that off for ever.
	pagesPerTick = 64
	// A page repeats its query in many links, and is kept. Any two names fit in this many bytes.
	longestQuery = 4 << 10
	// All that was kept for the pages is dropped once nobody has asked for this long.
	forgetAfter = time.Minute
)

// A Dashboard is an http.Handler.
type Dashboard struct {
	http.Handler
	config Config

	mu sync.Mutex
	// view is nil while nobody looks.
	view   *view
	forget *time.Timer
	// made has the pages of this tick, by address, and worked is the time that has gone into them.
	made   map[string]*response
	ticked time.Time
	worked time.Duration
}

// New returns a dashboard, which does nothing until it is asked for a page.
func New(config Config) *Dashboard {
	d := &Dashboard{config: config}
	d.forget = time.AfterFunc(forgetAfter, d.Close)
	d.forget.Stop()
	routes := http.NewServeMux()
	routes.Handle("GET /static/", staticFiles())
	for path, build := range builders {
		routes.Handle("GET /"+path, d.serve(build))
	}
	d.Handler = confine(routes)
	return d
}

// Close drops all that is kept for the pages. Another request would bring it back.
func (d *Dashboard) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.forget.Stop()
	d.drop()
	d.made = nil
}

func (d *Dashboard) drop() {
	if d.view != nil {
		d.view.close()
		d.view = nil
	}
}

// builders are by path. All paths are at one level, so that links are relative and work behind a proxy.
var builders = map[string]builder{
	"{$}": overviewPage, "search": searchPage, "decisions": decisionsPage,
	"workers": workersPage, "worker": workerPage,
	"sets": setsPage, "set": setPage, "partition": partitionPage,
	"jobs": jobsPage, "job": jobPage,
	"queues": queuesPage, "queue": queuePage,
	"reservations": reservationsPage, "reservation": reservationPage,
}

type builder func(*view, address) (page, error)

func (d *Dashboard) serve(build builder) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.URL.RawQuery) > longestQuery {
			http.Error(w, "the address is too long", http.StatusRequestURITooLong)
		} else if made := d.respond(r.Context(), addressOf(r.URL), build); made != nil {
			made.write(w, r)
		}
	})
}

// respond gives nil if the caller leaves while it waits for a tick.
func (d *Dashboard) respond(ctx context.Context, at address, build builder) *response {
	for {
		// What is worked out is shared, so it must not end with the request that began it.
		made, rest := d.findOrMake(context.WithoutCancel(ctx), at, build)
		if made != nil || !retry.Sleep(ctx, rest) {
			return made
		}
	}
}

// findOrMake gives a page, or else how long it is until the next tick.
func (d *Dashboard) findOrMake(ctx context.Context, at address, build builder) (_ *response, rest time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.forget.Reset(forgetAfter)
	began := time.Now()
	rest = d.ticked.Add(max(shortestTick, (1+restFactor)*d.worked)).Sub(began)
	due := d.made == nil || rest <= 0
	if due {
		d.made, d.ticked, d.worked = map[string]*response{}, began, 0
	} else if made := d.made[at.String()]; made != nil || len(d.made) == pagesPerTick {
		return made, rest
	}
	if d.view == nil {
		d.view = newView(ctx, &d.config)
		// The first reading is owed no rest, or a page would be stale just as it was opened.
		if d.view.catchUp(ctx); d.view.broken == nil {
			began, d.ticked = time.Now(), time.Now()
		}
	} else if due {
		d.view.catchUp(ctx)
	}
	made := d.view.render(at, build)
	made.asOf, d.made[at.String()] = d.ticked, made
	d.worked += time.Since(began) - d.view.oracle.takeWaited()
	if d.view.broken != nil {
		d.drop()
	}
	return made, 0
}
