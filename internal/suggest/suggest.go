// Package suggest finds what a user probably meant to type.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const longestTypo = 64

// Nearest returns the known word that is within a slip or two of the one typed, or "".
func Nearest(typed string, known []string) (nearest string) {
	if len(typed) > longestTypo {
		return ""
	}
	least := 3
	for _, word := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(word))
		if distance == 2 && slices.Equal(letters(typed), letters(word)) {
			distance = 1 // two that are swapped are one slip
		}
		if distance < least && 2*distance <= min(len(word), len(typed)) {
			nearest, least = word, distance
		}
	}
	return nearest
}

func letters(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }

// Unknown is the error for a word that is not among those known.
func Unknown(what, typed string, known []string) error {
	if nearest := Nearest(typed, known); nearest != "" {
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, typed, nearest)
	}
	return fmt.Errorf("unknown %s %.64q; expected one of %s", what, typed, strings.Join(known, ", "))
}
