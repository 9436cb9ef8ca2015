package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/scheduling/replay"
)

func TestProgressIsShownNowAndThen(t *testing.T) {
	const line = "25% at 3h20m: 2 of 8 jobs ended, 1 running, 4 waiting"
	for _, c := range []struct {
		terminal bool
		pause    time.Duration
		want     string
	}{
		{true, 100 * time.Millisecond, "\r\x1b[K" + line + "\r\x1b[K"},
		{false, 5 * time.Second, line + "\n"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			p := progress{out: &out, terminal: c.terminal, shown: time.Now()}
			now := replay.Progress{At: 200 * time.Minute, Jobs: 8, Ended: 2, Running: 1, Waiting: 4}

			time.Sleep(c.pause - time.Millisecond)
			p.show(now)
			require.Empty(t, out.String())

			time.Sleep(time.Millisecond)
			p.show(now)
			p.show(now)
			p.end()
			require.Equal(t, c.want, out.String())
		})
	}
}
