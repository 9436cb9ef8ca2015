package install_test

import (
	"crypto/rand"
	"debug/buildinfo"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/coordination/records"
	"github.com/coordinator/coordinator/coordination/version"
	"github.com/coordinator/coordinator/e2e/harness"
)

const (
	release = "v0.1.2"
	host    = runtime.GOOS + "/" + runtime.GOARCH
)

func TestFromAnArchive(t *testing.T) {
	t.Parallel()
	user := emptyFolder(t)
	// Without DIST_ENV it is not a static build, but shares the tests' build cache, which saves minutes.
	user.run(`make -C "$1" dist DIST="$PWD/dist" DIST_ENV= VERSION="$2" PLATFORMS="$3"`, checkout, release, host)
	user.run(`(cd dist && shasum -a 256 -c SHA256SUMS)
		tar -xzf dist/coordinator_"$1"_*.tar.gz
		mkdir bin && install coordinator_*/bin/* bin
		test -f coordinator_*/docs/install.md && test -x coordinator_*/examples/deploy/certificate.sh
		grep -q 'Apache License' coordinator_*/licences/go.etcd.io/etcd/server/v3/LICENSE`, release)
	user = user.finding(filepath.Join(user.dir, "bin"))
	requireVersion(t, user, release)
	runMainJob(t, user)

	t.Run("Kubernetes", func(t *testing.T) { testKubernetes(t, filepath.Join(user.dir, "bin")) })
	t.Run("systemd", func(t *testing.T) { testSystemd(t, filepath.Join(user.dir, "bin")) })
}

func TestFromAGitURL(t *testing.T) {
	t.Parallel()
	path, env := publish(t)
	user := emptyFolder(t).with(env...)
	bin := filepath.Join(user.dir, "bin")
	user.with("GOBIN="+bin).run(`go install "$1/cmd/...@latest"`, path)
	require.Equal(t, "coordctl\ncoordinator", user.run("ls bin"))
	user = user.finding(bin)
	requireVersion(t, user, release)
	user = runMainJob(t, user)

	user.run(`echo '{kind: PartitionSet, name: customers, partitions: 4}' | coordctl apply -f - && coordctl wait partitionset customers --timeout 1m`)
	user.write("outside/main.go", strings.ReplaceAll(shell{t: t, dir: "testdata"}.read("outside/main.go"), module, path))
	user.run(`cd outside && go mod init example.com/outside && go mod edit -require "$1" && go build -mod=mod`, path+"@"+release)
	require.Equal(t, "customer-17 is served by outside at outside.example:80", user.run("outside/outside"))
	built, err := buildinfo.ReadFile(filepath.Join(user.dir, "outside/outside"))
	require.NoError(t, err)
	require.Contains(t, built.String(), "go.etcd.io/etcd/client/v3")
	for _, heavy := range []string{"go.etcd.io/etcd/server", "go.etcd.io/raft", "go.etcd.io/bbolt"} {
		require.NotContains(t, built.String(), heavy)
	}
}

func requireVersion(t *testing.T, user shell, want string) {
	t.Helper()
	for _, program := range []string{"coordinator", "coordctl"} {
		var got version.Info
		require.NoError(t, json.Unmarshal([]byte(user.run(program+" version -o json")), &got))
		require.Equal(t, version.Info{Version: want, Format: records.Format, Go: runtime.Version(), Platform: host}, got)
		require.Equal(t, program+" "+got.String(), user.run(program+" version"))
	}
}

// runMainJob has two workers share a set and run a job, and then has one take over all. It leaves the coordinator running.
func runMainJob(t *testing.T, user shell) shell {
	t.Helper()
	endpoint := "http://" + harness.FreeAddress()
	user.start("coordinator", "--listen-client-urls", endpoint, "--listen-peer-urls", "http://"+harness.FreeAddress())
	user = user.with("COORD_ENDPOINTS="+endpoint, "COORD_DIAL_TIMEOUT=1m", "COORD_COMMAND_TIMEOUT=1m")
	const work = `if [ -n "$COORD_JOB" ]; then echo "$COORD_INDEX" >>tasks; else echo "$COORD_WORKER" >"owner$COORD_PARTITION"; exec sleep 600; fi`
	stopA := user.start("coordctl", "worker", "--name", "a", "--accept-set", "orders", "--", "sh", "-c", work)
	user.start("coordctl", "worker", "--name", "b", "--accept-set", "orders", "--", "sh", "-c", work)
	user.run(`coordctl wait worker a --timeout 1m && coordctl wait worker b --timeout 1m
		echo '[{kind: PartitionSet, name: orders, partitions: 4}, {kind: Job, name: etl, groups: [{name: parse, count: 3}]}]' | coordctl apply -f -
		coordctl wait job etl --timeout 1m && coordctl wait --timeout 1m`)
	require.Equal(t, "0\n1\n2", user.run("sort tasks"))
	awaitOwners := func(want string) {
		harness.Eventually(t, "the owners are "+want, func() bool { return user.try("sort owner* | xargs").Stdout == want+"\n" })
	}
	awaitOwners("a a b b")
	stopA()
	awaitOwners("b b b b")
	return user
}

// publish tags the work tree as it is in a new repository, and returns the module's path and the settings that fetch it.
// All else comes from the module cache, since another cache would mean compiling it anew. So that the tag cannot pass
// there for a real release, even if the test is killed, the module has a path of its own.
func publish(t *testing.T) (path string, env []string) {
	t.Helper()
	path = module + "-test-" + strings.ToLower(rand.Text())
	repository, source := emptyFolder(t), shell{t: t, dir: checkout}
	for name := range strings.SplitSeq(source.run("git ls-files -z --cached --others --exclude-standard"), "\x00") {
		if info, err := os.Lstat(filepath.Join(checkout, name)); err == nil && info.Mode().IsRegular() {
			repository.write(name, strings.ReplaceAll(source.read(name), module, path))
		}
	}
	repository.write(".git/settings", `
		[user]
			name = test
			email = test@example.com
		[protocol]
			allow = never
		[protocol "file"]
			allow = always
		[url "file://`+repository.dir+`"]
			insteadOf = https://`+path+"\n")
	cache := source.run("go env GOMODCACHE")
	env = []string{
		"GIT_CONFIG_GLOBAL=" + filepath.Join(repository.dir, ".git/settings"), "GIT_CONFIG_NOSYSTEM=1",
		"GONOPROXY=" + path, "GOPROXY=file://" + filepath.Join(cache, "cache/download"), "GOSUMDB=off", "GOWORK=off",
		"GOFLAGS=" + os.Getenv("GOFLAGS") + " -ldflags=-s -gcflags=" + path + "/...=-N", // only to build sooner
	}
	repository.with(env...).run(`git init -q && git add -A && git commit -qm release && git tag "$1"`, release)
	t.Cleanup(func() {
		shell{t: t, dir: cache}.run(`for info in $(grep -ls "$1" cache/vcs/*.info); do rm -rf "${info%.info}" "${info%.info}".*; done
			for copy in "$1"@* "cache/download/$1"; do [ ! -e "$copy" ] || { chmod -R u+w "$copy" && rm -r "$copy"; }; done
			rmdir "${1%/*}" "cache/download/${1%/*}" 2>/dev/null || true`, path)
	})
	return path, env
}
