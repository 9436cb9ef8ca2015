package manifest

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/coordinator/coordinator/model"
)

// The YAML parser builds a whole document before it shows any of it, at a microsecond and 400 bytes for a value.
// An outline follows only the brackets and the indents of a file, and so can refuse a vast one first.
// It judges no syntax. Where it cannot tell, it counts too little.
type outline struct {
	file    File
	longest listLimits
	at      int
	line    int
	margin  int // where the line begins
	open    []collection
	key     []byte // the last text, which is the key if a collection follows
	tally
	err error
}

// A tally is of all the files that are read together.
type tally struct{ objects, workers, entries int }

// A collection is a list or a mapping.
type collection struct {
	key           []byte
	line, column  int
	entries, most int
	list          bool
	// A bracketed one has had a comma, or its opening bracket, last if it awaits an entry.
	bracketed, awaits bool
}

// listLimits are by field, for those of an object's own lists whose limit is not model.MaxEntries.
type listLimits map[string]int

var longest = listLimits{"items": MaxAssignments, "groups": model.MaxGroups, "stages": model.MaxStages, "users": model.MaxQueueUsers}

func (o *outline) check() error {
	o.line = 1
	for data := o.file.Data; o.err == nil && o.skipSpace(); {
		switch c, column := data[o.at], o.at-o.margin; {
		case o.atDocumentMark():
			o.at, o.open = o.at+len("---"), o.open[:0]
			if c == '-' {
				o.countObject()
			}
		case o.inBrackets():
			o.readBracketed(c)
		case c == '-' && o.blankAt(o.at+1):
			o.at++
			o.addIndented(column, true)
		default:
			o.readIndented(column)
		}
	}
	return o.err
}

func (o *outline) inBrackets() bool { return len(o.open) > 0 && o.open[len(o.open)-1].bracketed }

// inObject reports whether what comes next is among an object's own fields.
func (o *outline) inObject() bool { return len(o.open) == 1 || len(o.open) == 2 && o.open[0].list }

func (o *outline) readBracketed(c byte) {
	inner := &o.open[len(o.open)-1]
	switch c {
	case ']', '}':
		o.open = o.open[:len(o.open)-1]
	case ',':
		inner.awaits = true
	case ':', '?':
	default:
		if inner.awaits {
			inner.awaits = false
			o.countEntry()
		}
		if o.skipProperties() || o.openBracket() {
			return
		}
		o.readText(true)
		return
	}
	o.at++
}

// readIndented reads a key, or a value.
func (o *outline) readIndented(column int) {
	if o.skipProperties(); o.blankAt(o.at) || o.peek() == '#' || o.openBracket() {
		return
	}
	holder, quoted := o.key, o.peek() == '"' || o.peek() == '\''
	o.readText(false)
	if o.skipWhile(isSpace); o.peek() == ':' {
		o.at++
		key := o.key
		o.key = holder // of the mapping, if this key is its first
		o.addIndented(column, false)
		o.key = key
	} else if !quoted {
		o.skipRestOfText()
	}
}

func (o *outline) openBracket() bool {
	c := o.peek()
	if c != '[' && c != '{' {
		return false
	}
	o.at++
	o.push(collection{list: c == '[', bracketed: true, awaits: true})
	return true
}

// addIndented counts an entry of the collection in a column. A list may be in the same one as the mapping that holds it.
func (o *outline) addIndented(column int, list bool) {
	for ; len(o.open) > 0; o.open = o.open[:len(o.open)-1] {
		inner := &o.open[len(o.open)-1]
		if inner.column == column && inner.list == list {
			o.countEntry()
			return
		} else if inner.column < column || inner.column == column && list {
			break
		}
	}
	o.push(collection{column: column, list: list})
	o.countEntry()
}

func (o *outline) push(c collection) {
	c.line, c.most = o.line, model.MaxEntries
	if depth := len(o.open); depth > 0 && !o.open[depth-1].list {
		c.key = o.key
		if most := o.longest[string(c.key)]; most > 0 && o.inObject() {
			c.most = most
		}
	}
	if o.open = append(o.open, c); len(o.open) > MaxDepth {
		o.fail(o.line, nil, fmt.Errorf("lists and mappings are nested more than %d deep", MaxDepth))
	}
}

func (o *outline) countEntry() {
	inner := &o.open[len(o.open)-1]
	inner.entries++
	switch o.entries++; {
	case o.entries > MaxFileEntries:
		o.fail(o.line, nil, fmt.Errorf("brings the entries of all lists and mappings above the limit of %d", MaxFileEntries))
	case len(o.open) == 1 && inner.list:
		o.countObject()
	case inner.entries > inner.most:
		o.fail(inner.line, inner.key, fmt.Errorf("has more entries than the limit of %d", inner.most))
	}
}

func (o *outline) countObject() {
	if o.objects++; o.objects > MaxDocuments {
		o.fail(o.line, nil, fmt.Errorf("brings the documents above the limit of %d", MaxDocuments))
	}
}

func (o *outline) fail(line int, key []byte, err error) {
	o.err = &Error{Position: Position{o.file.Name, line}, Field: fieldName(string(key)), Err: err}
}

// readText passes a quoted text, or the part of a plain one that is on this line.
func (o *outline) readText(bracketed bool) {
	data, start := o.file.Data, o.at
	if quote := data[start]; quote == '"' || quote == '\'' {
		o.skipQuoted(quote)
		o.noteText(data[start+1 : max(start+1, o.at-1)])
		return
	}
	for o.at++; o.at < len(data); o.at++ {
		c := data[o.at]
		if isBreak(c) || c == ':' && o.blankAt(o.at+1) || c == '#' && isSpace(data[o.at-1]) || bracketed && strings.IndexByte(",[]{}", c) >= 0 {
			break
		}
	}
	o.noteText(bytes.TrimRight(data[start:o.at], " \t"))
}

func (o *outline) noteText(text []byte) {
	if string(o.key) == "kind" && o.inObject() && strings.EqualFold(string(text), string(Worker)) {
		if o.workers++; o.workers > MaxWorkers {
			o.fail(o.line, nil, errTooManyWorkers)
		}
	}
	o.key = text
}
