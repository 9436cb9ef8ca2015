package main

import (
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/embedded"
	"github.com/coordinator/coordinator/internal/listen"
	"github.com/coordinator/coordinator/internal/suggest"
)

const (
	leastQuota = 1 << 20
	// etcd maps a tenth more than the quota into memory when it starts.
	mostQuota = 1 << 40
)

// embeddedFlags are spelt as etcd's are.
func embeddedFlags() []cli.Flag {
	const category = "Embedded etcd:"
	text := func(name, value, usage string) cli.Flag {
		return &cli.StringFlag{Name: name, Value: value, Usage: usage, Category: category}
	}
	list := func(name, usage string, values ...string) cli.Flag {
		return &cli.StringSliceFlag{Name: name, Value: cli.NewStringSlice(values...), Usage: usage, Category: category}
	}
	return slices.Concat([]cli.Flag{
		text("data-dir", "coordinator-data", "`FOLDER` for etcd's data"),
		list("listen-client-urls", "`URLS` for workers and coordctl", connect.DefaultEndpoint),
		list("listen-peer-urls", "`URLS` for other members", "http://127.0.0.1:2380"),
		list("advertise-client-urls", "`URLS` by which workers and coordctl reach this member, if not where it listens"),
		list("initial-advertise-peer-urls", "`URLS` by which other members reach this one, if not where it listens"),
		text("initial-cluster", "", "every member, as `NAME=PEER-URL,…`"),
		text("initial-cluster-state", "new", "`STATE`: new, or existing to join after 'coordctl member add'"),
		text("quota-backend-bytes", humanize.IBytes(uint64(embedded.DefaultQuota)), "the most that the database may take, in `BYTES` or as in 8GiB"),
		&cli.DurationFlag{
			Name: "auto-compaction-retention", Value: embedded.DefaultHistory, Usage: "`TIME` for which old revisions are kept",
			Category: category, Action: command.Positive("auto-compaction-retention"),
		},
		&cli.UintFlag{Name: "auth-token-ttl", Usage: "`SECONDS` after which an unused login expires", DefaultText: "300", Category: category},
	}, command.TLSFlags(listen.Clients, "TLS for etcd's clients:"), command.TLSFlags(listen.Peers, "TLS between etcd's members:"))
}

func embeddedConfig(c *cli.Context) (embedded.Config, error) {
	quota, err := humanize.ParseBytes(c.String("quota-backend-bytes"))
	if err != nil || quota < leastQuota || quota > mostQuota {
		return embedded.Config{}, command.Usagef("--quota-backend-bytes: %q is not a size from %s to %s",
			c.String("quota-backend-bytes"), humanize.IBytes(leastQuota), humanize.IBytes(mostQuota))
	}
	state, states := c.String("initial-cluster-state"), []string{"new", "existing"}
	if !slices.Contains(states, state) {
		return embedded.Config{}, command.Usage(suggest.Unknown("--initial-cluster-state", state, states))
	}
	return embedded.Config{
		DataDir: c.String("data-dir"), InitialCluster: c.String("initial-cluster"), Join: state == "existing",
		ListenClientURLs: command.List(c, "listen-client-urls"), ListenPeerURLs: command.List(c, "listen-peer-urls"),
		AdvertiseClientURLs: command.List(c, "advertise-client-urls"), AdvertisePeerURLs: command.List(c, "initial-advertise-peer-urls"),
		ClientTLS: command.TLSInfo(c, listen.Clients), PeerTLS: command.TLSInfo(c, listen.Peers),
		InsecureClients: command.Insecure(c, listen.Clients), InsecurePeers: command.Insecure(c, listen.Peers),
		Quota: int64(quota), History: c.Duration("auto-compaction-retention"), AuthTokenTTL: time.Duration(c.Uint("auth-token-ttl")) * time.Second,
	}, nil
}

func insecureFlag() cli.Flag { return command.InsecureFlag(listen.Clients, listen.Peers, listen.HTTP) }
