package replica

import (
	"context"
	"net/http"
	"net/http/pprof"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/coordination/internal/dashboard"
	"github.com/coordinator/coordinator/coordination/metrics"
	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/internal/listen"
	"github.com/coordinator/coordinator/internal/mirror"
)

// HTTP says where and how a replica serves its pages.
type HTTP = listen.Site

// A view is what the pages read the cluster through.
type view struct {
	name    string
	keys    records.Keys
	cluster *admin.Client
	// mirror has every key of the cluster. It is the leader's too, and may be yet to load.
	mirror *mirror.Mirror
	logger hclog.Logger
}

// pages is all that a replica serves but the health checks. It listens before etcd is up.
type pages struct {
	ofCluster atomic.Pointer[dashboard.Dashboard]
}

// open adds the pages that need etcd, until the context ends.
func (p *pages) open(ctx context.Context, v *view, figures *metrics.Metrics) {
	board := dashboard.New(dashboard.Config{Name: v.name, Keys: v.keys, Mirror: v.mirror, Storage: figures.Storage, Logger: v.logger})
	context.AfterFunc(ctx, board.Close)
	p.ofCluster.Store(board)
}

func (p *pages) handler(figures *metrics.Metrics, profiles bool) http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", figures.Handler())
	if profiles {
		// pprof.Cmdline is left out, since the command line may hold a password.
		routes.HandleFunc("GET /debug/pprof/", pprof.Index)
		routes.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		routes.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if ofCluster := p.ofCluster.Load(); ofCluster != nil {
			ofCluster.ServeHTTP(w, r)
		} else {
			http.Error(w, errNoEtcd.Error(), http.StatusServiceUnavailable)
		}
	})
	return routes
}
