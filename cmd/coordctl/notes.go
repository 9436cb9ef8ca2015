package main

import (
	"context"
	"fmt"
	"os"

	"github.com/coordinator/coordinator/cmd/internal/command"
	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/model/manifest"
)

const maxNotesShown = 10

func printLiveNotes(ctx context.Context, cluster *admin.Client, m *manifest.Manifest) {
	printNotes(cluster.Notes(ctx, m))
}

func printNotes(notes []string) {
	if more := len(notes) - maxNotesShown; more > 0 {
		notes = append(notes[:maxNotesShown], fmt.Sprintf("and %d more", more))
	}
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, "note:", command.Printable(note))
	}
}
