package e2e_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
)

const secret = "hunter2"

func withEnviron(t *testing.T, program string, environ []string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), harness.Program(program), args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(harness.Environ(), environ...)
	return cmd
}

func TestNoPasswordReachesAnErrorOrTheHelp(t *testing.T) {
	t.Parallel()
	s := newSecured(t, false)
	s.startEtcd()
	s.enable("user=ana")
	inURL := strings.Replace(s.endpoint, "//", "//ana:"+secret+"@", 1)
	inEnviron := []string{"COORD_PASSWORD=" + secret, "COORD_USER=ana:" + secret, "COORD_ENDPOINTS=" + inURL, "COORDINATOR_PASSWORD=" + secret}
	for _, c := range []struct {
		environ    []string
		line, says string
	}{
		{inEnviron, "coordctl --help", "--password-file"},
		{inEnviron, "coordctl worker --help", "--password-file"},
		{inEnviron, "coordctl help get", "--password-file"},
		{inEnviron, "coordinator --help", "--password-file"},
		{inEnviron, "coordctl status", "--endpoints: a URL cannot hold a user or a password"},
		{nil, "coordctl status --endpoints " + strings.TrimPrefix(inURL, "http://"), "a URL cannot hold"},
		{nil, "coordinator --endpoints " + inURL, "a URL cannot hold"},
		{nil, "coordinator --listen-client-urls " + inURL, "a URL cannot hold"},
		{nil, "coordinator " + inURL, "unexpected argument"},
		{nil, "coordctl --pasword " + secret + " status", "unknown flag --pasword; did you mean --password?"},
		{nil, "coordctl status ---password=" + secret, "bad flag syntax"},
		{nil, "coordctl status --dial-timeout --password=" + secret, "invalid value"},
		{nil, "coordctl status --log-level --user=ana:" + secret, "--log-level"},
		{nil, "coordctl status --user ana --password-file " + secret, "--password-file: no such file"},
		{nil, "coordctl status --log-level trace --user ana:" + secret, `as "ana": .*authentication failed`},
		{nil, "coordctl status --log-level trace --password x --user ana:" + secret, `as "ana": .*authentication failed`},
		{nil, "coordctl worker --name w --log-level trace --user ana --password " + secret, "authentication failed"},
		{nil, "coordinator --log-level trace --dial-timeout 1m --endpoints " + s.endpoint + " --user ana:" + secret, "authentication failed"},
	} {
		words := strings.Fields(c.line)
		environ := append([]string{"COORD_ENDPOINTS=" + s.endpoint, "COORD_DIAL_TIMEOUT=1m"}, c.environ...)
		printed, _ := withEnviron(t, words[0], environ, words[1:]...).CombinedOutput()
		require.Regexp(t, c.says, string(printed), c.line)
		require.NotContains(t, string(printed), secret, c.line)
	}
}

func TestNoPasswordReachesALogOrAChild(t *testing.T) {
	t.Parallel()
	s, out := newSecured(t, false), t.TempDir()
	s.startEtcd()
	require.NoError(t, os.Mkdir(s.passwords, 0o700))
	for _, account := range []string{"c", "w", "root"} {
		require.NoError(t, os.WriteFile(filepath.Join(s.passwords, account), []byte(secret), 0o600))
	}
	s.expect("", `{kind: PartitionSet, name: s, params: {PATH: /nowhere, "a=b": c, max_size: "1", text: "x\nCOORD_TOKEN=1"},
		partitions: [{name: p, params: {max-size: "2"}}]}`, "apply -f -", 0, "")
	s.enable("coordinator=c worker=w")
	coordinator := s.startCoordinator("--log-level", "trace")

	// The command's parent is its watchdog.
	const script = `cat /proc/$$/cmdline /proc/$PPID/cmdline /proc/$PPID/environ > "$OUT/around"; cat /proc/$$/environ > "$OUT/environ"; echo ran >&2; exec sleep 600`
	w := withEnviron(t, "coordctl", []string{
		"OUT=" + out, "COORD_PASSWORD=" + secret, "COORD_USER=w", "ETCDCTL_USER=w:" + secret, "VAULTED=" + secret,
		"COORDINATOR_PASSWORD=not-" + secret,
		"COORD_ENDPOINTS=" + strings.Replace(s.endpoint, "//", "//w:"+secret+"@", 1),
	}, "worker", "--name", "w", "--endpoints", s.endpoint, "--password", secret, "--dial-timeout", "1m", "--log-level", "trace",
		"--handover-timeout", "1ms", "--state-dir", filepath.Join(out, "state", "w"), "--", "sh", "-c", script)
	log, err := os.Create(filepath.Join(out, "log"))
	require.NoError(t, err)
	defer log.Close()
	w.Stdout, w.Stderr = log, log
	require.NoError(t, w.Start())
	harness.Eventually(t, "the command has run", func() bool { return strings.Contains(readFile(t, log.Name()), "\nran\n") })
	require.NoError(t, w.Process.Signal(syscall.SIGTERM))
	require.NoError(t, w.Wait())

	around, environ := readFile(t, filepath.Join(out, "around")), readFile(t, filepath.Join(out, "environ"))
	require.Contains(t, around, "worker-watchdog")
	for _, text := range []string{around, environ, readFile(t, log.Name()), coordinator.Log()} {
		require.NotContains(t, text, secret)
	}
	variables := strings.Split(environ, "\x00")
	require.Subset(t, variables, []string{
		"PATH=" + os.Getenv("PATH"), "COORD_PARAM_PATH=/nowhere", "COORD_PARAM_A_B=c", "COORD_PARAM_MAX_SIZE=2", "COORD_PARAM_TEXT=x\nCOORD_TOKEN=1",
	})
	require.NotContains(t, variables, "COORD_TOKEN=1")
	require.DirExists(t, filepath.Join(out, "state", "w", "s", "p"))
	require.NoError(t, filepath.WalkDir(filepath.Join(out, "state"), func(path string, _ fs.DirEntry, err error) error {
		requirePrivate(t, path)
		return err
	}))
	for params, says := range map[string]string{`{a: x, A: y}`: "would both reach a command as COORD_PARAM_A", `{a: "x\0PATH=/"}`: "holds a zero byte"} {
		s.expect("", fmt.Sprintf("{kind: Job, name: j, groups: [{name: g, params: %s}]}", params), "plan --offline -f -", 2, says)
	}
}
