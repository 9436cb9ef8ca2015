package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v2"
)

func TestFileWithNoObjectsIsRefusedAmongOthers(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"pool": "---\n---\n{kind: Pool, name: gpu}\n---\n", "idle": "{kind: Assignments, name: now, items: []}", "empty": "", "comments": "# nothing\n---\n",
	} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	read := func(names ...string) (err error) {
		line := []string{"coordctl"}
		for _, name := range names {
			line = append(line, "-f", name)
		}
		app := &cli.App{Flags: []cli.Flag{fileFlag()}, Action: func(c *cli.Context) error {
			_, err = readManifests(c)
			return nil
		}}
		require.NoError(t, app.Run(line))
		return err
	}
	require.NoError(t, read("pool", "idle"))
	require.EqualError(t, read("empty"), "empty holds no objects")
	require.EqualError(t, read("empty", "pool"), "empty holds no objects")
	require.EqualError(t, read("pool", "comments"), "comments holds no objects")
}
