package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/model"
)

func wantsJSON(c *cli.Context) bool { return c.String("output") == "json" }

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
	// identity is how many of the first columns tell one object from another.
	identity int
}

func (t table[T]) rows(items []T) [][]string {
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = t.row(item)
	}
	return rows
}

func (t table[T]) print(items []T) error {
	return printRows(append([][]string{t.header}, t.rows(items)...))
}

func printRows(rows [][]string) error {
	out := bufio.NewWriter(os.Stdout)
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(command.Printable(cell), "-")
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t")) // Flush reports any error
	}
	return cmp.Or(columns.Flush(), out.Flush())
}

var itoa = strconv.Itoa

func pairs[V string | model.Amount](values map[string]V) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, fmt.Sprintf("%s=%v", key, values[key]))
	}
	return strings.Join(pairs, ",")
}
