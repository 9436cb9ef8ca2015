package model

// An Explanation says what keeps a set from being as it should be.
type Explanation struct {
	Name     string    `json:"name"`
	Status   SetStatus `json:"status"`
	Findings []Finding `json:"findings"`
	// More counts the findings that were left out.
	More int `json:"more"`
}

// A JobExplanation says what a job waits for, and what has gone wrong in it.
type JobExplanation struct {
	Name   string    `json:"name"`
	User   string    `json:"user"`
	Status JobStatus `json:"status"`
	// Standing is nil once the job has ended.
	Standing *Standing `json:"standing,omitempty"`
	Findings []Finding `json:"findings"`
	// More counts the findings that were left out.
	More int `json:"more"`
}

// A Finding is one thing that needs attention, or time.
type Finding struct {
	Kind      FindingKind `json:"kind"`
	Partition string      `json:"partition,omitempty"`
	Group     string      `json:"group,omitempty"`
	// Index is nil unless the finding is of one task.
	Index  *int   `json:"index,omitempty"`
	Worker string `json:"worker,omitempty"`
	Reason string `json:"reason"`
}

// A FindingKind says what is the matter.
type FindingKind string

// The kinds of finding.
const (
	FindingUnplaced FindingKind = "unplaced"
	FindingFailing  FindingKind = "failing"
	FindingStuck    FindingKind = "stuck"
	FindingWaiting  FindingKind = "waiting"
	FindingMoving   FindingKind = "moving"
)
