package main

import (
	"fmt"
	"os"

	"github.com/coordinator/coordinator/internal/words"
)

const maxNotesShown = 10

func printNotes(notes []string) {
	if more := len(notes) - maxNotesShown; more > 0 {
		notes = append(notes[:maxNotesShown], fmt.Sprintf("and %d more", more))
	}
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, "note:", words.Printable(note))
	}
}
