package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
)

func wantsJSON(c *cli.Context) bool { return c.String("output") == "json" }

func wantsYAML(c *cli.Context) bool { return c.String("output") == "yaml" }

// printJSON prints a value on one line.
func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// A table shows one kind of object.
type table[T any] struct {
	header []string
	row    func(T) []string
	// several takes the place of row in a table that has any number for an item.
	several func(T) [][]string
	// arrange, if it is set, may redraw the rows when they are printed all at once.
	arrange func([][]string)
	// identity is how many of the first columns tell one object from another.
	identity int
	// only, if it is set, picks the items that the table is for.
	only func(T) bool
}

func (t table[T]) rows(items []T) [][]string {
	rows := make([][]string, 0, len(items))
	for _, item := range items {
		if t.several != nil {
			rows = append(rows, t.several(item)...)
		} else if t.only == nil || t.only(item) {
			rows = append(rows, t.row(item))
		}
	}
	return rows
}

// section is the table with its header, or nothing if it has no rows.
func (t table[T]) section(items []T) [][]string {
	rows := t.rows(items)
	if len(rows) == 0 {
		return nil
	} else if t.arrange != nil {
		t.arrange(rows)
	}
	return append([][]string{t.header}, rows...)
}

// firstOf is the section of up to so many items, and counts the others.
func (t table[T]) firstOf(items []T, most int) [][]string {
	return withMore(t.section(items[:min(len(items), most)]), len(items)-most)
}

// A summary is a section of labels, each with its text.
type summary [][]string

func (s *summary) add(label, text string) { *s = append(*s, []string{label, text}) }

func (s *summary) addIf(shown bool, label, text string) {
	if shown {
		s.add(label, text)
	}
}

func localTime(t time.Time) string { return t.Local().Format(time.RFC3339) }

// A time in a sentence follows a word. One that follows "partition" is a name.
var timeInText = regexp.MustCompile(`\b([a-z]+,?) (\d{4}-\d\d-\d\dT[\d:.]+Z)`)

// inLocalTime respells the times in a reason, which the leader writes in UTC, as tables spell theirs.
func inLocalTime(text string) string {
	if !strings.Contains(text, "Z") {
		return text
	}
	return timeInText.ReplaceAllStringFunc(text, func(found string) string {
		word, spelt, _ := strings.Cut(found, " ")
		t, err := time.Parse(time.RFC3339, spelt)
		if err != nil || word == "partition" {
			return found
		}
		return word + " " + t.Local().Format(time.RFC3339Nano)
	})
}

// brief spells a duration as a manifest would: 1m, and not 1m0s.
func brief(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}

// printSections prints those that are not empty, with a blank line between them.
func printSections(sections ...[][]string) error {
	for i, rows := range slices.DeleteFunc(sections, func(rows [][]string) bool { return len(rows) == 0 }) {
		if i > 0 {
			fmt.Println()
		}
		if err := printRows(rows); err != nil {
			return err
		}
	}
	return nil
}

// printRows prints a table that begins with its header, or a summary.
func printRows(rows [][]string) error {
	if len(rows) > 0 && headingText.MatchString(rows[0][0]) {
		return writeRows(os.Stdout, rows[0], rows)
	}
	return writeRows(os.Stdout, nil, rows)
}

var headingText = regexp.MustCompile(`^[A-Z ]+$`)

// writeRows goes by a header, which need not be among the rows.
func writeRows(w io.Writer, header []string, rows [][]string) error {
	out := bufio.NewWriter(w)
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells, isHeader := make([]string, len(row)), slices.Equal(row, header)
		for i, cell := range row {
			column := ""
			if i < len(header) {
				column = header[i]
			}
			if !strings.HasPrefix(column, "PARTITION") && !strings.HasPrefix(column, "LABELS") {
				cell = inLocalTime(cell)
			}
			cell = cmp.Or(words.Printable(cell), "-")
			if isHeader {
				cells[i] = heading.Sprint(cell)
			} else {
				cells[i] = colourOf(column, cell).Sprint(cell)
			}
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t")) // Flush reports any error
	}
	return cmp.Or(columns.Flush(), out.Flush())
}

// joinSome leaves out the texts that are empty.
func joinSome(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), separator)
}

var itoa = strconv.Itoa

func pairs[V string | model.Amount](values map[string]V) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, fmt.Sprintf("%s=%v", key, values[key]))
	}
	return strings.Join(pairs, ",")
}
