// Package harness runs the built programs as separate processes on loopback, for tests and benchmarks.
package harness

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
)

var bin string

var packages = map[string]string{
	"coordinator": "./cmd/coordinator", "coordctl": "./cmd/coordctl", "kv": "./examples/kv", "etcd": "go.etcd.io/etcd/server/v3",
	"holder": "./e2e/chaos/holder",
}

// Main builds coordinator, coordctl and other programs, and runs the tests. Call it from TestMain. By default the
// others are the kv example and a stock etcd. If the tests have the race detector, so do the programs.
func Main(m *testing.M, others ...string) {
	if len(others) == 0 {
		others = []string{"kv", "etcd"}
	}
	var err error
	if bin, err = os.MkdirTemp("", "coordinator-e2e"); err == nil {
		err = build(append(others, "coordinator", "coordctl"))
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(bin)
	os.Exit(status)
}

func build(programs []string) error {
	_, here, _, _ := runtime.Caller(0)
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	for _, name := range programs {
		cmd := exec.Command("go", "build", fmt.Sprint("-race=", race), "-ldflags=-w", "-o", Program(name), packages[name])
		cmd.Dir = filepath.Join(filepath.Dir(here), "..", "..")
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("build %s: %w\n%s", name, err, out)
		}
	}
	return nil
}

// Program is the path of a built program.
func Program(name string) string { return filepath.Join(bin, name) }

var (
	firstPort  = rand.Int32N(12000)
	portsTaken atomic.Int32
)

// FreeAddress picks a port below those that systems give to outgoing connections,
// so that it is still free when a process comes to listen on it.
func FreeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", 20000+(firstPort+portsTaken.Add(1))%12000)
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}
