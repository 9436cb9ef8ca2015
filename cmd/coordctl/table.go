package main

import (
	"fmt"
)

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

// withMore ends a section with the number of rows that were left out of it.
func withMore(section [][]string, more int) [][]string {
	if more > 0 {
		return append(section, []string{fmt.Sprintf("and %d more", more)})
	}
	return section
}

// maxRowsShown keeps a table or a list short that could have an entry for every object.
const maxRowsShown = 10
