package manual_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
)

// A reader follows one page from top to bottom, in a folder that has only a copy of examples.
type reader struct {
	t        *testing.T
	page     *page
	patience time.Duration // for a cluster to come to what the page shows
	terminal *terminal
	ports    ports
	jobs     map[string]job // by process id
}

// A job is a process that a step left in the background.
type job struct {
	step    step
	outcome outcome
}

func newReader(t *testing.T, p *page, patience time.Duration) *reader {
	t.Helper()
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(folder, "examples"), os.DirFS(filepath.Join(checkout, "examples"))))
	r := &reader{t: t, page: p, patience: patience, ports: ports{}, jobs: map[string]job{}}
	r.terminal = openTerminal(t, folder, slices.Concat(r.ports.defaults(), toolchain(t), []string{
		"PATH=" + strings.Join([]string{harness.Program(""), filepath.Join(checkout, "e2e/manual/testdata/bin"), os.Getenv("PATH")}, ":"),
		"HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "TZ=UTC", "GORACE=atexit_sleep_ms=0",
		// A busy machine may take longer than the defaults allow.
		"COORD_DIAL_TIMEOUT=" + patience.String(), "COORD_COMMAND_TIMEOUT=" + patience.String(),
	}))
	return r
}

// toolchain has the variables that let the scripts in testdata/bin build from the checkout, with the developer's caches.
func toolchain(t *testing.T) []string {
	t.Helper()
	settings := []string{"GOROOT", "GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED"}
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"env"}, settings...)...).Output()
	require.NoError(t, err)
	for i, value := range strings.Split(string(out), "\n")[:len(settings)] {
		settings[i] += "=" + value
	}
	return append(settings, "GOPROXY=off", "MANUAL_CHECKOUT="+checkout, "MANUAL_PATH="+os.Getenv("PATH"), "MANUAL_HOME="+os.Getenv("HOME"))
}

// follow stops at the first thing that goes wrong, since the rest of a page builds on it.
func (r *reader) follow() error {
	for _, b := range r.page.blocks {
		if err := r.followBlock(b); err != nil {
			return errors.Join(err, r.checkJobs())
		}
	}
	return r.checkJobs()
}

func (r *reader) followBlock(b block) error {
	fromStdin := func(command string) error {
		return r.take(step{excerpt: excerpt{b.line, command + " <<'END OF BLOCK'\n" + b.text + "END OF BLOCK"}})
	}
	switch b.treatment() {
	case saved:
		return fromStdin("cat >" + b.file())
	case planned:
		return fromStdin("coordctl plan --offline -f -")
	case run:
		steps, err := b.steps()
		for _, s := range steps {
			if err := r.take(s); err != nil {
				return err
			}
		}
		return r.page.fault(b.excerpt, err)
	default:
		return nil
	}
}

func (r *reader) take(s step) error {
	var o outcome
	began, err := time.Now(), confined(s)
	if err == nil && s.interrupted() {
		o, err = r.watch(s)
	} else if err == nil {
		o, err = r.enter(s)
	}
	if err != nil {
		return r.page.fault(s.excerpt, fmt.Errorf("$ %s\n%w", s.text, err))
	}
	r.t.Logf("line %d took %v\n$ %s\n%s", s.line, time.Since(began).Round(time.Millisecond), s.text, r.ports.swapBack(o.output()))
	return nil
}

func (r *reader) enter(s step) (outcome, error) {
	for deadline := time.Now().Add(r.patience); ; time.Sleep(200 * time.Millisecond) {
		o, err := r.start(s, s.text)
		if err != nil {
			return o, err
		}
		if err = r.judge(s, o); err == nil || !s.onlyLooks() || time.Now().After(deadline) {
			return o, err
		}
	}
}

// watch lets a command run until it has printed what the page shows, and interrupts it.
func (r *reader) watch(s step) (outcome, error) {
	o, err := r.start(s, s.text+" &")
	if err != nil {
		return o, err
	}
	s.shown = append(slices.Clone(s.shown[:len(s.shown)-1]), "…")
	for deadline := time.Now().Add(harness.Patience); r.judge(s, o) != nil && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	verdict := r.judge(s, o)
	_, err = r.terminal.enter("kill $! && wait $!")
	return o, errors.Join(verdict, err)
}

// start types a step's command, and keeps the jobs that it leaves.
func (r *reader) start(s step, command string) (outcome, error) {
	o, err := r.terminal.enter(r.ports.swap(command))
	if err != nil {
		clear(r.jobs) // the shell will answer no more
	}
	for _, id := range o.jobs {
		if _, known := r.jobs[id]; !known {
			r.jobs[id] = job{s, o}
		}
	}
	return o, err
}

const bySignal = 128 // a shell adds this to the number of the signal that ended a process

func (r *reader) judge(s step, o outcome) error {
	status, output := o.status, r.ports.swapBack(o.output())
	if !s.checked {
		status = cmp.Or(status, o.failure)
	}
	if status == bySignal+int(syscall.SIGPIPE) { // as before head
		status = 0
	}
	if (status != 0) != s.fails() {
		return fmt.Errorf("it exited with %d, and printed:\n%s", status, output)
	}
	if s.checked && !shows(s.shown, output) {
		return fmt.Errorf("the page shows:\n%s\nbut it printed:\n%s", strings.Join(s.shown, "\n"), output)
	}
	return nil
}

// checkJobs finds the background processes that have failed by themselves.
func (r *reader) checkJobs() (faults error) {
	for id, j := range r.jobs {
		o, err := r.terminal.enter(fmt.Sprintf("kill -0 %s || wait %[1]s", id))
		if err != nil {
			return err
		}
		r.t.Logf("line %d left process %s in the background, and has printed:\n%s", j.step.line, id, j.outcome.output())
		awaited := strings.Contains(o.output(), "not a child") // by the page, so bash has forgotten it
		if o.status != 0 && o.status < bySignal && !awaited {
			err = fmt.Errorf("$ %s\nin the background, it exited with %d, and printed:\n%s", j.step.text, o.status, j.outcome.output())
			faults = errors.Join(faults, r.page.fault(j.step.excerpt, err))
		}
	}
	return faults
}
