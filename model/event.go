package model

import (
	"cmp"
	"slices"
	"time"
)

// An Event is one line of the cluster's history: a decision that has been written, or a burst of alike ones.
type Event struct {
	// Sequence counts from 1, without gaps, from one leader to the next.
	Sequence int64 `json:"sequence"`
	// Time is when the leader recorded it.
	Time time.Time `json:"time"`
	// Kind is that of the objects that the Action befell.
	Kind   ObjectKind `json:"kind"`
	Action Action     `json:"action"`
	Cause  EventCause `json:"cause,omitempty"`
	// Count is of replicas, primaries or tasks for the actions that name those, and otherwise of decisions.
	Count int `json:"count"`
	// Objects are those that it befell, and then others that had a part.
	Objects []Ref `json:"objects,omitempty"`
	// Summary means that it befell more than one.
	Summary bool `json:"summary,omitempty"`
	// Partial means that there were too many to name.
	Partial bool `json:"partial,omitempty"`
	// Message says it all in one line, without control characters.
	Message string `json:"message"`
}

// Concerns reports whether the event names an object, or any of its kind if the name is empty.
func (e *Event) Concerns(object Ref) bool {
	if object.Name != "" {
		return slices.Contains(e.Objects, object)
	}
	return e.Kind == object.Kind || slices.ContainsFunc(e.Objects, func(r Ref) bool { return r.Kind == object.Kind })
}

// Subject is the name of the object that the event befell, or empty if that is the cluster or there are several.
func (e *Event) Subject() string {
	if len(e.Objects) == 0 || e.Objects[0].Kind != e.Kind || e.Summary {
		return ""
	}
	return e.Objects[0].Name
}

// Validate takes kinds, actions and causes that it does not know, since a later release may add them.
func (e *Event) Validate() error {
	return cmp.Or(invalid(validateRange(int(e.Sequence), 1, maxCount), "sequence"), validateCounts("count", e.Count))
}

// A Decision is what an Event is made from, before it has been written or summarised.
type Decision struct {
	Subject Ref
	Action  Action
	Cause   EventCause
	// By is the object that the Cause is about, if there is just one.
	By Ref
	// Count is of replicas, primaries or tasks, for the actions that name those.
	Count int
	// Others had a part too. Partial means that they are only a sample.
	Others  []Ref
	Partial bool
	// Detail ends the sentence. Example does so too, by telling of one of those that are counted.
	Detail, Example string
}
