package commandtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
)

// A Setting is one flag of one command, which is empty for the app itself.
type Setting struct {
	Command   string
	Flag      cli.Flag
	Variables []string
}

// Settings lists every flag that the program has.
func (p Program) Settings() (all []Setting) {
	app := p.New()
	for _, c := range append([]*cli.Command{{Flags: app.Flags}}, app.Commands...) {
		for _, flag := range c.Flags {
			all = append(all, Setting{c.Name, flag, command.Variables(app, c.Name, flag)})
		}
	}
	return all
}

// CheckVariables holds, of every flag, that its variable does what typing it does, gives way to that, and is in the help without its value.
func (p Program) CheckVariables(t *testing.T) {
	t.Helper()
	program, tried := p.New().Name, map[string]int{}
	for _, s := range p.Settings() {
		name, line := s.Flag.Names()[0], strings.Fields(program+" "+s.Command)
		// A flag that all commands share is tried on the app, and on one of them.
		if name == "version" || tried[s.Variables[0]] == 2 {
			continue
		}
		tried[s.Variables[0]]++
		t.Run(s.Command+" --"+name, func(t *testing.T) {
			require.Empty(t, s.Flag.(cli.DocGenerationFlag).GetEnvVars(), "command.Variables names them")
			value, typed := p.valueFor(t, line, s.Flag)
			t.Setenv(s.Variables[0], value)
			set, err := p.Parse(line...)
			require.NoError(t, err)
			require.True(t, set.IsSet(name))
			require.False(t, command.Typed(set, name))
			require.Equal(t, fmt.Sprint(typed.Generic(name)), fmt.Sprint(set.Generic(name)))

			t.Setenv(s.Variables[0], "hunter2")
			both, err := p.Parse(append(line, "--"+name+"="+value)...)
			require.NoError(t, err)
			require.True(t, command.Typed(both, name))
			require.Equal(t, fmt.Sprint(typed.Generic(name)), fmt.Sprint(both.Generic(name)))

			help := p.Help(t, line...)
			require.Regexp(t, `--`+name+`\b.*\[\$`+s.Variables[0]+`[],]`, help)
			require.NotContains(t, help, "hunter2")
		})
	}
}

// valueFor finds one that a flag takes. A flag that takes only some words must name one in its usage.
func (p Program) valueFor(t *testing.T, line []string, flag cli.Flag) (value string, typed *cli.Context) {
	t.Helper()
	usage := strings.FieldsFunc(flag.(cli.DocGenerationFlag).GetUsage(), func(r rune) bool { return strings.ContainsRune(" ,;()", r) })
	var first error
	for _, value := range append([]string{"7", "7s", "true"}, usage...) {
		typed, err := p.Parse(slices.Concat(line, []string{"--" + flag.Names()[0] + "=" + value})...)
		if first = cmp.Or(first, err); err == nil {
			return value, typed
		}
	}
	require.NoError(t, first)
	return "", nil
}

// Help is what a command line prints with --help.
func (p Program) Help(t *testing.T, line ...string) string {
	t.Helper()
	var help strings.Builder
	app := p.New()
	app.Writer = &help
	require.NoError(t, command.Run(app, slices.Concat(line, []string{"--help"})))
	return help.String()
}
