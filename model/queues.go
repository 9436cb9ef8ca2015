package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coordinator/coordinator/internal/suggest"
)

// Queues holds those that are declared, and knows those that they imply. The zero value has the root and the default queue.
type Queues struct {
	declared map[string]*Queue
	implied  map[string]int // counts the declared queues at or beneath each
}

// Put declares a queue, or changes it.
func (qs *Queues) Put(q Queue) {
	if qs.declared == nil {
		qs.declared, qs.implied = map[string]*Queue{}, map[string]int{}
	}
	qs.Remove(q.Name)
	qs.declared[q.Name] = &q
	for name := range Lineage(q.Name) {
		qs.implied[name]++
	}
}

// Remove takes a declaration back. The queue stays, with its defaults, if it is implied.
func (qs *Queues) Remove(queue string) {
	if qs.declared[queue] == nil {
		return
	}
	delete(qs.declared, queue)
	for name := range Lineage(queue) {
		if qs.implied[name]--; qs.implied[name] == 0 {
			delete(qs.implied, name)
		}
	}
}

// Has reports whether a queue is declared or implied.
func (qs *Queues) Has(name string) bool {
	return name == RootQueue || name == DefaultQueue || qs.implied[name] > 0
}

// Declared returns nil for a queue that is not. What it returns must not be changed.
func (qs *Queues) Declared(name string) *Queue { return qs.declared[name] }

// Names lists all, each parent just before its subtree.
func (qs *Queues) Names() []string {
	names := slices.AppendSeq([]string{RootQueue, DefaultQueue}, maps.Keys(qs.implied))
	slices.SortFunc(names, CompareQueues)
	return slices.Compact(names)
}

// CompareQueues orders names part by part.
func CompareQueues(a, b string) int {
	for a != "" && b != "" {
		partA, restA, _ := strings.Cut(a, ".")
		partB, restB, _ := strings.Cut(b, ".")
		if partA != partB {
			return strings.Compare(partA, partB)
		}
		a, b = restA, restB
	}
	return strings.Compare(a, b)
}

// Resolved returns a queue with its defaults, and with what it inherits.
func (qs *Queues) Resolved(name string) Queue {
	q := *cmp.Or(qs.declared[name], &Queue{Name: name})
	for above := range Lineage(ParentQueue(name)) {
		if parent := qs.declared[above]; parent != nil {
			if len(q.Users) == 0 {
				q.Users = parent.Users
			}
			q.MaxPriority, q.Closed, q.Preemption = cmp.Or(q.MaxPriority, parent.MaxPriority), q.Closed || parent.Closed, q.Preemption.Or(parent.Preemption)
		}
	}
	q.Weight, q.Order, q.Preemption = cmp.Or(q.Weight, 1), cmp.Or(q.Order, DRF), q.Preemption.Or(defaultPreemption)
	return q
}

var defaultPreemption = DefaultPreemption()

// ErrNoQueue is what Find wraps.
var ErrNoQueue = errors.New("there is no queue")

// Require is Find for the leader, which has no time to look for the near match among many queues.
func (qs *Queues) Require(name string) error {
	const few = 100
	if len(qs.implied) > few && !qs.Has(name) {
		return noQueue(name)
	}
	return qs.Find(name)
}

func noQueue(name string) error {
	return fmt.Errorf("%w %q; see 'coordctl get queues'", ErrNoQueue, name)
}

// Find returns an error, with the near match, for a queue that does not exist.
func (qs *Queues) Find(name string) error {
	if qs.Has(name) {
		return nil
	}
	names := qs.Names()
	// Every name begins alike, which must not make them all seem near.
	paths := make([]string, len(names)-1)
	for i, known := range names[1:] {
		paths[i] = strings.TrimPrefix(known, RootQueue+".")
	}
	typed := strings.TrimPrefix(name, RootQueue+".")
	nearest := suggest.Nearest(typed, paths)
	leaf := typed[strings.LastIndexByte(typed, '.')+1:]
	if at := slices.IndexFunc(paths, func(path string) bool { return strings.HasSuffix("."+path, "."+leaf) }); nearest == "" && at >= 0 {
		nearest = paths[at]
	}
	if nearest != "" {
		return fmt.Errorf("%w %q; did you mean %q?", ErrNoQueue, name, RootQueue+"."+nearest)
	}
	const listed = 8
	if len(names) > listed {
		return noQueue(name)
	}
	return fmt.Errorf("%w %q; the queues are %s", ErrNoQueue, name, strings.Join(names, ", "))
}

// Admit returns a *FieldError if a job may not be in the queue that it names. One that is there already may stay when that closes.
func (qs *Queues) Admit(j *Job, isNew bool) error {
	if err := qs.Find(j.QueueName()); err != nil {
		return invalid(err, "queue")
	}
	resolved := qs.Resolved(j.QueueName())
	return resolved.Admit(j, isNew)
}

// AdmitUser is for a queue that has been resolved.
func (q *Queue) AdmitUser(name string) error {
	if len(q.Users) > 0 && !slices.Contains(q.Users, name) && !slices.Contains(q.Users, AnyUser) {
		return fmt.Errorf("%s is not among the users of queue %s", name, q.Name)
	}
	return nil
}

// Admit is Queues.Admit for a queue that has been resolved.
func (q *Queue) Admit(j *Job, isNew bool) error {
	switch err := q.AdmitUser(j.User); {
	case err != nil:
		return invalid(err, "queue")
	case q.MaxPriority != nil && j.Priority > *q.MaxPriority:
		return invalid(fmt.Errorf("%d is above the maxPriority of queue %s, which is %d", j.Priority, q.Name, *q.MaxPriority), "priority")
	case q.Closed && isNew:
		return invalid(fmt.Errorf("queue %s is closed to new jobs", q.Name), "queue")
	}
	return nil
}
