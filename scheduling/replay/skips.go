package replay

import (
	"cmp"
	"fmt"
	"slices"
)

// A SkipKind says why jobs of a log are left out of the figures.
type SkipKind string

// The kinds.
const (
	Part         SkipKind = "part"
	NoSubmitTime SkipKind = "noSubmitTime"
	NoRunTime    SkipKind = "noRunTime"
	NoProcessors SkipKind = "noProcessors"
	Refused      SkipKind = "refused"
	TooLarge     SkipKind = "tooLarge"
	OverLimit    SkipKind = "overLimit"
	Stuck        SkipKind = "stuck"
)

var skipWords = map[SkipKind]string{
	Part:         "part of a job that another line sums up",
	NoSubmitTime: "no submit time",
	NoRunTime:    "no run time",
	NoProcessors: "no processors",
	Refused:      "refused by the queue",
	TooLarge:     "too large for the cluster",
	OverLimit:    "never within a queue's or user's limit",
	Stuck:        "still waiting when all else had ended",
}

// A Skip counts the jobs that are left out for one kind of reason.
type Skip struct {
	Kind SkipKind `json:"kind"`
	Jobs int      `json:"jobs"`
	// Line and Reason are of the first.
	Line   int    `json:"line"`
	Reason string `json:"reason,omitempty"`
}

func (s Skip) String() string {
	if s.Reason == "" {
		return fmt.Sprintf("%d: %s (first on line %d)", s.Jobs, skipWords[s.Kind], s.Line)
	}
	return fmt.Sprintf("%d: %s (first on line %d: %s)", s.Jobs, skipWords[s.Kind], s.Line, s.Reason)
}

// Skips has one for each kind that there is, in the order of the kinds' names.
type Skips []Skip

func (s *Skips) add(kind SkipKind, line int, reason string) {
	at, found := slices.BinarySearchFunc(*s, kind, func(s Skip, kind SkipKind) int { return cmp.Compare(s.Kind, kind) })
	if !found {
		*s = slices.Insert(*s, at, Skip{Kind: kind, Line: line, Reason: reason})
	}
	(*s)[at].Jobs++
}
