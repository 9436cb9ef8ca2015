package manual_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/coordinator/coordinator/e2e/harness"
)

// names are those that the programs' help, the Makefile and the source have.
type names struct {
	help      map[string]string   // by "coordinator", "coordctl" or "coordctl COMMAND"
	flags     map[string][]string // likewise
	targets   []string
	variables []string
	inSource  map[string]bool // the names of Go files, and the capitalised words in them
}

var (
	commandLine = regexp.MustCompile(`(?m)^ +([a-z]+)(?:, \w+)*  `)
	flagLine    = regexp.MustCompile(`(?m)^ +(-\S.*?)(?:  |$)`)
	flagName    = regexp.MustCompile(`(?:^|[ \[])(--?[a-z][a-z-]*)`)
	targetLine  = regexp.MustCompile(`(?m)^([a-z-]+):`)
	variable    = regexp.MustCompile(`\b(COORD(?:INATOR)?_[A-Z_]+)`)
	capitalised = regexp.MustCompile(`\b([A-Z][a-z]\w+)`)
	goName      = regexp.MustCompile(`^(?:(?:[\w/]+/)?(\w+\.go)|(?:\w+\.)*([A-Z][a-z]\w+)(?:\(.*\))?)$`)
	sourcePath  = regexp.MustCompile(`^(?:bench|cmd|coordination|docs|e2e|examples|fairshare|internal|model|reservation|scheduling)/[\w/.-]+$`)
	plainWord   = regexp.MustCompile(`^[a-z][a-z-]*$`)

	// The first argument of these is a word of the program's, and not a name of the user's.
	takeKeyword = []string{"get", "delete", "explain", "wait", "member", "add", "remove", "completion"}
)

