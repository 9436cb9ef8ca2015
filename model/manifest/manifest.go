// Package manifest reads Coordinator's nouns from YAML or JSON.
//
// A file holds documents separated by ---, or lists of them. Every error names the file, the line and the field.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/coordinator/coordinator/model"
)

// Limits on all the files that are read together.
const (
	MaxFileBytes = 128 << 20
	MaxWorkers   = 100_000
	MaxReplicas  = 20_000_000
	MaxTasks     = 20_000_000
	maxErrors    = 20
)

// A Kind is a kind of document.
type Kind string

// The kinds.
const (
	Worker       Kind = "Worker"
	PartitionSet Kind = "PartitionSet"
	Job          Kind = "Job"
	Queue        Kind = "Queue"
	User         Kind = "User"
	Reservation  Kind = "Reservation"
	Pool         Kind = "Pool"
	Assignments  Kind = "Assignments"
)

// A File is the name and content of one input.
type File struct {
	Name string
	Data []byte
}

// A Position is a line of a file.
type Position struct {
	File string
	// Line is 0 if it is not known.
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// An Error is a fault in a manifest.
type Error struct {
	Position
	// Field is a path such as partitions[3].name. It is empty if the fault is not in one field.
	Field string
	Err   error
}

func (e *Error) Error() string {
	if e.Field == "" {
		return fmt.Sprintf("%s: %v", e.Position, e.Err)
	}
	return fmt.Sprintf("%s: %s: %v", e.Position, e.Field, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// A Document says where an object was declared.
type Document struct {
	Position
	Kind Kind
	Name string
}

// A Manifest is all the objects of some files, valid and in order.
type Manifest struct {
	Documents     []Document
	Workers       []model.Worker
	PartitionSets []model.PartitionSet
	// Jobs and Reservations are oldest first.
	Reservations []model.Reservation
	Jobs         []model.Job
	Queues       []model.Queue
	// Opened names the Queues that say closed: false, as against nothing.
	Opened []string
	Users  []model.User
	Pools  []model.Pool
	// ReservationQueueAt gives the position of the queue that each of Reservations names.
	ReservationQueueAt []Position
	Assignments        []model.Assignment
	// AssignmentAt gives the position of each of Assignments.
	AssignmentAt []Position

	declared        map[Document]Position
	jobPlaces       []jobPlace
	replicas, tasks int
	user            string
}

// Anonymous is the user that Parse reads files as.
const Anonymous = "anonymous"

// Parse reads files. If any document is invalid, it returns an *Error for each, joined.
func Parse(files ...File) (*Manifest, error) { return ParseAs(Anonymous, files...) }

// ParseAs is Parse for a user, who gets the jobs and reservations that name none.
func ParseAs(user string, files ...File) (*Manifest, error) {
	m := &Manifest{user: user, declared: map[Document]Position{}}
	var errs []error
	for _, file := range files {
		errs = append(errs, m.parseFile(file)...)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs[:min(len(errs), maxErrors)]...)
	}
	m.claimTasks()
	return m, nil
}

func (m *Manifest) parseFile(file File) (errs []error) {
	if len(file.Data) > MaxFileBytes {
		return []error{&Error{Position: Position{File: file.Name}, Err: fmt.Errorf("is larger than the limit of %d MiB", MaxFileBytes>>20)}}
	}
	source := &source{name: file.Name, budget: 4*len(file.Data) + 1_000_000}
	for decoder := yaml.NewDecoder(bytes.NewReader(withYAMLEscapes(file.Data))); len(errs) < maxErrors; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return append(errs, syntaxError(file, err))
		}
		documents := root.Content
		if len(documents) == 1 && documents[0].Kind == yaml.SequenceNode {
			documents = documents[0].Content
		}
		for _, node := range documents {
			if err := m.parseDocument(source.root(node)); err != nil {
				errs = append(errs, err)
			}
		}
	}
	return errs
}

// Only returns an error for the first document that is of none of the kinds, with the reason given.
func (m *Manifest) Only(reason string, kinds ...Kind) error {
	for _, d := range m.Documents {
		if !slices.Contains(kinds, d.Kind) {
			return &Error{Position: d.Position, Field: "kind", Err: fmt.Errorf("%s cannot be used here: %s", d.Kind, reason)}
		}
	}
	return nil
}
