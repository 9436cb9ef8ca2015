package install_test

import (
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Compiling for another system takes minutes from cold. Checking types takes seconds, and finds what that system lacks.
func TestOtherSystemsTypeCheck(t *testing.T) {
	t.Parallel()
	c := checker{files: token.NewFileSet(), parsed: map[string]*ast.File{}}
	require.Empty(t, c.faults(t, "windows", "amd64", "./cmd/coordctl", "./coordination/router"))
	require.Empty(t, c.faults(t, "darwin", "arm64", "./cmd/..."))
	require.Contains(t, c.faults(t, "windows", "amd64", "./e2e/chaos/ledger"), "undefined: syscall.Mmap", "the check cannot fail")
}

type checker struct {
	files  *token.FileSet
	parsed map[string]*ast.File
}

type listedPackage struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string

	checked map[string]*types.Package
}

func (p listedPackage) Import(path string) (*types.Package, error) {
	return p.checked[cmp.Or(p.ImportMap[path], path)], nil
}

// faults reads only the declarations of other modules.
func (c checker) faults(t *testing.T, system, arch string, patterns ...string) string {
	t.Helper()
	list := shell{t: t, dir: checkout}.with("GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0").
		run("go list -deps -json=ImportPath,Dir,GoFiles,ImportMap " + strings.Join(patterns, " "))
	var faults []string
	checked := map[string]*types.Package{}
	for decoder := json.NewDecoder(strings.NewReader(list)); decoder.More(); {
		p := listedPackage{checked: checked}
		require.NoError(t, decoder.Decode(&p))
		config := types.Config{
			Importer: p, Sizes: types.SizesFor("gc", arch), IgnoreFuncBodies: !strings.HasPrefix(p.ImportPath, module),
			Error: func(err error) { faults = append(faults, err.Error()) },
		}
		checked[p.ImportPath], _ = config.Check(p.ImportPath, c.files, c.parse(t, p), nil)
		checked["unsafe"] = types.Unsafe
	}
	return strings.Join(faults, "\n")
}

func (c checker) parse(t *testing.T, p listedPackage) (files []*ast.File) {
	t.Helper()
	for _, name := range p.GoFiles {
		path := filepath.Join(p.Dir, name)
		if c.parsed[path] == nil {
			file, err := parser.ParseFile(c.files, path, nil, parser.SkipObjectResolution)
			require.NoError(t, err)
			c.parsed[path] = file
		}
		files = append(files, c.parsed[path])
	}
	return files
}
