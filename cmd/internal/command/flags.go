package command

import (
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/connect"
	"github.com/coordinator/coordinator/coordination/records"
)

// Flags returns the flags for reaching a cluster, as etcdctl spells them, and for logging.
func Flags(endpointsUsage string) []cli.Flag {
	const category = "Connection:"
	text := func(name, value, usage string) cli.Flag {
		return &cli.StringFlag{Name: name, Value: value, Usage: usage, Category: category}
	}
	return append([]cli.Flag{
		&cli.StringSliceFlag{Name: "endpoints", Usage: endpointsUsage, Category: category},
		text("prefix", records.DefaultPrefix, "`PREFIX` of the cluster's keys"),
		text("cacert", "", "verify etcd with the CA bundle in `FILE`"),
		text("cert", "", "identify to etcd with the certificate in `FILE`"),
		text("key", "", "`FILE` with the key of --cert"),
		text("user", "", "etcd `NAME[:PASSWORD]`"),
		text("password", "", "`PASSWORD` of --user, which others on the machine can see; prefer --password-file"),
		text("password-file", "", "`FILE` with the password of --user"),
		&cli.BoolFlag{
			Name: "insecure-skip-tls-verify", Usage: "trust any certificate",
			Category: category,
		},
		&cli.DurationFlag{
			Name: "dial-timeout", Value: 2 * time.Second, Usage: "`TIME` to wait for a connection",
			Category: category, Action: Positive("dial-timeout"),
		},
	}, logFlags()...)
}

// Positive checks a duration flag.
func Positive(name string) func(*cli.Context, time.Duration) error {
	return func(_ *cli.Context, d time.Duration) error {
		if d <= 0 {
			return Usagef("--%s must be above zero", name)
		}
		return nil
	}
}

// Connection reads the flags for reaching etcd.
func Connection(c *cli.Context) (connect.Config, error) {
	config := connect.Config{
		Endpoints: List(c, "endpoints"), DialTimeout: c.Duration("dial-timeout"),
		CACert: c.String("cacert"), Cert: c.String("cert"), Key: c.String("key"), SkipTLSVerify: c.Bool("insecure-skip-tls-verify"),
	}
	var err error
	config.User, config.Password, err = login(c)
	return config, Usage(err)
}
