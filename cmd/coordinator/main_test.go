package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/cmd/internal/commandtest"
)

var program = commandtest.Program{New: newApp}

func TestItHasExamplesThatParse(t *testing.T) { program.CheckExamples(t) }

func TestEveryFlagHasAVariable(t *testing.T) { program.CheckVariables(t) }

func TestOfCoordctlsVariablesItReadsOnlyThePrefix(t *testing.T) {
	for _, variable := range []string{"COORD_ENDPOINTS", "COORD_USER", "COORD_PASSWORD", "COORD_CERT", "COORD_LOG_LEVEL", "COORD_PREFIX"} {
		t.Setenv(variable, "/other/")
	}
	c, err := program.Parse("coordinator")
	require.NoError(t, err)
	require.Equal(t, []string{"prefix"}, c.FlagNames())
	require.Equal(t, "/other/", c.String("prefix"))
}
