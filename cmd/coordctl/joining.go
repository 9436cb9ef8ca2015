package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/words"
)

func describeJoining(j admin.Joining) string {
	args := slices.Clone(j.Command)
	for i, word := range args {
		args[i] = forShell(word)
	}
	lines := []string{"start it, with no data in its folder:", "", "  " + strings.Join(args, " "), ""}
	if len(j.TLSFlags) > 0 {
		lines = append(lines, "Add its own "+strings.Join(j.TLSFlags, ", ")+", and the other TLS flags that the running members have.")
	}
	lines = append(lines, "Give workers and coordctl --endpoints "+forShell(strings.Join(j.Endpoints, ",")))
	if j.Members == 2 {
		lines = append(lines, "Two members outlast the loss of neither, so add a third next.")
	}
	for i, line := range lines {
		lines[i] = words.Printable(line) + "\n"
	}
	return strings.Join(lines, "")
}

var plainWord = regexp.MustCompile(`^[\w./:-][\w./:,=-]*$`)

func forShell(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
