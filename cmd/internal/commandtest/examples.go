// Package commandtest holds the checks that both programs must pass.
package commandtest

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v2"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/coordinator/coordinator/cmd/internal/command"
)

// A Program is one to check.
type Program struct {
	New func() *cli.App
	// Arrange is what the program does to its command line before it is parsed.
	Arrange func(*cli.App, []string) []string
}

// Parse reads a command line, and returns the context that an action would be given. That is nil for help.
func (p Program) Parse(line ...string) (parsed *cli.Context, err error) {
	app := p.New()
	app.Writer, app.ErrWriter = io.Discard, io.Discard
	app.Action = func(c *cli.Context) error {
		parsed = c
		return nil
	}
	for _, c := range app.Commands {
		c.Action = app.Action
	}
	if p.Arrange != nil {
		line = p.Arrange(app, line)
	}
	err = command.Run(app, line)
	return parsed, err
}

// CheckExamples holds that the app and each command have examples, and that their commands and flags exist.
func (p Program) CheckExamples(t *testing.T) {
	t.Helper()
	app := p.New()
	for _, c := range append(app.Commands, &cli.Command{Name: app.Name, Description: app.Description}) {
		t.Run(c.Name, func(t *testing.T) {
			_, script, _ := strings.Cut(c.Description, command.ExamplesHeading)
			shown := false
			for _, line := range callsOf(t, app.Name, script) {
				parsed, err := p.Parse(line...)
				require.NoError(t, err, line)
				if parsed != nil && parsed.Command.Name == app.Name {
					require.Empty(t, parsed.Args().Slice(), "there is no such command")
				}
				shown = shown || slices.Contains(line, c.Name)
			}
			require.True(t, shown, "examples/%s.sh must show it in use", c.Name)
		})
	}
}

func callsOf(t *testing.T, program, script string) (lines [][]string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	require.NoError(t, err)
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == program {
			line, err := expand.Fields(nil, call.Args...)
			require.NoError(t, err)
			lines = append(lines, line)
		}
	}
	return lines
}
