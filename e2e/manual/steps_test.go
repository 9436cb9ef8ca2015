package manual_test

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A step is what the reader types at one prompt.
type step struct {
	excerpt
	calls   [][]string // the words of each simple command in it
	checked bool       // the page shows its output, which may be none
	shown   []string
}

// steps splits an sh or console block, and finds none in another.
func (b block) steps() ([]step, error) {
	switch b.language {
	case "sh":
		return scriptSteps(b.excerpt)
	case "console":
		return consoleSteps(b.excerpt)
	}
	return nil, nil
}

func parseShell(script string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

func scriptSteps(script excerpt) (steps []step, err error) {
	file, err := parseShell(script.text)
	if err != nil {
		return nil, err
	}
	for _, statement := range file.Stmts {
		steps = append(steps, step{excerpt: excerpt{script.line + int(statement.Pos().Line()) - 1, printed(statement)}, calls: calls(statement)})
	}
	return steps, nil
}

func consoleSteps(session excerpt) (steps []step, err error) {
	lines := strings.Split(strings.TrimSuffix(session.text, "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		typed, prompted := strings.CutPrefix(lines[i], "$ ")
		if !prompted {
			if len(steps) == 0 {
				return nil, errors.New("a console block must begin with a command after '$ '")
			}
			steps[len(steps)-1].shown = append(steps[len(steps)-1].shown, lines[i])
			continue
		}
		line := session.line + i
		file, err := parseShell(typed + "\n")
		for ; (err != nil || strings.HasSuffix(typed, `\`)) && i+1 < len(lines); i++ {
			typed += "\n" + lines[i+1]
			file, err = parseShell(typed + "\n")
		}
		if err != nil {
			return nil, err
		}
		steps = append(steps, step{excerpt: excerpt{line, typed}, calls: calls(file), checked: true})
	}
	return steps, nil
}

func calls(root syntax.Node) (all [][]string) {
	for node := range syntax.Preorder(root) {
		if call, is := node.(*syntax.CallExpr); is && len(call.Args) > 0 {
			var words []string
			for _, word := range call.Args {
				words = append(words, printed(word))
			}
			all = append(all, words)
		}
	}
	return all
}

func printed(node syntax.Node) string {
	var out strings.Builder
	_ = syntax.NewPrinter().Print(&out, node) // a builder takes every write
	return out.String()
}

var looking = regexp.MustCompile(`^(curl|grep|cat|head|tail|sed|sort|uniq|tee|cut|jq|wc|coordctl (get|status|explain|events|check|plan|timeline|member list))\b`)

// onlyLooks reports whether a reader who came too soon could simply type the step again.
func (s step) onlyLooks() bool {
	return len(s.calls) > 0 && !slices.ContainsFunc(s.calls, func(call []string) bool { return !looking.MatchString(strings.Join(call, " ")) })
}

// interrupted reports whether the page has the reader press Ctrl-C.
func (s step) interrupted() bool { return len(s.shown) > 0 && s.shown[len(s.shown)-1] == "^C" }

// fails reports whether the page shows an error.
func (s step) fails() bool {
	return slices.ContainsFunc(s.shown, func(line string) bool {
		return strings.HasPrefix(line, "coordctl: ") || strings.HasPrefix(line, "coordinator: ")
	})
}
