package manual_test

import (
	"os"
	"os/user"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	anyTime  = `\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?|\b\d\d:\d\d:\d\d(?:\.\d+)?`
	anyToken = `\b\d{15,}\b`
)

// varying pairs what a page may show with what may be printed in its place.
var varying = []struct{ shown, printed string }{
	{`…`, `.*`},
	{anyTime, anyTime},
	{anyToken, anyToken},
	{`\b\d+(?:\.\d+)?[mµ]?s\b`, `(?:[\d.]+(?:m|[mµn]?s))+`},
	{`\bana\b`, `ana|` + regexp.QuoteMeta(login())},
}

var anyVarying = func() *regexp.Regexp {
	var groups []string
	for _, v := range varying {
		groups = append(groups, "("+v.shown+")")
	}
	return regexp.MustCompile(strings.Join(groups, "|"))
}()

func login() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return strconv.Itoa(os.Getuid()) // as coordctl does
}

// shows reports whether some lines of a page stand for the whole of an output.
func shows(shown []string, output string) bool {
	var pattern, printed strings.Builder
	for _, line := range squeezed(shown) {
		if line == "…" {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(linePattern(line) + `\n`)
		}
	}
	for _, line := range squeezed(strings.Split(output, "\n")) {
		printed.WriteString(line + "\n")
	}
	return regexp.MustCompile("^" + pattern.String() + "$").MatchString(printed.String())
}

func linePattern(line string) string {
	var pattern strings.Builder
	done := 0
	for _, match := range anyVarying.FindAllStringSubmatchIndex(line, -1) {
		pattern.WriteString(regexp.QuoteMeta(line[done:match[0]]))
		for i, v := range varying {
			if match[2*i+2] >= 0 {
				pattern.WriteString("(?:" + v.printed + ")")
			}
		}
		done = match[1]
	}
	return pattern.String() + regexp.QuoteMeta(line[done:])
}

// squeezed drops empty lines, and the spaces that depend on the width of a column.
func squeezed(lines []string) (kept []string) {
	for _, line := range lines {
		if words := strings.Fields(line); len(words) > 0 {
			kept = append(kept, strings.Join(words, " "))
		}
	}
	return kept
}

func TestOnlyWhatVariesMayDiffer(t *testing.T) {
	const shown = "NAME  AGE  TOKEN\nana/etl  3s  1798874816980412\n…\n2 ended at 2027-01-03T02:30:00+01:00, after 1h45m: …"
	printed := "NAME AGE   TOKEN\n" + login() + "/etl 1m2.5s 1898874816980000\nmore\nrows\n\n2 ended at 2031-05-06T07:08:09Z, after 1h45m: why\n"
	lines := strings.Split(shown, "\n")
	require.True(t, shows(lines, printed))
	for _, change := range [][2]string{{"AGE", "SINCE"}, {"/etl", "/elt"}, {"2 ended", "3 ended"}, {"1h45m", "1h46m"}, {"1898874816980000", "-"}, {"why\n", "why\nmore\n"}, {"NAME", "note\nNAME"}} {
		require.False(t, shows(lines, strings.Replace(printed, change[0], change[1], 1)), "%q", change)
	}
	require.False(t, shows(nil, "something\n"))
}
