package replica

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/retry"
)

// health serves /livez, and /readyz, which passes while the replica leads or stands by.
type health struct {
	name    string
	server  http.Server
	cluster atomic.Pointer[admin.Client]
}

func serveHealth(ctx context.Context, config Config) (*health, error) {
	h := &health{name: config.Name}
	if config.HTTP == "" {
		return h, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.HTTP)
	if err != nil {
		return nil, fmt.Errorf("serve HTTP: %w", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) { answer(w, nil) })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) { answer(w, h.ready(r.Context())) })
	h.server.Handler, h.server.ReadHeaderTimeout = routes, 5*time.Second
	h.server.ErrorLog = config.Logger.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Warn})
	go func() {
		if err := h.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			config.Logger.Error("cannot serve HTTP", "error", err)
		}
	}()
	return h, nil
}

func (h *health) close() { _ = h.server.Close() }

func (h *health) ready(ctx context.Context) error {
	cluster := h.cluster.Load()
	if cluster == nil {
		return errors.New("waiting for etcd")
	}
	ctx, cancel := context.WithTimeout(ctx, retry.AttemptTimeout)
	defer cancel()
	names, err := cluster.Coordinators(ctx)
	if err == nil && !slices.Contains(names, h.name) {
		return errors.New("not standing for election")
	}
	return err
}

func answer(w http.ResponseWriter, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok")
}
