package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Scope is what a rule counts tasks over: slots, workers, or the values of the label that it names.
type Scope string

// The scopes that are not labels.
const (
	SlotScope   Scope = "slot"
	WorkerScope Scope = "worker"
)

// validate catches a slip that would otherwise be taken for a label, which no worker has.
func (s Scope) validate() error {
	if meant := Scope(strings.ToLower(strings.TrimSpace(string(s)))); meant != s && (meant == SlotScope || meant == WorkerScope) {
		return fmt.Errorf("%.64q would be a label's name; did you mean %q?", s, meant)
	}
	return validateOptionalText(string(s))
}

// A Rule keeps groups apart or together.
type Rule struct {
	Groups []GroupRef `json:"groups"`
	// Scope is WorkerScope if it is empty.
	Scope Scope `json:"scope,omitempty"`
}

// Over is Scope, with the default filled in.
func (r Rule) Over() Scope { return cmp.Or(r.Scope, WorkerScope) }

// A GroupRef names a group in a rule. It is written group, job/group or user/job/group.
// Without a Job it is the rule's own. Without a User it is the same user's job, or else the only one of that name.
type GroupRef struct{ User, Job, Group string }

func (r GroupRef) String() string {
	return strings.TrimLeft(r.User+"/"+r.Job+"/"+r.Group, "/")
}

// MarshalText writes the reference as String does.
func (r GroupRef) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (r *GroupRef) UnmarshalText(text []byte) error {
	var names [3]string
	parts := strings.SplitN(string(text), "/", len(names)+1)
	if len(parts) > len(names) || slices.Contains(parts, "") {
		return fmt.Errorf("%.64q is not group, job/group or user/job/group", text)
	}
	copy(names[len(names)-len(parts):], parts)
	*r = GroupRef{User: names[0], Job: names[1], Group: names[2]}
	return nil
}

// IsOwn reports whether the reference, in one of a job's rules, is to that job.
func (r GroupRef) IsOwn(job JobID) bool {
	return r.Job == "" || r.Job == job.Name && cmp.Or(r.User, job.User) == job.User
}

func (r GroupRef) validate() error {
	err := ValidateName(r.Group)
	if r.User != "" {
		err = cmp.Or(err, ValidateName(r.User))
	}
	if r.User != "" || r.Job != "" {
		err = cmp.Or(err, ValidateName(r.Job))
	}
	return err
}

func (j *Job) validateRules(groups map[string]int) error {
	together := func(r Rule) error {
		foreign := slices.IndexFunc(r.Groups, func(ref GroupRef) bool { return !ref.IsOwn(j.ID()) })
		if r.Scope == SlotScope && foreign >= 0 {
			return invalid(errors.New("is another job's, and a slot serves one job"), "groups", strconv.Itoa(foreign))
		}
		return j.validateRule(r, groups)
	}
	apart := func(r Rule) error { return j.validateRule(r, groups) }
	return cmp.Or(validateList("apart", j.Apart, MaxRules, apart), validateList("together", j.Together, MaxRules, together))
}

func (j *Job) validateRule(r Rule, groups map[string]int) error {
	own := false
	err := validateList("groups", r.Groups, MaxGroups, func(ref GroupRef) error {
		if !ref.IsOwn(j.ID()) {
			return ref.validate()
		} else if _, found := groups[ref.Group]; !found {
			return fmt.Errorf("the job has no group %.64q; another job's is written job/group", ref.Group)
		}
		own = true
		return nil
	})
	if err == nil && !own {
		err = invalid(errors.New("must name at least one of the job's own"), "groups")
	}
	return cmp.Or(err, invalid(r.Scope.validate(), "scope"))
}
