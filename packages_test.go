package coordinator_test

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (p goPackage) parse(t *testing.T, names []string) (files []*ast.File) {
	t.Helper()
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
		require.NoError(t, err)
		files = append(files, file)
	}
	return files
}

func TestEachPackageSaysWhatItIsFor(t *testing.T) {
	for _, p := range packages(t) {
		assert.NotEmpty(t, p.Doc, "%s has no package comment", p.path())
	}
}

func TestEachPublicPackageHasAnExampleThatRuns(t *testing.T) {
	for _, p := range packages(t) {
		if under(p.path(), "cmd", "e2e", "examples") || slices.Contains(strings.Split(p.path(), "/"), "internal") {
			continue
		}
		examples := doc.Examples(p.parse(t, slices.Concat(p.TestGoFiles, p.XTestGoFiles))...)
		assert.True(t, slices.ContainsFunc(examples, func(e *doc.Example) bool { return e.Output != "" }), "%s has no Example with an Output", p.path())
	}
}