func allGroups(pattern *regexp.Regexp, s string) (groups []string) {
	for _, match := range pattern.FindAllStringSubmatch(s, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func readNames(t *testing.T) *names {
	t.Helper()
	n := &names{help: map[string]string{"coordctl": harness.Coordctl(t, "", "--help").Stdout}, flags: map[string][]string{}, inSource: map[string]bool{}}
	coordinator := harness.Start(t, "help", "coordinator", "--help")
	require.Zero(t, coordinator.Wait())
	n.help["coordinator"] = coordinator.Output()
	for _, command := range allGroups(commandLine, n.help["coordctl"]) {
		if help := harness.Coordctl(t, "", command, "--help"); help.Status == 0 {
			n.help["coordctl "+command] = help.Stdout
		}
	}
	for command, help := range n.help {
		n.flags[command] = allGroups(flagName, strings.Join(allGroups(flagLine, help), " "))
		n.variables = append(n.variables, allGroups(variable, help)...)
	}
	for _, setting := range (ports{}).defaults() {
		require.Contains(t, n.variables, firstGroup(variable, setting), "without it, a page would use a default port")
	}

	makefile, err := os.ReadFile(filepath.Join(checkout, "Makefile"))
	require.NoError(t, err)
	n.targets = allGroups(targetLine, string(makefile))
	sources, err := goSources()
	require.NoError(t, err)
	for path, source := range sources {
		if !strings.HasPrefix(path, "e2e/manual/") {
			n.variables = append(n.variables, allGroups(variable, source)...)
			for _, name := range append(allGroups(capitalised, source), filepath.Base(path)) {
				n.inSource[name] = true
			}
		}
	}
	return n
}

// checkCall checks the words of a command, if it is one of the project's.
func (n *names) checkCall(words []string) error {
	if end := slices.IndexFunc(words, func(word string) bool { return word == "--" || word == "|" || word == "&&" }); end > 0 {
		words = words[:end]
	}
	switch program, args := filepath.Base(words[0]), words[1:]; program {
	case "sudo", "exec", "time":
		if len(args) > 0 {
			return n.checkCall(args)
		}
	case "coordinator":
		return n.checkFlags(program, args)
	case "coordctl":
		return n.checkCoordctl(args)
	case "make":
		if len(args) > 0 && plainWord.MatchString(args[0]) && !slices.Contains(n.targets, args[0]) {
			return fmt.Errorf("the Makefile has no target %s", args[0])
		}
	case "go":
		return checkPackages(args)
	}
	return nil
}

func (n *names) checkCoordctl(args []string) error {
	if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if at := slices.IndexFunc(args, func(word string) bool { return n.help["coordctl "+word] != "" }); at > 0 {
			args = slices.Concat(args[at:], args[:at])
		}
	}
	if len(args) == 0 || !plainWord.MatchString(args[0]) {
		return n.checkFlags("coordctl", args)
	}
	command := "coordctl " + args[0]
	if n.help[command] == "" {
		return fmt.Errorf("coordctl has no command %s", args[0])
	}
	if len(args) > 1 && slices.Contains(takeKeyword, args[0]) && plainWord.MatchString(args[1]) {
		kinds := n.help["coordctl get"]
		if !strings.Contains(n.help[command]+kinds, strings.TrimSuffix(args[1], "s")) {
			return fmt.Errorf("the help of %s does not know %s", command, args[1])
		}
	}
	return n.checkFlags(command, args)
}

func (n *names) checkFlags(command string, args []string) error {
	for _, word := range args {
		flag := firstGroup(flagName, word)
		quoted := strings.ContainsAny(word[:1], `'"$`)
		if flag != "" && !quoted && !slices.Contains(n.flags[command], flag) && (command == "coordinator" || !slices.Contains(n.flags["coordctl"], flag)) {
			return fmt.Errorf("%s has no flag %s", command, flag)
		}
	}
	return nil
}

func checkPackages(args []string) error {
	for _, word := range args {
		if strings.HasPrefix(word, "./") {
			if _, err := os.Stat(filepath.Join(checkout, strings.TrimSuffix(word, "..."))); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkSpans checks the commands, flags, variables, Go names and paths in a page's inline code.
func (p *page) checkSpans(known *names) (faults error) {
	for _, s := range p.spans {
		faults = errors.Join(faults, p.fault(s.excerpt, known.checkSpan(s, p.foreign)))
	}
	return faults
}

func (n *names) checkSpan(s span, foreign []string) error {
	for _, name := range allGroups(variable, s.text) {
		if placeholder := strings.HasSuffix(name, "_FLAG"); !placeholder && !slices.Contains(n.variables, name) {
			return fmt.Errorf("nothing reads or sets %s", name)
		}
	}
	if name := goName.FindStringSubmatch(s.text); name != nil && !n.inSource[name[1]+name[2]] && !slices.Contains(foreign, s.text) {
		return fmt.Errorf("the Go source has no %s", s.text)
	}
	words := strings.Fields(s.text)
	switch {
	case sourcePath.MatchString(s.text):
		return checkPackages([]string{"./" + s.text})
	case len(words) == 0:
		return nil
	case strings.HasPrefix(words[0], "--"):
		for _, flag := range allGroups(flagName, s.text) {
			if !n.anyHas(flag) && !slices.Contains(foreign, flag) {
				return fmt.Errorf("no command has the flag %s", flag)
			}
		}
		return nil
	case slices.Contains([]string{"coordinator", "coordctl", "make", "go"}, words[0]):
	case s.isCommand && plainWord.MatchString(words[0]), n.help["coordctl "+words[0]] != "" && strings.Contains(s.text, " -"):
		words = append([]string{"coordctl"}, words...)
	}
	return n.checkCall(words)
}

func (n *names) anyHas(flag string) bool {
	for _, flags := range n.flags {
		if slices.Contains(flags, flag) {
			return true
		}
	}
	return false
}

func TestTheManualNamesEveryCommandAndFlag(t *testing.T) {
	t.Parallel()
	var words []string
	for _, p := range pages(t) {
		for _, s := range p.spans {
			words = slices.Concat(words, allGroups(flagName, s.text), strings.Fields(s.text))
		}
		for _, b := range p.blocks {
			words = slices.Concat(words, allGroups(flagName, b.text), strings.Fields(b.text))
		}
	}
	var missing []string
	for command, help := range readNames(t).help {
		if name := strings.TrimPrefix(command, "coordctl "); name != "help" && !slices.Contains(words, name) {
			missing = append(missing, command)
		}
		for _, line := range allGroups(flagLine, help) {
			spellings := allGroups(flagName, line)
			if !slices.ContainsFunc(spellings, func(flag string) bool { return flag == "--help" || slices.Contains(words, flag) }) {
				missing = append(missing, command+" "+line)
			}
		}
	}
	require.Empty(t, missing)
}
