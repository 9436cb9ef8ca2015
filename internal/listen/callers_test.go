package listen

import (
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/client/pkg/v3/transport"
)

const secret = "what only some may read"

// call hands a request to a site that is not ready. Nothing is bound or dialled.
func call(t *testing.T, site Site, method, target string, change func(*http.Request)) (status int, body string) {
	t.Helper()
	request, answer := httptest.NewRequestWithContext(t.Context(), method, target, nil), httptest.NewRecorder()
	change(request)
	rest := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, secret) })
	site.routes(func() error { return errors.New(secret) }, rest).ServeHTTP(answer, request)
	return answer.Code, answer.Body.String()
}

func requireAdmitted(t *testing.T, admitted bool, site Site, origin string, change func(*http.Request)) {
	t.Helper()
	status, _ := call(t, site, "GET", origin+"/livez", change)
	require.Equal(t, http.StatusOK, status, "anyone may probe")
	status, reason := call(t, site, "GET", origin+"/readyz", change)
	require.Equal(t, http.StatusServiceUnavailable, status)
	require.Equal(t, admitted, reason == secret+"\n")
	status, body := call(t, site, "GET", origin+"/metrics", change)
	require.Equal(t, admitted, body == secret, body)
	require.Equal(t, admitted, status != http.StatusForbidden)
}

func TestWithoutTLSOnlyItsOwnNamesAreAnswered(t *testing.T) {
	site := Site{Address: "bound.test:8080", Hosts: []string{"given.test", "Pasted.test.:8080"}}
	for host, admitted := range map[string]bool{
		"127.0.0.1:8080": true, "[::1]:8080": true, "192.0.2.1": true, "localhost": true, "LOCALHOST.:1": true,
		"bound.test:8080": true, "given.test:443": true, "pasted.test": true,
		"rebound.test:8080": false, "localhost.rebound.test": false, "127.0.0.1.rebound.test": false, "x.given.test": false, "": false,
	} {
		t.Run(host, func(t *testing.T) {
			requireAdmitted(t, admitted, site, "", func(r *http.Request) { r.Host = host })
		})
	}
	requireAdmitted(t, false, Site{Address: ":8080"}, "", func(r *http.Request) { r.Host = "" })
	requireAdmitted(t, true, site, "https://any.test", func(*http.Request) {})
}

func TestOtherSitesMayOnlyLink(t *testing.T) {
	for destination, admitted := range map[string]bool{"document": true, "iframe": false, "empty": false} {
		requireAdmitted(t, admitted, Site{}, "http://localhost", func(r *http.Request) {
			r.Header.Set("Sec-Fetch-Site", "cross-site")
			r.Header.Set("Sec-Fetch-Dest", destination)
		})
	}
}

func TestOnlyTheProbesAreOpenWithoutACertificate(t *testing.T) {
	const origin = "https://localhost"
	site, anonymous := Site{TLS: transport.TLSInfo{TrustedCAFile: "viewers.pem"}}, func(*http.Request) {}
	requireAdmitted(t, true, site, origin, func(r *http.Request) { r.TLS.VerifiedChains = [][]*x509.Certificate{{{}}} })
	requireAdmitted(t, false, site, origin, anonymous)
	for _, path := range []string{
		"/", "/livez", "/livez/", "/LIVEZ", "/livez/metrics", "/livez/../metrics", "/livez/%2e%2e/metrics", "/livez%2f..%2fmetrics", "/readyz;/metrics",
		"//metrics", "/metrics?/livez", "/metrics/../readyz", "/%72eadyz", "/debug/pprof/livez",
	} {
		for _, method := range []string{"GET", "HEAD", "POST", "OPTIONS"} {
			_, body := call(t, site, method, origin+path, anonymous)
			require.NotContains(t, body, secret, "%s %s", method, path)
		}
	}
}
