// Package testcert makes certificates while a test runs, so that none is kept in the repository.
package testcert

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A Pair is the PEM files of a certificate and its key.
type Pair struct{ Cert, Key string }

// An Authority signs certificates.
type Authority struct {
	// File is its own certificate, for --cacert and --trusted-ca-file.
	File string

	tb   testing.TB
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// NewAuthority makes an authority that nobody trusts yet.
func NewAuthority(tb testing.TB) *Authority {
	tb.Helper()
	a := &Authority{tb: tb, key: newKey(tb), cert: template("test authority")}
	a.cert.IsCA, a.cert.BasicConstraintsValid, a.cert.KeyUsage = true, true, x509.KeyUsageCertSign
	a.File = a.sign(a.cert, a.key).Cert
	return a
}

// Issue makes a certificate for a client, or for a server on loopback. etcd takes the common name for a user's.
func (a *Authority) Issue(commonName string) Pair {
	a.tb.Helper()
	cert := template(commonName)
	cert.KeyUsage, cert.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	cert.DNSNames, cert.IPAddresses = []string{"localhost"}, []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback}
	return a.sign(cert, newKey(a.tb))
}

// IssueForServer makes a certificate that is good only for a server, and only under one host name.
func (a *Authority) IssueForServer(host string) Pair {
	a.tb.Helper()
	cert := template(host)
	cert.KeyUsage, cert.ExtKeyUsage, cert.DNSNames = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, []string{host}
	return a.sign(cert, newKey(a.tb))
}

// ClientConfig trusts the authority, and offers any certificates given.
func (a *Authority) ClientConfig(pairs ...Pair) *tls.Config {
	a.tb.Helper()
	bundle, err := os.ReadFile(a.File)
	require.NoError(a.tb, err)
	config := &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
	require.True(a.tb, config.RootCAs.AppendCertsFromPEM(bundle))
	for _, pair := range pairs {
		cert, err := tls.LoadX509KeyPair(pair.Cert, pair.Key)
		require.NoError(a.tb, err)
		config.Certificates = append(config.Certificates, cert)
	}
	return config
}

func template(commonName string) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: commonName}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour)}
}

func newKey(tb testing.TB) *ecdsa.PrivateKey {
	tb.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(tb, err)
	return key
}

func (a *Authority) sign(cert *x509.Certificate, key *ecdsa.PrivateKey) Pair {
	a.tb.Helper()
	signed, err := x509.CreateCertificate(rand.Reader, cert, a.cert, key.Public(), a.key)
	require.NoError(a.tb, err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(a.tb, err)
	dir := a.tb.TempDir()
	pair := Pair{Cert: filepath.Join(dir, "cert.pem"), Key: filepath.Join(dir, "key.pem")}
	require.NoError(a.tb, os.WriteFile(pair.Cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	require.NoError(a.tb, os.WriteFile(pair.Key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), 0o600))
	return pair
}
