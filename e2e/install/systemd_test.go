package install_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func testSystemd(t *testing.T, programs string) {
	t.Parallel()
	s := systemd{shell: emptyFolder(t).finding(programs), network: network{}}
	s.run(`cp "$1"/systemd/*.env .
		for unit in "$1"/systemd/*.service; do sed "s|/usr/local/bin|$2|" "$unit" >"${unit##*/}"; done
		"$1"/certificate.sh tls coordinator a.example b.example c.example 127.0.0.1
		for account in root ops w1; do "$1"/certificate.sh tls $account; done
		mv tls/w1.pem tls/worker.pem && mv tls/w1.key tls/worker.key`, filepath.Join(checkout, "examples/deploy"), programs)
	t.Run("verify", func(t *testing.T) {
		if _, err := exec.LookPath("systemd-analyze"); err != nil {
			t.Skip("there is no systemd-analyze")
		}
		// It only warns of a setting that it does not know.
		require.NotContains(t, shell{t: t, dir: s.dir}.run("systemd-analyze verify ./*.service 2>&1"), "coordinator")
	})

	var endpoints []string
	for _, name := range []string{"a", "b", "c"} {
		s.startUnit("coordinator.service", name+".example", "NAME="+name, "URL=https://"+name+".example:2379")
		endpoints = append(endpoints, "https://"+s.address(name+".example", "2379"))
	}
	s.as("root", endpoints).run("coordctl roles --certificates --enable operator=ops worker=w1")
	stop := s.startUnit("coordinator-worker.service", "w1.example")
	ops := s.as("ops", endpoints)
	ops.run(`coordctl wait worker w1 --timeout 1m
		echo '{kind: PartitionSet, name: orders, partitions: 2, selector: {zone: a}, grace: 1m}' | coordctl apply -f - && coordctl wait --timeout 1m`)
	require.Equal(t, []string{"orders/0 on w1", "orders/1 on w1"}, places(assignments(ops)))
	stop()

	timeout, err := time.ParseDuration(s.settings("coordinator-worker.service", "TimeoutStopSec")[0] + "s")
	require.NoError(t, err)
	require.Greater(t, timeout, longestExit)
}

// A systemd runs the command lines of units on loopback, with its folder for /etc/coordinator.
type systemd struct {
	shell
	network
}

func (s systemd) settings(file, key string) (values []string) {
	for _, match := range regexp.MustCompile(`(?m)^`+key+`=(.*)$`).FindAllStringSubmatch(strings.ReplaceAll(s.read(file), "\\\n", " "), -1) {
		values = append(values, strings.Trim(strings.ReplaceAll(match[1], "/etc/coordinator/", ""), `"`))
	}
	require.NotEmpty(s.t, values, "%s has no %s", file, key)
	return values
}

func (s systemd) startUnit(unit, host string, edits ...string) (stop func()) {
	variables := map[string]string{"STATE_DIRECTORY": s.t.TempDir(), "CREDENTIALS_DIRECTORY": filepath.Join("credentials", host)}
	for _, edit := range edits {
		name, value, _ := strings.Cut(edit, "=")
		variables[name] = value
	}
	for _, credential := range s.settings(unit, "LoadCredential") {
		name, source, _ := strings.Cut(credential, ":")
		s.write(filepath.Join(variables["CREDENTIALS_DIRECTORY"], name), s.read(source))
	}
	line := os.Expand(s.settings(unit, "ExecStart")[0], func(name string) string {
		if value, given := variables[name]; given {
			return value
		}
		return s.settings(s.settings(unit, "EnvironmentFile")[0], name)[0]
	})
	return s.start(strings.Fields(s.translate(host, line))...)
}
