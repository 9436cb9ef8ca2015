package main

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/coordinator/coordinator/model"
)

// Every cell is wrapped in one of these. Their codes are of one length, so that columns line up as they do without.
// They add nothing unless standard output is a terminal, TERM is not dumb, and NO_COLOR is unset.
var (
	heading  = color.New(color.Bold)
	plain    = color.New(color.Attribute(39)) // the terminal's own colour
	good     = color.New(color.FgGreen)
	underWay = color.New(color.FgYellow)
	bad      = color.New(color.FgRed)
)

// moods go by how a state begins. Whatever else a state says is under way.
var moods = []struct {
	colour *color.Color
	states *regexp.Regexp
}{
	{good, regexp.MustCompile(`^(live|ready|settled|running|succeeded|accepted|active|open|healthy|added)$`)},
	{bad, regexp.MustCompile(`^(gone|fail|stuck|refused|update refused|dropped|at risk|unreachable|removed)|^\w+(, stuck|; failed)`)},
	{plain, regexp.MustCompile(`^(-|over|cancelled|\d+)$`)},
}

var (
	stateColumns = []string{"STATE", "STATUS", "VERDICT", "FINDING", "EVENT"}
	labelColours = map[string]*color.Color{
		"Problem:": bad, "Dropped:": bad, "At risk:": bad,
		"Warning:": underWay, "Waiting:": underWay, "Paused:": underWay, "Restoring:": underWay, "Recovering:": underWay,
	}
)

// colourOf is for a cell that is no heading. Its column's is empty in a summary.
func colourOf(column, cell string) *color.Color {
	if labelled := labelColours[cell]; column == "" && labelled != nil {
		return labelled
	} else if strings.TrimSpace(column) == "ACTION" && model.Action(strings.TrimSpace(cell)).IsTrouble() {
		return bad
	} else if !slices.Contains(stateColumns, strings.TrimSpace(column)) {
		return plain
	}
	for _, mood := range moods {
		if mood.states.MatchString(strings.TrimSpace(cell)) {
			return mood.colour
		}
	}
	return underWay
}
