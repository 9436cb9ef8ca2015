package listen

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// refusal says why a caller may have nothing but the probes. It is nil for one that may have all.
func (s Site) refusal(r *http.Request) error {
	switch host := hostOf(r.Host); {
	case s.TLS.TrustedCAFile != "" && len(r.TLS.VerifiedChains) == 0:
		return errors.New("this needs a client certificate")
	case r.TLS == nil && !s.answersTo(host): // with TLS, a browser has checked the name
		return fmt.Errorf("this does not answer to the name %q; if that is its own, give it to --http-host", host)
	case isEmbedded(r):
		return errors.New("other sites may only link to this")
	default:
		return nil
	}
}

func hostOf(address string) string {
	return strings.TrimSuffix((&url.URL{Host: address}).Hostname(), ".")
}

// answersTo is false for a name that a web site could own, and point at this address.
func (s Site) answersTo(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || host != "" && slices.ContainsFunc(slices.Concat(s.Hosts, []string{"localhost", s.Address}), func(own string) bool {
		return strings.EqualFold(hostOf(own), host)
	})
}

// isEmbedded finds another site's request for anything but a whole page. It could not read the answer, but could time it.
func isEmbedded(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Dest") != "document"
}
