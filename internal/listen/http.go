package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/hashicorp/go-hclog"
	"go.etcd.io/etcd/client/pkg/v3/transport"
)

// A Site says where and how a program serves HTTP.
type Site struct {
	// Address is empty for nowhere.
	Address string
	// If TLS has a TrustedCAFile, callers need a certificate for all but /livez and /readyz. A kubelet has none to give.
	TLS transport.TLSInfo
	// Hosts are the names that it answers to without TLS, besides that in Address, localhost and any IP address.
	Hosts []string
	// Insecure allows an address beyond loopback without TLS and such certificates.
	Insecure bool
}

// Check refuses settings that are unsafe or cannot work.
func (s Site) Check() error {
	if err := HTTP.CheckFiles(s.TLS); err != nil {
		return err
	}
	if s.Address == "" {
		if !s.TLS.Empty() {
			return HTTP.Errorf("--http-cert-file needs --http")
		}
		return nil
	}
	host, _, err := net.SplitHostPort(s.Address)
	if err != nil {
		return HTTP.Errorf("%w", err)
	}
	if s.Insecure {
		return nil
	}
	return HTTP.Guard(s.Address, host,
		Protection{Name: "TLS (--http-cert-file and --http-key-file)", Present: !s.TLS.Empty()},
		Protection{Name: "authentication (--http-trusted-ca-file)", Present: s.TLS.TrustedCAFile != ""})
}

// Serve answers /livez always, /readyz as ready says, and the rest with a handler, until stop is called.
// Anyone may call the first two, so ready must be cheap.
func (s Site) Serve(ctx context.Context, ready func() error, rest http.Handler, log hclog.Logger) (stop func(), err error) {
	if err := s.Check(); err != nil || s.Address == "" {
		return func() {}, err
	}
	server := &http.Server{
		Handler: s.routes(ready, rest), ReadHeaderTimeout: 5 * time.Second, IdleTimeout: time.Minute,
		ErrorLog: log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Warn}),
	}
	serve := server.Serve
	if !s.TLS.Empty() {
		if server.TLSConfig, err = s.TLS.ServerConfig(); err != nil {
			return nil, HTTP.Errorf("%w", err)
		}
		if s.TLS.TrustedCAFile != "" {
			server.TLSConfig.ClientAuth = tls.VerifyClientCertIfGiven
		}
		serve = func(listener net.Listener) error { return server.ServeTLS(listener, "", "") }
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Address)
	if err != nil {
		return nil, fmt.Errorf("serve HTTP: %w", err)
	}
	go func() {
		if err := serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("cannot serve HTTP", "error", err)
		}
	}()
	return func() { _ = server.Close() }, nil
}

func (s Site) routes(ready func() error, rest http.Handler) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		switch err := ready(); {
		case err == nil:
			_, _ = fmt.Fprintln(w, "ok")
		case s.refusal(r) == nil:
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		default:
			http.Error(w, "not ready", http.StatusServiceUnavailable)
		}
	})
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if err := s.refusal(r); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		rest.ServeHTTP(w, r)
	})
	return routes
}
