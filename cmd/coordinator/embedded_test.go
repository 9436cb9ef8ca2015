package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/embedded"
)

// configOf reads flags, and starts nothing.
func configOf(line string) (config embedded.Config, err error) {
	app := &cli.App{Flags: append(embeddedFlags(), insecureFlag()), Writer: io.Discard, Action: func(c *cli.Context) (err error) {
		config, err = embeddedConfig(c)
		return err
	}}
	err = app.Run(strings.Fields("coordinator " + line))
	return config, err
}

func TestEachListenerIsLetOffByItself(t *testing.T) {
	for line, want := range map[string][2]bool{
		"": {}, "--listen-insecurely http": {}, "--listen-insecurely peers": {false, true}, "--listen-insecurely clients,peers": {true, true},
	} {
		config, err := configOf(line)
		require.NoError(t, err)
		require.Equal(t, want, [2]bool{config.InsecureClients, config.InsecurePeers}, line)
	}
}

func TestBadEmbeddedFlagsAreNamed(t *testing.T) {
	for _, line := range []string{
		"--listen-insecurely all", "--quota-backend-bytes 8", "--quota-backend-bytes -1", "--quota-backend-bytes 9EiB",
		"--initial-cluster-state old", "--auto-compaction-retention 0s",
	} {
		_, err := configOf(line)
		require.ErrorContains(t, err, strings.Fields(line)[0], line)
	}
}
