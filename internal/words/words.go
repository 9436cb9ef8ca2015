// Package words puts numbers, and users' text, into messages.
package words

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
)

// Count gives a number with a noun that takes an s in the plural.
func Count(n int, noun string) string { return Agree(n, noun, noun+"s") }

// Agree gives a number with the words for one, or for any other number.
func Agree(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// Some lists up to so many names, and counts the others.
func Some(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprint(strings.Join(names[:most], ", "), " and ", len(names)-most, " more")
	}
	return strings.Join(names, ", ")
}

// Printable keeps text from steering the terminal, or breaking a table.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Number groups the digits in threes.
func Number(n int) string { return humanize.Comma(int64(n)) }
