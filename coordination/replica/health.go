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
	"go.etcd.io/etcd/client/pkg/v3/transport"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/listen"
	"github.com/coordinator/coordinator/internal/retry"
)

// HTTP says where and how the health checks are served.
type HTTP struct {
	// Address is empty for nowhere.
	Address string
	// Callers need a certificate if TLS has a TrustedCAFile.
	TLS transport.TLSInfo
	// Insecure allows an address beyond loopback without TLS and such certificates.
	Insecure bool
}

func (h HTTP) check() error {
	if err := listen.HTTP.CheckFiles(h.TLS); err != nil {
		return err
	}
	if h.Address == "" {
		if !h.TLS.Empty() {
			return listen.HTTP.Errorf("--http-cert-file needs --http")
		}
		return nil
	}
	host, _, err := net.SplitHostPort(h.Address)
	if err != nil {
		return listen.HTTP.Errorf("%w", err)
	}
	if h.Insecure {
		return nil
	}
	return listen.HTTP.Guard(h.Address, host,
		listen.Protection{Name: "TLS (--http-cert-file and --http-key-file)", Present: !h.TLS.Empty()},
		listen.Protection{Name: "authentication (--http-trusted-ca-file)", Present: h.TLS.TrustedCAFile != ""})
}

// health serves /livez, and /readyz, which passes while the replica leads or stands by.
type health struct {
	name    string
	server  http.Server
	cluster atomic.Pointer[admin.Client]
}

func serveHealth(ctx context.Context, config Config) (*health, error) {
	h := &health{name: config.Name}
	if err := config.HTTP.check(); err != nil || config.HTTP.Address == "" {
		return h, err
	}
	serve := h.server.Serve
	if !config.HTTP.TLS.Empty() {
		var err error
		if h.server.TLSConfig, err = config.HTTP.TLS.ServerConfig(); err != nil {
			return nil, listen.HTTP.Errorf("%w", err)
		}
		serve = func(listener net.Listener) error { return h.server.ServeTLS(listener, "", "") }
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.HTTP.Address)
	if err != nil {
		return nil, fmt.Errorf("serve HTTP: %w", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) { answer(w, nil) })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) { answer(w, h.ready(r.Context())) })
	h.server.Handler, h.server.ReadHeaderTimeout, h.server.IdleTimeout = routes, 5*time.Second, time.Minute
	h.server.ErrorLog = config.Logger.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Warn})
	go func() {
		if err := serve(listener); !errors.Is(err, http.ErrServerClosed) {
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
