package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/coordinator/coordinator/internal/retry"
	"github.com/coordinator/coordinator/internal/words"
)

// A terminal has one line that is written over. Anything else gets a line now and then. Neither hears of work that is quick.
const (
	firstPause    = 500 * time.Millisecond
	terminalPause = 100 * time.Millisecond
	logPause      = 5 * time.Second
	// samePause is how long a log is left without a line that it has had.
	samePause = time.Minute
	eraseLine = "\r\x1b[K"
)

// A progress tells, on standard error, of work that is taking a while.
type progress struct {
	out io.Writer
	// width is that of the terminal, or 0 if there is none.
	width int
	doing string

	mutex        sync.Mutex
	detail, last string
	began, shown time.Time
}

// during shows progress until the work returns, which must print nothing itself.
func during[T any](doing string, work func(*progress) (T, error)) (T, error) {
	p := &progress{out: os.Stderr, doing: doing}
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && os.Getenv("TERM") != "dumb" {
		p.width = width
	}
	defer p.start()()
	return work(p)
}

// waiting is during for a wait, which asks now and then how things stand.
func waiting[T any](ctx context.Context, doing string, ask func(context.Context) string, wait func() (T, error)) (T, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return during(doing, func(p *progress) (T, error) {
		go p.follow(ctx, ask)
		return wait()
	})
}

// follow spends no more than a tenth of its time in asking, since a large cluster has much to say.
func (p *progress) follow(ctx context.Context, ask func(context.Context) string) {
	for retry.Sleep(ctx, firstPause); ctx.Err() == nil; {
		began := time.Now()
		p.set(ask(ctx))
		retry.Sleep(ctx, max(time.Second, 10*time.Since(began)))
	}
}

func (p *progress) start() (end func()) {
	p.began = time.Now()
	ctx, cancel := context.WithCancel(context.Background())
	var drawing sync.WaitGroup
	drawing.Go(func() {
		first, pause := logPause, logPause
		if p.width > 0 {
			first, pause = firstPause, terminalPause
		}
		for retry.Sleep(ctx, first); ctx.Err() == nil; retry.Sleep(ctx, pause) {
			p.draw()
		}
	})
	return func() {
		cancel()
		if drawing.Wait(); p.width > 0 && p.last != "" {
			fmt.Fprint(p.out, eraseLine)
		}
	}
}

// set says how far the work has got.
func (p *progress) set(detail string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.detail = detail
}

// announce is set, for news that a log should have at once.
func (p *progress) announce(detail string) {
	p.set(detail)
	p.draw()
}

func (p *progress) draw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	line := words.Printable(inLocalTime(joinSome(": ", p.doing, p.detail)))
	if p.width > 0 {
		// A line that wrapped could not be erased.
		fmt.Fprintf(p.out, "%s%.*s", eraseLine, p.width-1, fmt.Sprintf("[%s] %s", brief(time.Since(p.began).Truncate(time.Second)), line))
	} else if line != p.last || time.Since(p.shown) >= samePause {
		fmt.Fprintln(p.out, line)
		p.shown = time.Now()
	}
	p.last = line
}
