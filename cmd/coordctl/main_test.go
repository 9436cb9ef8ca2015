package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/cmd/internal/commandtest"
	"github.com/coordinator/coordinator/model"
)

var program = commandtest.Program{New: newApp, Arrange: flagsFirst}

func TestEveryCommandHasExamplesThatParse(t *testing.T) { program.CheckExamples(t) }

func TestEveryFlagHasAVariable(t *testing.T) { program.CheckVariables(t) }

func TestNoVariableHasTwoMeanings(t *testing.T) {
	meanings := map[string]string{}
	for _, s := range program.Settings() {
		for _, variable := range s.Variables {
			meaning := s.Command + " " + s.Flag.Names()[0]
			if global, is := meanings[variable]; !is || global != " "+s.Flag.Names()[0] {
				require.NotContains(t, meanings, variable, meaning)
				meanings[variable] = meaning
			}
		}
	}
	// These are what a worker tells its commands, any of which may run coordctl. One that ends in _ is a family.
	var given []string
	for _, file := range []string{"coordination/process/environ.go", "coordination/process/peers.go"} {
		source, err := os.ReadFile("../../" + file)
		require.NoError(t, err)
		given = append(given, regexp.MustCompile(`COORD_[A-Z_]+`).FindAllString(string(source), -1)...)
	}
	require.Contains(t, given, "COORD_SET")
	for _, name := range append(given, model.ParamVariable(""), model.DevicesVariable("")) {
		for variable := range meanings {
			require.False(t, variable == name || strings.HasSuffix(name, "_") && strings.HasPrefix(variable, name), "%s is also given to commands", variable)
		}
	}
}

func TestWhatIsTypedWinsOverAPasswordInTheEnvironment(t *testing.T) {
	file := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(file, []byte("in-file\n"), 0o600))
	t.Setenv("COORD_USER", "ana")
	t.Setenv("COORD_PASSWORD", "in-variable")
	for flags, expected := range map[string]string{"": "in-variable", "--user bo:typed": "typed", "--password-file " + file: "in-file"} {
		c, err := program.Parse(strings.Fields("coordctl status " + flags)...)
		require.NoError(t, err)
		config, err := command.Connection(c)
		require.NoError(t, err)
		require.Equal(t, expected, config.Password)
	}
}

func TestABadVariableIsNamedAndAnEmptyOneIsUnset(t *testing.T) {
	t.Setenv("COORD_WAIT_TIMEOUT", "soon")
	t.Setenv("COORD_WORKER_ACCEPT_JOBS", "")
	t.Setenv("COORD_WORKER_DEVICES", "gpu=0,1\nfpga=a")
	_, err := program.Parse("coordctl", "wait")
	require.ErrorContains(t, err, "COORD_WAIT_TIMEOUT: invalid value for --timeout")
	c, err := program.Parse("coordctl", "worker")
	require.NoError(t, err)
	require.True(t, c.Bool("accept-jobs"))
	require.Equal(t, []string{"gpu=0,1", "fpga=a"}, c.StringSlice("devices"))
}
