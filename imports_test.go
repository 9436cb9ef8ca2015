package coordinator_test

import (
	"encoding/json"
	"go/ast"
	"go/types"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	module  = "github.com/coordinator/coordinator/"
	metrics = "github.com/prometheus"
)

// A package may import only those of its own layer, or of one further down. The checkers are for e2e and the simulation alike.
var layers = []string{"e2e", "examples", "cmd", "internal/promise", "coordination", "election", "scheduling", "fairshare", "reservation", "model", "internal"}

var (
	deciding = []string{"scheduling", "fairshare", "reservation", "model"}
	// Everything in the standard library that reaches outside the process is under one of these.
	outside  = []string{"os", "net", "syscall", "log", "io/ioutil", "crypto/rand"}
	etcd     = []string{"go.etcd.io", "google.golang.org/grpc"}
	clockish = []string{"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker"}
)

type goPackage struct {
	ImportPath, Dir, Doc               string
	GoFiles, TestGoFiles, XTestGoFiles []string
	Imports, Deps                      []string
}

func (p goPackage) path() string { return strings.TrimPrefix(p.ImportPath, module) }

func under(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}

func layer(path string) int {
	return slices.IndexFunc(layers, func(root string) bool { return under(path, root) })
}

func packages(t *testing.T) (all []goPackage) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-json=ImportPath,Dir,Doc,GoFiles,TestGoFiles,XTestGoFiles,Imports,Deps", "./...").Output()
	require.NoError(t, err)
	for decoder := json.NewDecoder(strings.NewReader(string(out))); decoder.More(); {
		var p goPackage
		require.NoError(t, decoder.Decode(&p))
		if len(p.GoFiles) > 0 {
			all = append(all, p)
		}
	}
	require.Greater(t, len(all), len(layers))
	return all
}

func TestImportsPointDown(t *testing.T) {
	for _, p := range packages(t) {
		require.NotEqual(t, -1, layer(p.path()), "%s is in no layer", p.path())
		for _, imported := range p.Imports {
			if path, ours := strings.CutPrefix(imported, module); ours {
				require.GreaterOrEqual(t, layer(path), layer(p.path()), "%s imports %s", p.path(), path)
			}
		}
	}
}

func TestDecidingPackagesDoNoIOAndReadNoClock(t *testing.T) {
	for _, p := range packages(t) {
		if !under(p.path(), deciding...) {
			continue
		}
		requireNone(t, p, p.Imports, outside...)
		requireNone(t, p, p.Deps, append(etcd, metrics)...)
		for i, file := range p.parse(t, p.GoFiles) {
			for node := range ast.Preorder(file) {
				if selector, ok := node.(*ast.SelectorExpr); ok && types.ExprString(selector.X) == "time" {
					require.NotContains(t, clockish, selector.Sel.Name, "%s/%s reads the clock; take the time as an argument", p.path(), p.GoFiles[i])
				}
			}
		}
	}
}

func TestWhatPackagesLink(t *testing.T) {
	const server = "go.etcd.io/etcd/server"
	banned := map[string][]string{
		"coordination/worker":         {server, metrics, module + "model/manifest", module + "scheduling"},
		"coordination/router":         {server, metrics, module + "model/manifest", module + "scheduling"},
		"coordination/admin":          {server},
		"cmd/coordctl":                {server},
		"election":                    {server},
		"coordination/internal/audit": {module + "scheduling/balance", module + "scheduling/place", module + "reservation"},
		"scheduling/check":            {module + "scheduling"},
	}
	for _, p := range packages(t) {
		requireNone(t, p, p.Deps, banned[p.path()]...)
		delete(banned, p.path())
	}
	require.Empty(t, banned, "a rule names a package that is gone")
}

func requireNone(t *testing.T, p goPackage, used []string, banned ...string) {
	t.Helper()
	for _, path := range used {
		require.False(t, under(path, banned...), "%s must not use %s", p.path(), path)
	}
}
