// Package manifest reads Coordinator's nouns from YAML or JSON.
//
// A file holds documents separated by ---, or lists of them. Every error names the file, the line and the field.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/coordinator/coordinator/model"
)

// Limits on all the files that are read together.
const (
	MaxFileBytes = 128 << 20
	MaxDocuments = 1_000_000
	// MaxFileEntries is for all lists and mappings, and MaxAliased for the values that aliases stand for.
	MaxFileEntries = 8_000_000
	MaxAliased     = 2_000_000
	MaxWorkers     = 100_000
	MaxReplicas    = 20_000_000
	MaxTasks       = 20_000_000
	maxErrors      = 20
)

// Limits on one document.
const (
	MaxDepth = 32
	// MaxStoredEntries is more partitions or rules than one value in etcd can list.
	MaxStoredEntries = 100_000
	MaxAssignments   = 2_000_000
)

// ErrTooLarge is for the file that passes MaxFileBytes.
var ErrTooLarge = fmt.Errorf("is larger than the limit of %d MiB for the files of one command", MaxFileBytes>>20)

var errTooManyWorkers = fmt.Errorf("brings the workers above the limit of %d", MaxWorkers)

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
	Opened      []string
	Users       []model.User
	Pools       []model.Pool
	Assignments []model.Assignment
	// AssignmentAt gives the position of each of Assignments.
	AssignmentAt []Position
	// Blank names the files that have neither an object nor a list, which may be empty.
	Blank []string

	declared           map[Document]Position
	reservationQueueAt []Position
	jobPlaces          []jobPlace
	replicas, tasks    int
	aliases            aliases
	user               string
}

// Anonymous is the user that Parse reads files as.
const Anonymous = "anonymous"

// Parse reads files. If any document is invalid, it returns an *Error for each, joined.
func Parse(files ...File) (*Manifest, error) { return ParseAs(Anonymous, files...) }

// ParseAs is Parse for a user, who gets the jobs and reservations that name none.
func ParseAs(user string, files ...File) (*Manifest, error) { return parse(user, files, longest) }

// ParseToStore is ParseAs, but at once refuses lists that are too long for etcd.
func ParseToStore(user string, files ...File) (*Manifest, error) {
	stored := listLimits{"partitions": MaxStoredEntries, "apart": MaxStoredEntries, "together": MaxStoredEntries}
	maps.Copy(stored, longest)
	return parse(user, files, stored)
}

func parse(user string, files []File, longest listLimits) (*Manifest, error) {
	files, err := checkedAsUTF8(files, longest)
	if err != nil {
		return nil, err
	}
	m := &Manifest{user: user, declared: map[Document]Position{}, aliases: aliases{sizes: map[*yaml.Node]int{}}}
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

// checkedAsUTF8 gives files as UTF-8, unless they are too large to be parsed.
func checkedAsUTF8(files []File, longest listLimits) ([]File, error) {
	var (
		decoded []File
		size    int
		before  outline
	)
	for _, file := range files {
		if size += len(file.Data); size > MaxFileBytes {
			return nil, &Error{Position: Position{File: file.Name}, Err: ErrTooLarge}
		}
		file.Data = asUTF8(file.Data)
		before = outline{file: file, longest: longest, tally: before.tally}
		if err := before.check(); err != nil {
			return nil, err
		}
		decoded = append(decoded, file)
	}
	return decoded, nil
}

func (m *Manifest) parseFile(file File) (errs []error) {
	before, listed := len(m.Documents), false
	for decoder := yaml.NewDecoder(bytes.NewReader(withYAMLEscapes(file.Data))); len(errs) < maxErrors; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return append(errs, syntaxError(file, err))
		} else if _, err := m.aliases.measure(file.Name, &root); err != nil {
			return append(errs, err)
		}
		documents := root.Content
		if len(documents) == 1 && documents[0].Kind == yaml.SequenceNode {
			documents, listed = documents[0].Content, true
		}
		for i := 0; i < len(documents) && len(errs) < maxErrors; i++ {
			if err := m.parseDocument(rootOf(file.Name, documents[i])); err != nil {
				errs = append(errs, err)
			}
		}
	}
	if len(m.Documents) == before && !listed {
		m.Blank = append(m.Blank, file.Name)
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
