package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestProgressSuitsWhereItGoes(t *testing.T) {
	for name, c := range map[string]struct {
		width int
		takes time.Duration
		want  string
	}{
		"quick, on a terminal": {80, 499 * time.Millisecond, ""},
		"quick, in a log":      {0, 4999 * time.Millisecond, ""},
		"on a terminal":        {80, 650 * time.Millisecond, strings.Repeat(eraseLine+"[0s] waiting: 3 left\ufffd[2J", 2) + eraseLine},
		"on a narrow one":      {13, 550 * time.Millisecond, eraseLine + "[0s] waiting" + eraseLine},
		"in a log":             {0, 66 * time.Second, strings.Repeat("waiting: 3 left\ufffd[2J\n", 2)},
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			p := &progress{out: &out, width: c.width, doing: "waiting"}
			end := p.start()
			p.set("3 left\x1b[2J")
			time.Sleep(c.takes)
			end()
			require.Equal(t, c.want, out.String(), name)
		})
	}
}
