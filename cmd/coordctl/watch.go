package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
)

// watch prints a list and its changes until it is interrupted.
func watch[T any](c *cli.Context, source admin.List[T], tables []table[T]) error {
	show := printChanges(tables)
	if wantsJSON(c) {
		var last string
		show = func(items []T) error {
			line, err := json.Marshal(items)
			if err == nil && string(line) != last {
				last = string(line)
				_, err = fmt.Println(last)
			}
			return err
		}
	}
	if err := source.Watch(c.Context, command.Logger(c), show); c.Err() == nil {
		return err
	}
	return nil
}

// printChanges repeats a header wherever the rows of one table follow those of another.
func printChanges[T any](tables []table[T]) func([]T) error {
	all, headed := make([]changes[T], len(tables)), -1
	for i, t := range tables {
		all[i] = changes[T]{table: t, widths: make([]int, len(t.header))}
	}
	return func(items []T) error {
		for i := range all {
			rows := all[i].since(items)
			if i != headed && (len(rows) > 0 || headed < 0 && len(items) == 0) {
				rows, headed = slices.Insert(rows, 0, slices.Concat([]string{"EVENT  "}, tables[i].header)), i
			}
			if err := all[i].print(slices.Concat([]string{"EVENT"}, tables[i].header), rows); err != nil {
				return err
			}
		}
		return nil
	}
}

// changes finds the rows of a table that differ from the last time.
type changes[T any] struct {
	table  table[T]
	last   map[string][]string
	widths []int
}

func (c *changes[T]) since(items []T) (rows [][]string) {
	add := func(event string, row []string) { rows = append(rows, slices.Concat([]string{event}, row)) }
	now := map[string][]string{}
	for _, row := range c.table.rows(items) {
		id := strings.Join(row[:c.table.identity], "\x00")
		if was, existed := c.last[id]; !existed {
			add("added", row)
		} else if !slices.Equal(was, row) {
			add("changed", row)
		}
		now[id] = row
		delete(c.last, id)
	}
	for _, id := range slices.Sorted(maps.Keys(c.last)) {
		add("removed", c.last[id])
	}
	c.last = now
	return rows
}

// print lines rows up with earlier ones.
func (c *changes[T]) print(header []string, rows [][]string) error {
	for _, row := range rows {
		for i := range c.widths {
			c.widths[i] = max(c.widths[i], utf8.RuneCountInString(row[i]))
			row[i] = fmt.Sprintf("%-*s", c.widths[i], cmp.Or(row[i], "-"))
		}
	}
	if len(rows) > 0 && strings.TrimSpace(rows[0][0]) == header[0] {
		header = rows[0]
	}
	return writeRows(os.Stdout, header, rows)
}
