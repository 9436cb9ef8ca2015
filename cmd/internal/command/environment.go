package command

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/model"
)

// Variables names the environment variables of a flag, first the one that wins. The command is empty for the app itself.
//
// Those of one program or command never reach another, but for COORD_PREFIX, on which both programs must agree.
func Variables(app *cli.App, command string, flag cli.Flag) []string {
	name := flag.Names()[0]
	variable := func(words ...string) string { return model.VariableName(strings.Join(append(words, name), "_")) }
	switch {
	case name == "help" || name == "version": // they are requests, and not settings
		return nil
	case app.Name == "coordinator" && name == "prefix":
		return []string{variable(app.Name), variable("coord")}
	case app.Name == "coordinator":
		return []string{variable(app.Name)}
	case slices.ContainsFunc(app.Flags, func(global cli.Flag) bool { return global.Names()[0] == name }):
		return []string{variable("coord")}
	default:
		return []string{variable("coord", command)}
	}
}

var describeFlag = cli.FlagStringer

// showVariables has help name them, and never give their values. It looks for none until help is printed.
func showVariables(app *cli.App) {
	cli.FlagStringer = func(flag cli.Flag) string {
		for _, c := range append([]*cli.Command{{Flags: app.Flags}}, app.Commands...) {
			if !slices.Contains(c.Flags, flag) {
				continue
			} else if names := Variables(app, c.Name, flag); names != nil {
				return describeFlag(flag) + " [$" + strings.Join(names, ", $") + "]"
			}
		}
		return describeFlag(flag)
	}
}

type fromEnvironment struct{ flag string }

// readEnvironment fills in the flags that were not typed. A variable that is empty counts as unset.
//
// The flags' own EnvVars would not do: they do not tell Typed from IsSet, and a bad value would fail even help.
func readEnvironment(c *cli.Context) error {
	for _, flag := range c.Command.Flags {
		name, variables := flag.Names()[0], Variables(c.App, c.Command.Name, flag)
		first := slices.IndexFunc(variables, func(variable string) bool { return os.Getenv(variable) != "" })
		if first < 0 || c.IsSet(name) {
			continue
		}
		if err := setFlag(c, flag, os.Getenv(variables[first])); err != nil {
			return Usagef("%s: %w", variables[first], err)
		}
		c.Context = context.WithValue(c.Context, fromEnvironment{name}, true)
	}
	return nil
}

// setFlag takes each line for one use of a flag that may be repeated.
func setFlag(c *cli.Context, flag cli.Flag, text string) error {
	name, values := flag.Names()[0], []string{text}
	if _, repeats := flag.(*cli.StringSliceFlag); repeats {
		values = strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
	}
	for _, value := range values {
		if err := c.Set(name, value); err != nil {
			return fmt.Errorf("invalid value for --%s: %w", name, err)
		}
	}
	if checked, is := flag.(cli.ActionableFlag); is {
		return checked.RunAction(c)
	}
	return nil
}

// Typed reports whether any of some flags is on the command line. A flag that is typed where it has no meaning is a mistake,
// while a variable stands for many command lines, and is passed over.
func Typed(c *cli.Context, flags ...string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool { return c.IsSet(flag) && c.Context.Value(fromEnvironment{flag}) == nil })
}
