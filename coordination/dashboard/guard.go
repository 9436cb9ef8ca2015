package dashboard

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// guard keeps other web sites from reading the pages.
func guard(hosts []string, pages http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "private, no-cache")
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case r.TLS == nil && !isOurs(host, hosts): // with TLS, the browser has checked the name
			http.Error(w, fmt.Sprintf("the dashboard does not answer to the name %q; if that is its own, give it to --http-host", host), http.StatusForbidden)
		case isEmbedded(r):
			http.Error(w, "other sites may only link to the dashboard", http.StatusForbidden)
		default:
			pages.ServeHTTP(w, r)
		}
	})
}

// isOurs is false for a name that another site could own, and point at this address.
func isOurs(host string, allowed []string) bool {
	host = strings.TrimSuffix(host, ".")
	_, err := netip.ParseAddr(host)
	return err == nil || slices.ContainsFunc(slices.Concat(allowed, []string{"localhost"}), func(name string) bool { return strings.EqualFold(name, host) })
}

// isEmbedded finds another site's request for anything but a whole page. It could not read the answer, but could time it.
func isEmbedded(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Dest") != "document"
}
