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

	"github.com/fatih/color"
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
			switch cell = cmp.Or(words.Printable(cell), "-"); {
			case color.NoColor:
				cells[i] = cell
			case isHeader:
				cells[i] = heading.Sprint(cell)
			default:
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
