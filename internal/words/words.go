// Package words puts numbers into messages.
package words

import "fmt"

// Count gives a number with a noun that takes an s in the plural.
func Count(n int, noun string) string { return Agree(n, noun, noun+"s") }

// Agree gives a number with the words for one, or for any other number.
func Agree(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
