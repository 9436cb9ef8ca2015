package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/mattn/go-isatty"

	"github.com/coordinator/coordinator/scheduling/replay"
)

// A terminal has one line that is written over. Anything else gets a line now and then, and so none from a quick replay.
const (
	terminalPause = 100 * time.Millisecond
	logPause      = 5 * time.Second
	eraseLine     = "\r\x1b[K"
)

type progress struct {
	out      io.Writer
	terminal bool
	shown    time.Time
}

func newProgress() *progress {
	return &progress{out: os.Stderr, terminal: isatty.IsTerminal(os.Stderr.Fd()) && os.Getenv("TERM") != "dumb", shown: time.Now()}
}

func (p *progress) show(now replay.Progress) {
	pause, before, after := logPause, "", "\n"
	if p.terminal {
		pause, before, after = terminalPause, eraseLine, ""
	}
	if time.Since(p.shown) >= pause {
		p.shown = time.Now()
		fmt.Fprintf(p.out, "%s%d%% at %v: %d of %d jobs ended, %d running, %d waiting%s",
			before, 100*now.Ended/now.Jobs, replay.Seconds(now.At.Seconds()), now.Ended, now.Jobs, now.Running, now.Waiting, after)
	}
}

func (p *progress) end() {
	if p.terminal {
		fmt.Fprint(p.out, eraseLine)
	}
}
