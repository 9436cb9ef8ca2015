package main

import (
	"bufio"
	"embed"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"mvdan.cc/sh/v3/shell"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/internal/suggest"
)

//go:embed completion
var completionScripts embed.FS

var shells = []string{"bash", "zsh", "fish"}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print a script that has a shell complete commands, flags and names", ArgsUsage: strings.Join(shells, " | "),
		Description: "Names come from the cluster that the line being typed would reach. If that does not answer within a second, none are offered.",
		Action:      completion,
	}
}

func completion(c *cli.Context) error {
	name := c.Args().First()
	switch {
	case c.NArg() > 0 && !slices.Contains(shells, name):
		return command.Usage(suggest.Unknown("shell", name, shells))
	case c.NArg() == 2 && c.Args().Get(1) == "answer": // for the scripts
		return answerShell(c, name)
	case c.NArg() != 1:
		return usage(c)
	}
	script, err := completionScripts.ReadFile("completion/" + name)
	if err == nil {
		_, err = os.Stdout.Write(script)
	}
	return err
}

// answerShell prints "files", or a line for each word that could end a command line.
// That comes by standard input, since it may hold a password.
func answerShell(c *cli.Context, shellName string) error {
	line, err := io.ReadAll(io.LimitReader(os.Stdin, 1<<20))
	if err != nil {
		return err
	}
	words, openQuote := splitLine(strings.TrimSuffix(string(line), "\n"))
	found := offers{files: true} // as after a redirection
	if len(words) > 1 {
		found = complete(c.Context, words[1:])
	}
	out := bufio.NewWriter(os.Stdout)
	if found.files {
		fmt.Fprintln(out, "files")
	}
	for _, o := range found.words {
		switch shellName {
		case "bash":
			fmt.Fprintln(out, "word", quoteForBash(strings.TrimPrefix(o.word, words[len(words)-1]), openQuote))
		case "zsh":
			fmt.Fprintln(out, "word", joinSome(":", strings.NewReplacer(`\`, `\\`, `:`, `\:`).Replace(o.word), o.meaning))
		default:
			fmt.Fprintln(out, "word", joinSome("\t", o.word, o.meaning))
		}
	}
	return out.Flush()
}

// splitLine reads a line that is still being typed, from the program's name on. Its last word may be empty, or lack a closing quote.
// It expands variables, and runs nothing.
func splitLine(line string) (words []string, openQuote string) {
	const cursor = "."
	for _, openQuote := range []string{"", "'", `"`} {
		if words, err := shell.Fields(line+cursor+openQuote, nil); err == nil && len(words) > 0 {
			words[len(words)-1] = strings.TrimSuffix(words[len(words)-1], cursor)
			for len(words) > 1 && strings.Contains(words[0], "=") {
				words = words[1:]
			}
			return words, openQuote
		}
	}
	return nil, ""
}

var specialToBash = regexp.MustCompile(`[^\w./:,=@+\x{80}-\x{10ffff}-]`)

// quoteForBash is needed because bash, unlike the others, inserts what it is given as it is.
func quoteForBash(text, openQuote string) string {
	switch openQuote {
	case "'":
		return strings.ReplaceAll(text, "'", `'\''`)
	case `"`:
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`", `!`, `"\!"`).Replace(text)
	default:
		return specialToBash.ReplaceAllString(text, `\$0`)
	}
}
