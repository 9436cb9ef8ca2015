package records

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/coordinator/coordinator/model"
)

// isDeclared reports whether a record says what a user or a worker wants. No part of that may be passed over.
func isDeclared(r Record) bool {
	switch r.(type) {
	case *SetRecord, *PartitionRecord, *PinRecord, *RestrictionRecord, *EvictionRecord,
		*PoolRecord, *QueueRecord, *UserRecord, *ReservationRecord, *JobRecord, *WorkerRecord:
		return true
	default:
		return false
	}
}

// checkDeclared refuses what a manifest would, and a decoder does not: a field that is unknown or given twice, and a zero that
// would be taken for a default. It tells those by what is missing when the record is encoded again.
func checkDeclared(r Record, value, again []byte) error {
	if !utf8.Valid(value) {
		return errors.New("it is not UTF-8")
	}
	kept := map[string]json.Token{}
	_ = walk(again, func(m member) error { // what Encode gives has no faults
		kept[m.path] = m.token
		return nil
	})
	_, lacksPartitions := r.(*SetRecord)
	err := walk(value, func(m member) error {
		lacksPartitions = lacksPartitions && m.path != "partitions"
		if token, isKept := kept[m.path]; !isKept {
			return m.checkLost()
		} else if m.token == nil && token != nil {
			return errors.New("must not be null")
		}
		return nil
	})
	if err == nil && lacksPartitions {
		return errors.New("partitions: is required")
	}
	return err
}

// A member is a value in a list or an object.
type member struct {
	path, name string
	// token is the value, or its opening bracket.
	token json.Token
	empty bool
}

var (
	// In these fields a zero means what it says.
	zeroIsMeant = []string{"priority", "order", "position", "rerun", "grace"}
	// In these an empty list would seem to mean none, and does not.
	emptyMisleads = []string{"pools", "users"}
)

// checkLost is for a member that the record has not kept, which is harmless if it says nothing.
func (m member) checkLost() error {
	var duration model.Duration
	text, _ := m.token.(string)
	isZero := m.token == json.Number("0") || duration.UnmarshalText([]byte(text)) == nil && duration == 0
	switch {
	case m.token == nil, m.token == false, m.token == "", m.token == json.Delim('{'), isZero && slices.Contains(zeroIsMeant, m.name):
		return nil
	case m.empty && !slices.Contains(emptyMisleads, m.name):
		return nil
	case m.empty || isZero:
		return errors.New("is unknown, or would be taken for its default; leave it out")
	default:
		return errors.New("is not a known field")
	}
}

// No record nests as deep.
const maxDepth = 8

// walk visits a value, and then the members of each list and object in it.
func walk(value []byte, visit func(member) error) error {
	w := walker{json.NewDecoder(bytes.NewReader(value)), visit}
	w.UseNumber()
	return w.enter(member{}, 0)
}

type walker struct {
	*json.Decoder
	visit func(member) error
}

func (w walker) enter(m member, depth int) (err error) {
	if m.token, err = w.Token(); err != nil {
		return err
	}
	bracket, nests := m.token.(json.Delim)
	m.empty = nests && !w.More()
	if err := w.visit(m); err != nil {
		return m.fail(err)
	} else if !nests {
		return nil
	} else if depth == maxDepth {
		return m.fail(errors.New("is nested too deep"))
	}
	for i, seen := 0, map[string]bool{}; w.More(); i++ {
		name := strconv.Itoa(i)
		if bracket == '{' {
			key, _ := w.Token() // if it fails, so does the value
			name, _ = key.(string)
		}
		inner := member{name: name, path: strings.TrimPrefix(m.path+"."+name[:min(len(name), model.MaxNameBytes)], ".")}
		if seen[name] {
			return inner.fail(errors.New("is given twice"))
		} else if err := w.enter(inner, depth+1); err != nil {
			return err
		}
		seen[name] = true
	}
	_, err = w.Token()
	return err
}

func (m member) fail(err error) error { return fmt.Errorf("%.128q: %w", m.path, err) }
