package main

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/fatih/color"
	"github.com/stretchr/testify/require"
)

func TestColourKeepsColumnsInLine(t *testing.T) {
	rows := [][]string{{"NAME", "STATE", "NOTE"}, {"a", "live", "x"}, {"failed", "gone,awaited", ""}, {"c", "cordoned", "z"}}
	var without, with strings.Builder
	was := color.NoColor
	t.Cleanup(func() { color.NoColor = was })
	color.NoColor = true
	require.NoError(t, writeRows(&without, rows[0], rows))
	require.Equal(t, "NAME    STATE         NOTE\na       live          x\nfailed  gone,awaited  -\nc       cordoned      z\n", without.String())

	for _, c := range []*color.Color{heading, plain, good, underWay, bad} {
		c.EnableColor() // whatever NO_COLOR says here
		t.Cleanup(c.DisableColor)
	}
	color.NoColor = false
	require.NoError(t, writeRows(&with, rows[0], rows))
	require.Equal(t, without.String(), regexp.MustCompile("\x1b\\[[0-9]+m").ReplaceAllString(with.String(), ""))
	for _, cell := range []string{"[1mNAME", "[32mlive", "[31mgone", "[33mcordoned", "[39mfailed"} {
		require.Contains(t, with.String(), cell)
	}
	require.Same(t, plain, colourOf("EVENT", "12"))
	require.Same(t, plain, colourOf("ACTION", "joined"))
	require.Same(t, bad, colourOf("ACTION ", "lost   "))
}

func TestTimesInReasonsAreLocal(t *testing.T) {
	was := time.Local
	t.Cleanup(func() { time.Local = was })
	time.Local = time.FixedZone("", 3600)
	require.Equal(t, "partition 2030-01-01T00:00:00Z waits from 2030-01-01T01:00:00+01:00 to 2030-01-01T02:00:00.5+01:00",
		inLocalTime("partition 2030-01-01T00:00:00Z waits from 2030-01-01T00:00:00Z to 2030-01-01T01:00:00.5Z"))
}
