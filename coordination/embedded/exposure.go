package embedded

import (
	"bytes"
	"crypto/x509"
	"errors"
	"net/url"
	"slices"

	"github.com/coordinator/coordinator/internal/listen"
)

// guardClients takes a certificate or a password for authentication.
func (c Config) guardClients(urls []url.URL, asksForPasswords bool) (err error) {
	if c.InsecureClients {
		return nil
	}
	for _, u := range urls {
		err = errors.Join(err, listen.Clients.Guard(u.String(), u.Hostname(), encryption(listen.Clients, u), listen.Protection{
			Name:    "authentication (--client-cert-auth with --trusted-ca-file, or 'coordctl roles --enable' run on loopback first)",
			Present: asksForPasswords || isHTTPS(u) && c.ClientTLS.TrustedCAFile != "",
		}))
	}
	return err
}

// guardPeers is stricter, since no role limits a peer.
func (c Config) guardPeers(urls []url.URL) (err error) {
	if c.InsecurePeers {
		return nil
	}
	for _, u := range urls {
		err = errors.Join(err, listen.Peers.Guard(u.String(), u.Hostname(), encryption(listen.Peers, u), listen.Protection{
			Name: "authentication (--peer-trusted-ca-file)", Present: isHTTPS(u) && c.PeerTLS.TrustedCAFile != "",
		}, listen.Protection{
			Name:    "a way to tell peers from clients (--peer-cert-allowed-cn, or an authority that signs no client's certificate)",
			Present: len(c.PeerTLS.AllowedCNs) > 0 || !c.sharesAnAuthority(),
		}))
	}
	return err
}

func encryption(kind listen.Kind, u url.URL) listen.Protection {
	return listen.Protection{Name: "TLS (https:// with " + kind.Flag("cert-file") + " and " + kind.Flag("key-file") + ")", Present: isHTTPS(u)}
}

func (c Config) sharesAnAuthority() bool {
	// A file that is given has been checked, so an error means that there is none.
	ofClients, _ := listen.Clients.Authorities(c.ClientTLS)
	ofPeers, _ := listen.Peers.Authorities(c.PeerTLS)
	return slices.ContainsFunc(ofClients, func(client *x509.Certificate) bool {
		return slices.ContainsFunc(ofPeers, func(peer *x509.Certificate) bool {
			return bytes.Equal(client.RawSubjectPublicKeyInfo, peer.RawSubjectPublicKeyInfo) || client.CheckSignatureFrom(peer) == nil
		})
	})
}
