// Package listen decides whether a listener is safe to open, and serves HTTP on one that is.
package listen

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"

	"go.etcd.io/etcd/client/pkg/v3/transport"
)

// A Kind is what a listener is for, as --listen-insecurely names it.
type Kind string

// The kinds of listener.
const (
	Clients Kind = "clients"
	Peers   Kind = "peers"
	HTTP    Kind = "http"
)

// ErrSettings marks settings for a listener that are unsafe or cannot work.
var ErrSettings = errors.New("cannot listen")

// Loopback reports whether only this machine can reach a host. No name is looked up, since the answer could change.
func Loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.Unmap().IsLoopback()
}

// Everywhere reports whether a host stands for all of a machine's addresses, and so is none that another can dial.
func Everywhere(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "" || err == nil && ip.Unmap().IsUnspecified()
}

// FlagPrefix begins the names of a kind's TLS flags.
func (k Kind) FlagPrefix() string {
	return map[Kind]string{Clients: "", Peers: "peer-", HTTP: "http-"}[k]
}

// Flag spells one of a kind's TLS flags.
func (k Kind) Flag(name string) string { return "--" + k.FlagPrefix() + name }

// CheckFiles refuses TLS settings that are incomplete or unreadable. etcd would find some of that out only as it serves.
func (k Kind) CheckFiles(info transport.TLSInfo) error {
	switch {
	case (info.CertFile == "") != (info.KeyFile == ""):
		return k.Errorf("%s and %s go together", k.Flag("cert-file"), k.Flag("key-file"))
	case info.TrustedCAFile == "" && (info.ClientCertAuth || len(info.AllowedCNs) > 0):
		// It would let in whatever the system's authorities have signed.
		return k.Errorf("checking certificates needs %s", k.Flag("trusted-ca-file"))
	case info.Empty() && info.TrustedCAFile != "":
		return k.Errorf("%s needs %s and %s", k.Flag("trusted-ca-file"), k.Flag("cert-file"), k.Flag("key-file"))
	case info.Empty():
		return nil
	}
	if _, err := (transport.TLSInfo{CertFile: info.CertFile, KeyFile: info.KeyFile}).ServerConfig(); err != nil {
		return k.Errorf("%s %s with %s %s: %w", k.Flag("cert-file"), info.CertFile, k.Flag("key-file"), info.KeyFile, err)
	}
	if info.TrustedCAFile == "" {
		return nil
	}
	_, err := k.Authorities(info)
	return err
}

// Authorities reads the certificates that a kind of listener trusts.
func (k Kind) Authorities(info transport.TLSInfo) ([]*x509.Certificate, error) {
	bundle, err := os.ReadFile(info.TrustedCAFile)
	if err != nil {
		return nil, k.Errorf("%s: %w", k.Flag("trusted-ca-file"), err)
	}
	var authorities []*x509.Certificate
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		authority, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, k.Errorf("%s %s: %w", k.Flag("trusted-ca-file"), info.TrustedCAFile, err)
		}
		authorities = append(authorities, authority)
	}
	if len(authorities) == 0 {
		return nil, k.Errorf("%s %s holds no certificate in PEM", k.Flag("trusted-ca-file"), info.TrustedCAFile)
	}
	return authorities, nil
}

// Errorf makes an ErrSettings.
func (k Kind) Errorf(format string, args ...any) error {
	return fmt.Errorf("%w for %s: %w", ErrSettings, k, fmt.Errorf(format, args...))
}

// A Protection is something that a listener beyond loopback must have.
type Protection struct {
	// Name also says how to get it.
	Name    string
	Present bool
}

// Guard refuses an address beyond loopback that lacks any of its protections.
func (k Kind) Guard(address, host string, protections ...Protection) error {
	var lacking []string
	for _, protection := range protections {
		if !protection.Present {
			lacking = append(lacking, protection.Name)
		}
	}
	if Loopback(host) || len(lacking) == 0 {
		return nil
	}
	return k.Errorf("%s is not on loopback, and lacks %s; on a network that you trust, pass --listen-insecurely %s", address, strings.Join(lacking, " and "), k)
}
