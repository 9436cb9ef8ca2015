package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"go.etcd.io/etcd/client/pkg/v3/transport"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/internal/listen"
	"github.com/coordinator/coordinator/internal/suggest"
)

const insecureName = "listen-insecurely"

// tlsFlags are etcd's, and the same again for --http.
func tlsFlags(kind listen.Kind, category string) []cli.Flag {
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

func tlsInfo(c *cli.Context, kind listen.Kind) transport.TLSInfo {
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

func insecureFlag() cli.Flag {
	return &cli.StringSliceFlag{
		Name: insecureName, Usage: "let `LISTENERS` (clients, peers, http) leave loopback without TLS and authentication",
		Action: func(c *cli.Context, _ []string) error {
			kinds := []string{string(listen.Clients), string(listen.Peers), string(listen.HTTP)}
			for _, kind := range command.List(c, insecureName) {
				if !slices.Contains(kinds, kind) {
					return command.Usagef("--%s: %w", insecureName, suggest.Unknown("listener", kind, kinds))
				}
			}
			return nil
		},
	}
}

func insecure(c *cli.Context, kind listen.Kind) bool {
	return slices.Contains(command.List(c, insecureName), string(kind))
}
