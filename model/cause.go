package model

import (
	"cmp"
	"strings"
)

// An EventCause says what led to an Event.
type EventCause string

// The causes. Each Cause of a wait or a refusal is one too.
const (
	CauseWorkerJoined   EventCause = "workerJoined"
	CauseWorkerReturned EventCause = "workerReturned"
	CauseWorkerChanged  EventCause = "workerChanged"
	CauseWorkerDraining EventCause = "workerDraining"
	CauseWorkerLeft     EventCause = "workerLeft"
	CauseWorkerLost     EventCause = "workerLost"
	CauseWorkerEvicted  EventCause = "workerEvicted"
	CauseLeaseLapsed    EventCause = "leaseLapsed"
	CauseHandlerFailed  EventCause = "handlerFailed"
	CauseSpec           EventCause = "spec"
	CauseGangBroken     EventCause = "gangBroken"
	CauseUnwanted       EventCause = "unwanted"
	CausePin            EventCause = "pin"
	CauseLoad           EventCause = "load"
	CauseBalance        EventCause = "balance"
	CausePreemption     EventCause = "preemption"
	CauseBelowMin       EventCause = "belowMin"
	CauseBelowShare     EventCause = "belowShare"
)

// A clause has one wording for when the object that it is about is known, with a * for its name, and one for when it is not.
var clauses = map[EventCause]struct{ named, plain string }{
	CauseWorkerJoined:   {"worker * joined", "workers joined"},
	CauseWorkerReturned: {"worker * came back", "workers came back"},
	CauseWorkerChanged:  {"worker *'s cordon, drain or settings changed", "the workers changed"},
	CauseWorkerDraining: {"worker * was told to drain", "workers were told to drain"},
	CauseWorkerLeft:     {"worker * shut down", "workers shut down"},
	CauseWorkerLost:     {"worker * was lost", "workers were lost"},
	CauseWorkerEvicted:  {"worker * was evicted", "workers were evicted"},
	CauseLeaseLapsed:    {"worker * could not renew its lease in time", "workers could not renew their leases in time"},
	CauseHandlerFailed:  {"a handler failed on worker *", "a handler failed"},
	CauseSpec:           {plain: "a spec was applied"},
	CauseUnwanted:       {plain: "the spec was deleted or reduced"},
	CauseGangBroken:     {plain: "the gang lost a task and could not be made whole"},
	CausePin:            {"of a pin to worker *", "of pins"},
	CauseLoad:           {plain: "loads changed"},
	CauseBalance:        {plain: "a better placement became possible"},
	CausePreemption:     {"job * needs the room", "other jobs need the room"},
}

// Clause says the cause in words that may follow "because", given the name of what it is about, if that is known.
// It is empty for a cause that needs its numbers to mean anything.
func (c EventCause) Clause(name string) string {
	clause := clauses[c]
	if name == "" {
		return clause.plain
	}
	return strings.Replace(cmp.Or(clause.named, clause.plain), "*", name, 1)
}
