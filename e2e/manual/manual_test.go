// Package manual_test follows the README and each page under docs as a reader would. README.md has the rules for writing one.
package manual_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
)

var checkout, _ = filepath.Abs("../..")

func TestMain(m *testing.M) { harness.Main(m, "kv") }

// pages begins with the README.
func pages(t *testing.T) (all []*page) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range slices.Insert(paths, 0, filepath.Join(checkout, "README.md")) {
		p, err := readPage(path)
		require.NoError(t, err)
		all = append(all, p)
	}
	return all
}

func (p *page) check(t *testing.T, known *names, patience time.Duration) error {
	t.Helper()
	return errors.Join(p.checkLinks(), p.checkSpans(known), p.checkBlocks(known), newReader(t, p, patience).follow())
}

func TestPages(t *testing.T) {
	t.Parallel()
	known := readNames(t)
	for _, p := range pages(t) {
		t.Run(filepath.Base(p.path), func(t *testing.T) {
			t.Parallel()
			if err := p.check(t, known, harness.Patience/2); err != nil {
				t.Errorf("\n%v", err)
			}
		})
	}
}

func TestFewBlocksAreNotRun(t *testing.T) {
	all, counts := 0, map[treatment]int{}
	for _, p := range pages(t) {
		for _, b := range p.blocks {
			all++
			if counts[b.treatment()]++; b.notRun != "" {
				t.Log(p.fault(b.excerpt, errors.New(b.notRun)))
			}
		}
	}
	t.Log(all, "blocks:", counts)
	require.Less(t, counts[notRun], all/5)
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	all := pages(t)
	for _, p := range all[1:] {
		name := "docs/" + filepath.Base(p.path)
		require.True(t, slices.ContainsFunc(all[0].links, func(link excerpt) bool { return link.text == name }), name)
	}
}

func TestAStalePageFails(t *testing.T) {
	t.Parallel()
	known := readNames(t)
	good, err := os.ReadFile("testdata/good.md")
	require.NoError(t, err)
	check := func(t *testing.T, text string, patience time.Duration) error {
		path := filepath.Join(t.TempDir(), "page.md")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		p, err := readPage(path)
		require.NoError(t, err)
		return p.check(t, known, patience)
	}
	require.NoError(t, check(t, string(good), harness.Patience))

	for _, c := range []struct{ right, stale, fault string }{
		{"(#a-page)", "(#the-page)", "page.md:3: page.md has no heading for #the-page"},
		{"(page.md)", "(gone.md)", "gone.md: no such file"},
		{"`coordctl status`", "`coordctl state`", "page.md:3: coordctl has no command state"},
		{"`coordctl get jobs`", "`coordctl get tasks-of-mine`", "does not know tasks-of-mine"},
		{"`--ttl`", "`--lease`", "no command has the flag --lease"},
		{"`COORD_TOKEN`", "`COORD_FENCE`", "nothing reads or sets COORD_FENCE"},
		{"`a.Held()`", "`a.StillMine()`", "the Go source has no a.StillMine()"},
		{`"role": "primary"`, `"rank": "primary"`, "this is no record"},
		{"`a.Held()`", "`model/worker/assignment.go`", "model/worker/assignment.go: no such file"},
		{"`make demo`", "`make show`", "no target show"},
		{"`drain w0 --detach`", "`empty w0 --detach`", "coordctl has no command empty"},
		{"`drain w0 --detach`", "`drain w0 --offline`", "coordctl drain has no flag --offline"},
		{"--cacert ca.pem", "--ca ca.pem", "coordinator has no flag --ca"},
		{"<!-- not run: it needs another host -->\n", "", "https://etcd-1:2379 is not a port on loopback"},
		{"```json", "```text", `nothing runs a block of the language "text"`},
		{`"format"`, `format`, "invalid character"},
		{"a.Ready()", "a.Done()", "these lines are in no example"},
		{"weight: 2", "wieght: 2", "wieght"},
		{"# set.yaml", "# sets.yaml", "no later command uses sets.yaml"},
		{"in set.yaml", "in gone.yaml set.yaml", "gone.yaml"},
		{"partitions: 4", "partitions: 5", "but it printed:\n\"unplaced\":5"},
		{"-f missing.yaml", "-f set.yaml", "it exited with 0"},
		{"-f set.yaml &", "-f gone.yaml &", "in the background, it exited with"},
	} {
		t.Run(c.stale, func(t *testing.T) {
			require.Contains(t, string(good), c.right)
			require.ErrorContains(t, check(t, strings.Replace(string(good), c.right, c.stale, 1), time.Nanosecond), c.fault)
		})
	}
}
