package model

// A SetStatus counts a set's replicas by what they are doing.
type SetStatus struct {
	Ready    int `json:"ready"`
	Starting int `json:"starting"`
	Stopping int `json:"stopping"`
	// Moving counts the replicas, in any state, whose place another worker is taking.
	Moving int `json:"moving"`
	// Failing counts the replicas whose handler has failed lately.
	Failing  int `json:"failing"`
	Unplaced int `json:"unplaced"`
	// Settled means that all that can be assigned is ready, and nothing is moving.
	Settled bool `json:"settled"`
	// Reason says what the set waits for.
	Reason string `json:"reason,omitempty"`
}
