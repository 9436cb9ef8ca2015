package model

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
)

// These check what a leader has stored, before another relies on it. Each returns a *FieldError for the first invalid field.

// maxCount leaves room for counts to be added up.
const maxCount = 1 << 40

func validateCounts(field string, counts ...int) error {
	for _, count := range counts {
		if err := validateRange(count, 0, maxCount); err != nil {
			return invalid(err, field)
		}
	}
	return nil
}

// validateOutliving is for how long a task may outlive its worker, which is a grace and a TTL or two.
func validateOutliving(d Duration) error { return validateRange(int(d), 0, 3*int(MaxDuration)) }

// Validate checks the terms that are not names or tokens.
func (w *Work) Validate() error {
	return cmp.Or(
		invalid(validateRange(w.GroupSize, 0, MaxTasksPerJob), "groupSize"),
		w.Resources.validate("resources"),
		w.Params.validate(),
		invalid(w.TimeLimit.validate(), "timeLimit"),
		invalid(w.Grace.validate(), "grace"),
	)
}

// Validate checks the terms, and their Work, apart from names and tokens.
func (t *TaskTerms) Validate() error {
	return cmp.Or(
		t.Work.Validate(),
		invalid(validateRange(t.Slot, 0, math.MaxInt32), "slot"),
		invalid(validateRange(t.Attempt, 1, maxCount), "attempt"),
		invalid(t.StopTimeout.validate(), "stopTimeout"),
		invalid(validateOutliving(t.Adrift), "adrift"),
	)
}

// Validate checks the states and the counts that a leader carries on from.
func (s *JobStatus) Validate() error {
	var comebacks int
	if s.Loss != nil {
		comebacks = s.Loss.Comebacks
	}
	queue := DefaultQueue
	if s.Draw != nil {
		queue = cmp.Or(s.Draw.Queue, queue)
	}
	return cmp.Or(
		invalid(ValidateQueueName(queue), "draw", "queue"),
		invalid(ValidateQueueName(cmp.Or(s.AdmittedTo, DefaultQueue)), "admittedTo"),
		invalid(validateOutliving(s.Stranded), "stranded"),
		invalid(validateChoice(s.State, JobWaiting, JobRunning, JobStopping, JobSucceeded, JobFailed, JobCancelled), "state"),
		invalid(validateChoice(s.Outcome, JobSucceeded, JobFailed, JobCancelled), "outcome"),
		validateCounts("attempts", s.Attempts),
		validateCounts("preempted", s.Preempted),
		validateCounts("comebacks", comebacks),
		invalid(validateLength(len(s.Groups), MaxGroupsInStatus), "groups"),
	)
}

// Validate checks the counts, and that there is no more than a block can have.
func (p *Progress) Validate() error {
	for i, s := range p.Setbacks {
		if err := cmp.Or(validateCounts("attempt", s.Attempt), validateCounts("failures", s.Failures)); err != nil {
			return invalid(err, "setbacks", strconv.Itoa(i))
		}
	}
	for i, c := range p.Covered {
		if err := cmp.Or(validateCounts("indexes", c.Indexes...), invalid(validateLength(len(c.Indexes), BlockSize), "indexes")); err != nil {
			return invalid(err, "covered", strconv.Itoa(i))
		}
	}
	return cmp.Or(
		invalid(validateLength(len(p.Succeeded), BlockSize), "succeeded"),
		invalid(validateLength(len(p.Setbacks), BlockSize), "setbacks"),
		validateCounts("attempts", p.Attempts),
		validateCounts("draws", slices.Collect(maps.Values(p.Draws.Workers))...),
		validateCounts("draws", slices.Collect(maps.Values(p.Draws.Racks))...),
	)
}

// Validate checks that the addresses are workers', and fit in a block.
func (p *Peers) Validate() error {
	return validateList("addresses", p.Addresses, BlockSize, validateOptionalText)
}

// Validate checks the state and the request in force. Bookings are judged as they are restored.
func (s *ReservationStatus) Validate() error {
	if s.InForce != nil {
		if err := s.InForce.Validate(); err != nil {
			return invalid(err, "inForce")
		}
	}
	if !slices.Contains([]ReservationState{Accepted, Refused, AtRisk, Dropped, Over}, s.State) {
		return invalid(fmt.Errorf("%.32q is unknown", s.State), "state")
	}
	return nil
}
