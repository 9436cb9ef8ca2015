package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/coordinator/coordinator/coordination/admin"
	"github.com/coordinator/coordinator/internal/words"
	"github.com/coordinator/coordinator/model"
	"github.com/coordinator/coordinator/model/manifest"
)

// Kinds of result that no manifest has.
const (
	clusterKind   manifest.Kind = "Cluster"
	partitionKind manifest.Kind = "Partition"
)

// A result says what a command did to one object.
type result struct {
	Kind   manifest.Kind `json:"kind"`
	Set    string        `json:"set,omitempty"`
	User   string        `json:"user,omitempty"`
	Name   string        `json:"name,omitempty"`
	Result admin.Outcome `json:"result"`
	// State is what the object is now, such as cordoned.
	State string `json:"state,omitempty"`
	// Worker is the one that a partition is pinned to, or has its primary on.
	Worker string `json:"worker,omitempty"`
	// Queue is the one that a job has been moved to, or that a reservation is in.
	Queue string `json:"queue,omitempty"`
	Note  string `json:"note,omitempty"`
	// Verdict is a reservation's. Its state and queue are in the fields above.
	*model.Verdict
}

func (r result) String() string {
	line := strings.ToLower(string(r.Kind))
	if owner := r.Set + r.User; owner != "" {
		line += " " + owner + "/" + r.Name
	} else if r.Name != "" {
		line += " " + r.Name
	}
	switch {
	case r.State == "" || r.Verdict != nil:
		line += " " + string(r.Result)
	case r.Queue != "" && r.Result == admin.Unchanged:
		line += " already in " + r.Queue
	case r.Queue != "":
		line += " " + r.State + " to " + r.Queue
	case r.Result == admin.Unchanged:
		line += " already " + r.State
	default:
		line += " " + r.State
	}
	if r.Note != "" {
		line += "; " + inLocalTime(r.Note)
	}
	return line
}

func printResults(c *cli.Context, results ...result) error {
	if wantsJSON(c) {
		return printJSON(results)
	}
	out := bufio.NewWriter(os.Stdout)
	for _, r := range results {
		_, _ = fmt.Fprintln(out, words.Printable(r.String())) // Flush reports any error
	}
	return out.Flush()
}
