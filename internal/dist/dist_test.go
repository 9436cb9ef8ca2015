package main

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"
)

func packed(t *testing.T, write func(io.Writer, string, []file) error, mode fs.FileMode, modified time.Time) []byte {
	t.Helper()
	checkout := fstest.MapFS{}
	for _, name := range []string{"README.md", "CHANGELOG.md", "docs/a.md", "examples/a.sh", "examples/ca.key", "examples/coordinator-passwords/root"} {
		checkout[name] = &fstest.MapFile{Data: []byte("this is " + name), Mode: mode, ModTime: modified}
	}
	files, err := readManual(checkout)
	require.NoError(t, err)
	var archive bytes.Buffer
	require.NoError(t, write(&archive, "top", files))
	return archive.Bytes()
}

func TestArchivesIgnoreTimesAndTheUmask(t *testing.T) {
	require.Equal(t, packed(t, writeTar, 0o600, time.Time{}), packed(t, writeTar, 0o664, time.Now()))
	require.Equal(t, packed(t, writeZip, 0o600, time.Time{}), packed(t, writeZip, 0o664, time.Now()))
}

func TestAZipHoldsTheManualAndNoSecrets(t *testing.T) {
	data := packed(t, writeZip, 0o600, time.Now())
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	modes := map[string]fs.FileMode{}
	for _, f := range archive.File {
		modes[f.Name] = f.Mode()
	}
	require.Equal(t, map[string]fs.FileMode{"top/README.md": 0o644, "top/CHANGELOG.md": 0o644, "top/docs/a.md": 0o644, "top/examples/a.sh": 0o755}, modes)
	text, err := fs.ReadFile(archive, "top/docs/a.md")
	require.NoError(t, err)
	require.Equal(t, "this is docs/a.md", string(text))
}

func TestLicencesAreThoseOfWhatIsLinked(t *testing.T) {
	root := t.TempDir()
	module := fstest.MapFS{}
	for _, name := range []string{"LICENSE", "NOTICE.txt", "license.go", "licenses/other.txt", "fork/COPYING", "fork/a/a.go", "fonts/OFL.txt", "unused/LICENSE"} {
		module[name] = &fstest.MapFile{}
	}
	require.NoError(t, os.CopyFS(root, module))
	readAt := func(root, linked string) ([]file, error) { return readLicences(strings.ReplaceAll(linked, "~", root)) }

	files, err := readAt(root, "lib\t~\t~/\t~/fonts/a.ttf\nlib\t~\t~/fork/a/\n")
	require.NoError(t, err)
	var names []string
	for _, f := range files {
		names = append(names, strings.TrimPrefix(f.name, "licences/lib/"))
	}
	require.Equal(t, []string{"LICENSE", "NOTICE.txt", "fonts/OFL.txt", "fork/COPYING", "licenses/other.txt"}, names)

	_, err = readAt(t.TempDir(), "lib\t~\t~/\n")
	require.ErrorContains(t, err, "has no licence")
}
