package command

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"go.etcd.io/etcd/client/pkg/v3/transport"

	"github.com/coordinator/coordinator/internal/listen"
	"github.com/coordinator/coordinator/internal/suggest"
)

const insecureName = "listen-insecurely"

// TLSFlags are etcd's, and the same again for --http.
func TLSFlags(kind listen.Kind, category string) []cli.Flag {
	prefix := kind.FlagPrefix()
	file := func(name, usage string) cli.Flag {
		return &cli.StringFlag{Name: prefix + name, Usage: usage, Category: category}
	}
	flags := []cli.Flag{
		file("cert-file", "`FILE` with the certificate to serve"),
		file("key-file", "`FILE` with its key"),
		file("trusted-ca-file", "let in only those with a certificate from an authority in `FILE`"),
	}
	switch kind {
	case listen.Clients:
		return append(flags, &cli.BoolFlag{Name: "client-cert-auth", Usage: "also take a certificate's common name for the etcd user", Category: category})
	case listen.Peers:
		return append(flags,
			&cli.BoolFlag{Name: "peer-client-cert-auth", Usage: "require certificates, as --peer-trusted-ca-file does", Category: category},
			&cli.StringSliceFlag{Name: "peer-cert-allowed-cn", Usage: "the only common `NAMES` that members may have", Category: category})
	default:
		return flags
	}
}

// TLSInfo reads TLSFlags.
func TLSInfo(c *cli.Context, kind listen.Kind) transport.TLSInfo {
	prefix := kind.FlagPrefix()
	return transport.TLSInfo{
		CertFile: c.String(prefix + "cert-file"), KeyFile: c.String(prefix + "key-file"), TrustedCAFile: c.String(prefix + "trusted-ca-file"),
		ClientCertAuth: c.Bool(prefix + "client-cert-auth"), AllowedCNs: commaSeparated(c.StringSlice(prefix + "cert-allowed-cn")),
	}
}

// commaSeparated keeps the spaces that a common name may have.
func commaSeparated(values []string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' })
}

// InsecureFlag lifts the guard from some of a program's listeners.
func InsecureFlag(listeners ...listen.Kind) cli.Flag {
	var kinds []string
	for _, kind := range listeners {
		kinds = append(kinds, string(kind))
	}
	return &cli.StringSliceFlag{
		Name: insecureName, Usage: "let `LISTENERS` (" + strings.Join(kinds, ", ") + ") leave loopback without TLS and authentication",
		Action: func(c *cli.Context, _ []string) error {
			for _, kind := range List(c, insecureName) {
				if !slices.Contains(kinds, kind) {
					return Usagef("--%s: %w", insecureName, suggest.Unknown("listener", kind, kinds))
				}
			}
			return nil
		},
	}
}

// Insecure reads InsecureFlag.
func Insecure(c *cli.Context, kind listen.Kind) bool {
	return slices.Contains(List(c, insecureName), string(kind))
}

// HTTPFlags are --http, which serves some pages, its names and its TLS.
func HTTPFlags(pages string) []cli.Flag {
	return append(TLSFlags(listen.HTTP, "TLS for --http:"),
		&cli.StringFlag{Name: "http", Usage: "serve " + pages + " at `ADDRESS`, such as 127.0.0.1:8080"},
		&cli.StringSliceFlag{Name: "http-host", Usage: "`NAMES` that --http answers to without TLS, besides its own, localhost and any IP address"})
}

// Site reads HTTPFlags and InsecureFlag.
func Site(c *cli.Context) listen.Site {
	return listen.Site{Address: c.String("http"), Hosts: List(c, "http-host"), TLS: TLSInfo(c, listen.HTTP), Insecure: Insecure(c, listen.HTTP)}
}
